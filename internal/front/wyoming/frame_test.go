package wyoming

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDataMayComeInEitherPart(t *testing.T) {
	const more = `{"text":"hello","context":{"conversation_id":"c"}}`
	frames := newDecoder(strings.NewReader(
		fmt.Sprintf("{\"type\":\"transcript\",\"data\":{\"text\":\"old\"},\"data_length\":%d,\"payload_length\":3}\n%sabc", len(more), more) +
			`{"type":"describe","data":null,"data_length":null}` + "\n"))
	for _, want := range []event{{"transcript", data{"hello", setting{Conversation: "c"}}}, {Type: "describe"}} {
		if got, err := frames.next(); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	if _, err := frames.next(); !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

// BadFrames are for the server's test too.
var BadFrames = []string{
	"\n", "null\n", "[]\n", "{}\n", "GET / HTTP/1.1\r\n", `{"type":1}` + "\n", `{"type":"x"`, strings.Repeat("x", 2*maxHeader),
	`{"type":"x","data_length":-1}` + "\n", `{"type":"x","data_length":1e30}` + "\n", `{"type":"x","data_length":999999999}` + "\n",
	`{"type":"x","payload_length":-1}` + "\n", `{"type":"x","payload_length":999999999}` + "\n", `{"type":"x","payload_length":5}` + "\nab",
	`{"type":"x","data_length":2}` + "\n[]", `{"type":"x","data":{"text":5}}` + "\n", `{"type":"x","data":{"text":"` + "\xff" + `"}}` + "\n",
}

func TestABadFrameIsNamedAsSuch(t *testing.T) {
	for _, frame := range BadFrames {
		if _, err := newDecoder(strings.NewReader(frame)).next(); !errors.Is(err, errMalformed) {
			t.Errorf("%.60q: %v", frame, err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add([]byte(`{"type":"transcript","data_length":13,"payload_length":1}` + "\n" + `{"text":"hi"}x{"type":"describe"}` + "\n"))
	for _, frame := range BadFrames {
		f.Add([]byte(frame[:min(len(frame), 200)]))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		frames := newDecoder(bytes.NewReader(stream))
		for range len(stream) + 1 {
			e, err := frames.next()
			if errors.Is(err, io.EOF) || errors.Is(err, errMalformed) {
				return
			}
			if err != nil || e.Type == "" || !utf8.ValidString(e.Data.Text) {
				t.Fatalf("%+v, %v", e, err)
			}
			if again, err := newDecoder(bytes.NewReader(encode(e.Type, e.Data))).next(); again != e && len(stream) < maxHeader/8 {
				t.Fatalf("%+v came back as %+v, %v", e, again, err)
			}
		}
		t.Fatal("it read more events than there are bytes")
	})
}
