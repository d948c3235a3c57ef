package hapconn

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// PIN is a setup code in the form that pairing uses: 123-45-678.
type PIN string

// ParsePIN takes eight digits, with or without dashes and spaces. Its error does not repeat them.
func ParsePIN(text string) (PIN, error) {
	digits := strings.NewReplacer("-", "", " ", "").Replace(strings.TrimSpace(text))
	if len(digits) != 8 || strings.Trim(digits, "0123456789") != "" {
		return "", errors.New("a HomeKit code has eight digits, written like 314-15-926")
	}
	return PIN(digits[:3] + "-" + digits[3:5] + "-" + digits[5:]), nil
}

// NewPIN returns a random code that Apple Home takes.
func NewPIN() PIN {
	for {
		n, _ := rand.Int(rand.Reader, big.NewInt(1e8)) // the system's source cannot fail
		if pin, _ := ParsePIN(fmt.Sprintf("%08d", n)); !pin.Trivial() {
			return pin
		}
	}
}

// Digits is the code without its dashes.
func (p PIN) Digits() string { return strings.ReplaceAll(string(p), "-", "") }

// Trivial reports whether Apple Home refuses the code as too easy to guess.
func (p PIN) Trivial() bool {
	digits := p.Digits()
	return digits == "" || strings.Trim(digits, digits[:1]) == "" || digits == "12345678" || digits == "87654321"
}
