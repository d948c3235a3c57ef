package wyoming

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"readback/internal/words"
)

// An event is a line of JSON, then data_length bytes of more JSON for its data, then payload_length bytes.
// The bounds leave room for the longest sentence with every byte escaped, and for a chunk of audio, which is dropped.
const maxHeader, maxData, maxPayload = 32 << 10, 32 << 10, 64 << 10

// errMalformed ends a connection: after a bad frame, nobody knows where the next begins.
var errMalformed = errors.New("malformed frame")

// event has what the gateway uses of any event.
type event struct {
	Type string
	Data data
}

type data struct {
	Text    string  `json:"text"`
	Context setting `json:"context"`
}

// setting is where a sentence comes from. Home Assistant names no room and no user.
type setting struct {
	Conversation string `json:"conversation_id"`
	Device       string `json:"device_id"`
	Satellite    string `json:"satellite_id"`
}

type header struct {
	Type          string          `json:"type"`
	Data          json.RawMessage `json:"data"`
	DataLength    int             `json:"data_length"`
	PayloadLength int             `json:"payload_length"`
}

type decoder struct{ in *bufio.Reader }

func newDecoder(in io.Reader) decoder { return decoder{bufio.NewReaderSize(in, maxHeader)} }

func malformed(why string) error { return fmt.Errorf("%w: %s", errMalformed, why) }

// next returns io.EOF only between events.
func (d decoder) next() (event, error) {
	head, err := d.header()
	if err != nil {
		return event{}, err
	}
	more := make([]byte, head.DataLength)
	if _, err = io.ReadFull(d.in, more); err == nil {
		_, err = d.in.Discard(head.PayloadLength)
	}
	if err != nil {
		return event{}, malformed("it ends before the lengths that its header gives")
	}
	e := event{Type: head.Type}
	for _, part := range [][]byte{head.Data, more} { // the second is laid over the first
		if len(part) > 0 && (!utf8.Valid(part) || json.Unmarshal(part, &e.Data) != nil) {
			return event{}, malformed("its data is not a JSON object in UTF-8, with text and ids as strings")
		}
	}
	return e, nil
}

func (d decoder) header() (head header, err error) {
	line, err := d.in.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return head, malformed(fmt.Sprintf("its header is longer than %d bytes", maxHeader))
	case err != nil && len(line) > 0:
		return head, malformed("its header has no end")
	case err != nil:
		return head, err
	case json.Unmarshal(line, &head) != nil || head.Type == "":
		return head, malformed("its header is not a JSON object with a type")
	case head.DataLength < 0 || head.DataLength > maxData:
		return head, malformed(fmt.Sprintf("data_length must be from 0 to %d", maxData))
	case head.PayloadLength < 0 || head.PayloadLength > maxPayload:
		return head, malformed(fmt.Sprintf("payload_length must be from 0 to %d", maxPayload))
	}
	return head, nil
}

// encode puts the data in the header, which every reader takes.
func encode[T any](kind string, data T) []byte {
	line, _ := json.Marshal(struct { // the types that are sent have only strings and booleans
		Type string `json:"type"`
		Data T      `json:"data"`
	}{kind, data})
	return append(line, '\n')
}

// said is the data of handled, not-handled, pong and error.
type said struct {
	Text     string `json:"text"`
	Continue bool   `json:"continue_conversation,omitempty"`
}

type attribution struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// artifact describes the service, or one of its models.
type artifact struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Version     string      `json:"version"`
	Attribution attribution `json:"attribution"`
	Installed   bool        `json:"installed"`
	Languages   []string    `json:"languages,omitempty"`
	HomeControl bool        `json:"supports_home_control,omitempty"`
	Models      []artifact  `json:"models,omitempty"`
}

// info offers only handle. Home Assistant would prefer an intent service, and a satellite would hide the rest.
func info(version string) []byte {
	service := artifact{Name: "Readback", Description: "Verified control of the house", Version: version, Attribution: attribution{Name: "Readback"}, Installed: true}
	model := service
	model.Languages = []string{words.English, words.Chinese}
	service.HomeControl, service.Models = true, []artifact{model}
	return encode("info", struct {
		Handle []artifact `json:"handle"`
	}{[]artifact{service}})
}
