package espconn

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The types of message that belong to no domain, as in ESPHome's api.proto.
const (
	helloRequest       = 1
	helloResponse      = 2
	authRequest        = 3
	authResponse       = 4
	disconnectRequest  = 5
	disconnectResponse = 6
	pingRequest        = 7
	pingResponse       = 8
	infoRequest        = 9
	infoResponse       = 10
	listRequest        = 11
	listDone           = 19
	subscribeStates    = 20
)

// Field is a field's number in a message.
type Field = protowire.Number

// Message is a decoded protobuf message. A field that is absent reads as zero, as the protocol means it.
type Message []field

type field struct {
	number Field
	scalar uint64
	bytes  []byte
}

var errMalformed = errors.New("the node sent a malformed message")

func parse(data []byte) (Message, error) {
	m := Message{}
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeTag(data)
		if size < 0 {
			return nil, errMalformed
		}
		data = data[size:]
		f := field{number: number}
		switch kind {
		case protowire.VarintType:
			f.scalar, size = protowire.ConsumeVarint(data)
		case protowire.Fixed32Type:
			var bits uint32
			bits, size = protowire.ConsumeFixed32(data)
			f.scalar = uint64(bits)
		case protowire.Fixed64Type:
			f.scalar, size = protowire.ConsumeFixed64(data)
		case protowire.BytesType:
			f.bytes, size = protowire.ConsumeBytes(data)
		default:
			size = -1
		}
		if size < 0 {
			return nil, errMalformed
		}
		m, data = append(m, f), data[size:]
	}
	return m, nil
}

func (m Message) last(number Field) (found field) {
	for _, f := range m {
		if f.number == number {
			found = f
		}
	}
	return found
}

// Uint reads a number or an enum.
func (m Message) Uint(number Field) uint32 { return uint32(m.last(number).scalar) }

// Bool reads a flag.
func (m Message) Bool(number Field) bool { return m.last(number).scalar != 0 }

// Float reads a float, which may be NaN.
func (m Message) Float(number Field) float64 { return float64(math.Float32frombits(m.Uint(number))) }

// Text reads a string.
func (m Message) Text(number Field) string { return string(m.last(number).bytes) }

// Uints reads a repeated enum, packed or not.
func (m Message) Uints(number Field) (all []uint32) {
	for _, f := range m {
		if f.number != number {
			continue
		}
		if f.bytes == nil {
			all = append(all, uint32(f.scalar))
		}
		for packed := f.bytes; len(packed) > 0; {
			n, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				break
			}
			all, packed = append(all, uint32(n)), packed[size:]
		}
	}
	return all
}

// parts reads a repeated message, without those that are malformed.
func (m Message) parts(number Field) (all []Message) {
	for _, f := range m {
		if f.number != number {
			continue
		}
		if part, err := parse(f.bytes); err == nil {
			all = append(all, part)
		}
	}
	return all
}

// Request is a message in the making.
type Request struct {
	kind uint16
	body []byte
}

// Uint adds a number or an enum.
func (r *Request) Uint(number Field, n uint32) *Request {
	r.body = protowire.AppendVarint(protowire.AppendTag(r.body, number, protowire.VarintType), uint64(n))
	return r
}

// Bool adds a flag.
func (r *Request) Bool(number Field, is bool) *Request {
	return r.Uint(number, uint32(protowire.EncodeBool(is)))
}

// Has sets the flag that tells the firmware to heed the field after it.
func (r *Request) Has(number Field) *Request { return r.Bool(number, true) }

// Float adds a float.
func (r *Request) Float(number Field, n float64) *Request {
	return r.fixed(number, math.Float32bits(float32(n)))
}

func (r *Request) fixed(number Field, bits uint32) *Request {
	r.body = protowire.AppendFixed32(protowire.AppendTag(r.body, number, protowire.Fixed32Type), bits)
	return r
}

func (r *Request) text(number Field, text string) *Request {
	r.body = protowire.AppendString(protowire.AppendTag(r.body, number, protowire.BytesType), text)
	return r
}
