package hapconn

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha512"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"readback/devices"
)

func sameTLV(a, b TLV) bool {
	return slices.EqualFunc(a, b, func(x, y Item) bool { return x.Tag == y.Tag && bytes.Equal(x.Value, y.Value) })
}

func TestTLVKeepsLongValuesAndLists(t *testing.T) {
	for _, n := range []int{0, 1, 254, 255, 256, 384, 510, 511} {
		want := TLV{{TagPublicKey, bytes.Repeat([]byte{7}, n)}, {TagSeparator, nil}, {TagPublicKey, []byte{1}}}
		if got, err := DecodeTLV(want.Encode()); err != nil || !sameTLV(got, want) {
			t.Errorf("%d bytes: got %v, %v", n, got, err)
		}
	}
	for _, bad := range [][]byte{{6}, {6, 2, 1}, make([]byte, maxTLV+2)} {
		if _, err := DecodeTLV(bad); err == nil {
			t.Errorf("%.8x was taken", bad)
		}
	}
}

func FuzzTLV(f *testing.F) {
	f.Add(TLV{Byte(TagState, 1), {TagPublicKey, make([]byte, 384)}, {TagSeparator, nil}}.Encode())
	f.Add([]byte{6, 255, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := DecodeTLV(data)
		size := 0
		for _, item := range decoded {
			size += 2 + len(item.Value)
		}
		if size > len(data) || (err != nil && decoded != nil) {
			t.Fatalf("%x decodes as %v, %v", data, decoded, err)
		}
		want := TLV{{TagProof, data[:min(len(data), 4096)]}, Byte(TagState, 2)}
		if got, err := DecodeTLV(want.Encode()); err != nil || !sameTLV(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func testDirection() direction { return direction{aead: newAEAD(make([]byte, 32))} }

func decrypt(stream []byte) ([]byte, error) {
	return io.ReadAll(&frameReader{direction: testDirection(), source: bytes.NewReader(stream)})
}

// FuzzFrames checks that a changed stream gives an error, and nothing but what was sent before the change.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("GET /accessories"), uint16(0), byte(1))
	f.Add(bytes.Repeat([]byte("x"), 3000), uint16(1043), byte(0xff))
	f.Fuzz(func(t *testing.T, plain []byte, at uint16, flip byte) {
		_, _ = decrypt(plain) // it must only not panic
		out := testDirection()
		stream := out.seal(plain)
		if got, err := decrypt(stream); err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
		if flip == 0 || len(stream) == 0 {
			return
		}
		stream[int(at)%len(stream)] ^= flip
		if got, err := decrypt(stream); err == nil || len(got) >= len(plain) || !bytes.HasPrefix(plain, got) {
			t.Fatalf("a changed stream gave %d of %d bytes, %v", len(got), len(plain), err)
		}
	})
}

func TestAReplayedFrameIsRefused(t *testing.T) {
	out := testDirection()
	frame := out.seal([]byte("open"))
	if got, err := decrypt(slices.Concat(frame, frame)); err == nil || string(got) != "open" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("EVENT/1.0 200 OK\r\nContent-Length: 2\r\n\r\n{}")
	f.Add("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := readMessage(bufio.NewReader(strings.NewReader(text)), 16); err == nil && len(m.Body) > 16 {
			t.Fatalf("got %d bytes", len(m.Body))
		}
	})
}

func TestMessagesAreBounded(t *testing.T) {
	const start = "PUT / HTTP/1.1\r\n"
	for name, text := range map[string]string{
		"length":   start + "Content-Length: 17\r\n\r\n" + strings.Repeat("x", 17),
		"negative": start + "Content-Length: -1\r\n\r\n",
		"short":    start + "Content-Length: 5\r\n\r\nxx",
		"chunks":   start + "Transfer-Encoding: chunked\r\n\r\n" + strings.Repeat("1\r\nx\r\n", 17) + "0\r\n\r\n",
		"headers":  start + strings.Repeat("A: b\r\n", maxHeaders) + "\r\n",
		"line":     "GET /" + strings.Repeat("x", 2*maxLine) + " HTTP/1.1\r\n\r\n",
	} {
		if _, err := readMessage(bufio.NewReader(strings.NewReader(text)), 16); err == nil {
			t.Errorf("%s: it was taken", name)
		}
	}
}

func TestBytesThatComeBeforeTheKeysAreDecrypted(t *testing.T) {
	near, far := net.Pipe()
	out := testDirection()
	go func() {
		_, _ = far.Write(slices.Concat([]byte("POST /pair-verify HTTP/1.1\r\n\r\n"), out.seal([]byte("GET /accessories HTTP/1.1\r\n\r\n"))))
		_ = far.Close()
	}()
	conn := NewConn(near)
	if _, err := conn.Receive(0); err != nil {
		t.Fatal(err)
	}
	conn.encrypt(make([]byte, 32), make([]byte, 32))
	if m, err := conn.Receive(0); err != nil || m.Start[1] != "/accessories" {
		t.Fatalf("got %v, %v", m, err)
	}
}

func TestAnImpostorGetsNoSession(t *testing.T) {
	near, far := net.Pipe()
	go func() {
		conn := NewConn(far)
		request, _ := conn.Receive(maxTLV)
		m1, _ := DecodeTLV(request.Body)
		_, m2, _ := BeginHandshake(m1, NewIdentity("lamp"))
		_ = conn.Respond(200, TypeTLV, m2.Encode())
	}()
	if _, err := Connect(context.Background(), near, NewIdentity("us"), NewIdentity("lamp").Peer(), nil); !errors.Is(err, errImpostor) {
		t.Fatal(err)
	}
}

func TestNumbersAreHashedWithTheirLeadingZeros(t *testing.T) {
	short := bytes.Repeat([]byte{9}, srpSize-1)
	for asSent, want := range map[string][64]byte{"": sha512.Sum512(append([]byte{0}, short...)), string(short): sha512.Sum512(short)} {
		h := newSRP(new([]byte(asSent))).HashFunc()
		if h.Write(short); !bytes.Equal(h.Sum(nil), want[:]) {
			t.Errorf("with %d bytes from the peer, the hash is wrong", len(asSent))
		}
	}
}

func TestPIN(t *testing.T) {
	for text, want := range map[string]PIN{"03145154": "031-45-154", " 0314-5154 ": "031-45-154", "0314515": "", "031-4a-154": "", "": ""} {
		if got, err := ParsePIN(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestColorsComeBack(t *testing.T) {
	spec := devices.Light.Specs()[3]
	for rgb := 1; rgb < 1<<24; rgb += 4099 {
		want := devices.Text(devices.RGB{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb)}.String())
		if got := Color(HueAndSaturation(want)); !spec.Matches(want, got) {
			t.Fatalf("%s came back as %s", want, got)
		}
	}
	if got := Color(120, 50); got.String() != "#80ff80" {
		t.Fatal(got)
	}
}
