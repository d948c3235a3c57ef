package espconn

import (
	"bufio"
	"bytes"
	"io"
	"testing"
)

// FuzzFrames reads any stream plainly, and as the answer to a handshake, which nothing passes without the key.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x00\x07\x1a\x0d\x01\x00\x00\x00\x10\x01"))
	f.Add([]byte("\x00\x09\x0a\xa2\x01\x06\x08\x01\x12\x02ab"))
	f.Add([]byte("\x01\x00\x01\x01\x01\x00\x16\x01Handshake MAC failure"))
	f.Add(append([]byte("\x01\x00\x01\x01\x01\x00\x31"), make([]byte, 49)...))
	f.Fuzz(func(t *testing.T, stream []byte) {
		plain, node := framer{in: bufio.NewReader(bytes.NewReader(stream))}, Node{}
		for {
			kind, body, err := plain.next()
			if err != nil {
				break
			}
			if len(body) > min(maxFrame, len(stream)) {
				t.Fatalf("a body of %d bytes", len(body))
			}
			m, _ := parse(body)
			node.describe(m)
			node.add(kind, m)
			m.Uints(12)
		}
		sealed := framer{in: bufio.NewReader(bytes.NewReader(stream))}
		if sealed.encrypt(io.Discard, bytes.Repeat([]byte{7}, 32)) == nil {
			t.Fatal("a handshake passed without the key")
		}
	})
}

func TestEverySpellingOfAHostHasOneForm(t *testing.T) {
	for host, want := range map[string]string{
		"Garden.local.": "garden.local:6053", " garden.local:06053": "garden.local:6053", "192.0.2.1:80": "192.0.2.1:80",
		"2001:DB8::0001": "[2001:db8::1]:6053", "[2001:db8::1]:1": "[2001:db8::1]:1", "[::ffff:192.0.2.1]": "192.0.2.1:6053",
		"": "", "a b": "", "a:b": "", "a:70000": "", "a/b": "",
	} {
		if got, _ := Address(host); got != want {
			t.Errorf("%q is %q, want %q", host, got, want)
		}
	}
}
