package esphomesim

import (
	"encoding/binary"
	"math"
	"slices"
)

// message is protobuf as the firmware writes it, without the fields that are zero.
type message struct {
	kind uint64
	body []byte
}

func (m message) with(field, wireType uint64, value []byte) message {
	m.body = append(binary.AppendUvarint(slices.Clip(m.body), field<<3|wireType), value...)
	return m
}

func (m message) number(field, n uint64) message {
	if n == 0 {
		return m
	}
	return m.with(field, 0, binary.AppendUvarint(nil, n))
}

func (m message) flag(field uint64, is bool) message {
	if !is {
		return m
	}
	return m.number(field, 1)
}

func (m message) bits(field uint64, bits uint32) message {
	if bits == 0 {
		return m
	}
	return m.with(field, 5, binary.LittleEndian.AppendUint32(nil, bits))
}

func (m message) float(field uint64, n float64) message {
	return m.bits(field, math.Float32bits(float32(n)))
}

func (m message) text(field uint64, text string) message {
	return m.with(field, 2, append(binary.AppendUvarint(nil, uint64(len(text))), text...))
}

// record has a request's numbers by field. No command that is simulated has a text.
type record map[uint64]uint64

func decode(data []byte) record {
	r := record{}
	for len(data) > 0 {
		tag, size := binary.Uvarint(data)
		if size <= 0 {
			break
		}
		data = data[size:]
		value, size := binary.Uvarint(data)
		switch {
		case tag&7 == 5 && len(data) >= 4:
			value, size = uint64(binary.LittleEndian.Uint32(data)), 4
		case tag&7 != 0 || size <= 0:
			return r
		}
		r[tag>>3], data = value, data[size:]
	}
	return r
}

func (r record) flag(field uint64) bool { return r[field] != 0 }

func (r record) float(field uint64) float64 { return float64(math.Float32frombits(uint32(r[field]))) }
