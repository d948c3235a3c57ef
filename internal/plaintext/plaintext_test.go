package plaintext

import "testing"

func TestShortenAndOneLine(t *testing.T) {
	for got, want := range map[string]string{
		Shorten("short", 5):                       "short",
		Shorten("客厅的灯", 10):                       "客厅…",
		OneLine(" a\r\nb\u2028c\x1b[2Kd\u0085e "): "a b c [2Kd e",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
