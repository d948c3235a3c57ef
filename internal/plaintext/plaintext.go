// Package plaintext keeps words that came from outside short, and on their own line.
package plaintext

import (
	"strings"
	"unicode"
)

const ellipsis = "…"

// Shorten cuts a text to at most limit bytes, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:max(limit-len(ellipsis), 0)], "") + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}

// OneLine turns each run of line breaks, spaces and control characters into one space,
// so that a text cannot pose as further lines.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
