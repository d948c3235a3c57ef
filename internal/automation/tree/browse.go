package tree

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"readback/devices"
)

// pageBytes keeps one answer from filling a small model's context.
const pageBytes = 4000

// Browse reads the file at a path, or lists those under it. With a search, it returns the
// lines there that have all of its words. A long answer goes on from the line that it names.
func (t Tree) Browse(at, search string, fromLine int) (string, error) {
	at = strings.TrimPrefix(path.Clean("/"+at), "/")
	words := strings.Fields(strings.ToLower(search))
	var found, cuts []string
	var exists bool
	for _, name := range t.Paths() {
		if at != "" && name != at && !strings.HasPrefix(name, at+"/") {
			continue
		}
		exists = true
		all := strings.Split(strings.TrimSuffix(t[name], "\n"), "\n")
		switch {
		case len(words) > 0:
			if slices.Contains(all, cutNote) {
				cuts = append(cuts, fmt.Sprintf("[%s is cut. %s]\n", name, cutNote))
			}
			for i, line := range all {
				if hasAll(strings.ToLower(line), words) {
					found = append(found, fmt.Sprintf("%s:%d: %s", name, i+1, line))
				}
			}
		case name == at:
			found = all
		default:
			found = append(found, fmt.Sprintf("%s (%d lines)", name, len(all)))
		}
	}
	if !exists {
		return "", devices.Errorf(devices.ErrNotFound, "there is no file %.80q; an empty path lists them all", at)
	}
	return strings.Join(cuts, "") + page(found, max(fromLine, 1)), nil
}

func hasAll(line string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(line, word) {
			return false
		}
	}
	return true
}

func page(all []string, from int) string {
	if from > len(all) {
		return "Nothing found."
	}
	var text strings.Builder
	for i, line := range all[from-1:] {
		if i > 0 && text.Len()+len(line) > pageBytes {
			fmt.Fprintf(&text, "[%d more lines; go on with from_line %d]\n", len(all)-from-i+1, from+i)
			break
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}
