package hapconn

import (
	"errors"
	"fmt"
)

// Tag says what an item of a pairing message is.
type Tag byte

// The tags.
const (
	TagMethod      Tag = 0x00
	TagIdentifier  Tag = 0x01
	TagSalt        Tag = 0x02
	TagPublicKey   Tag = 0x03
	TagProof       Tag = 0x04
	TagEncrypted   Tag = 0x05
	TagState       Tag = 0x06
	TagError       Tag = 0x07
	TagSignature   Tag = 0x0a
	TagPermissions Tag = 0x0b
	TagSeparator   Tag = 0xff
)

// The values of TagMethod.
const (
	MethodSetup         = 0
	MethodAddPairing    = 3
	MethodRemovePairing = 4
	MethodListPairings  = 5
)

const (
	maxTLV      = 32 << 10
	maxFragment = 255
)

// Item is one value of a pairing message.
type Item struct {
	Tag   Tag
	Value []byte
}

// Byte makes an item of one byte.
func Byte(tag Tag, value byte) Item { return Item{tag, []byte{value}} }

// TLV is a pairing message.
type TLV []Item

// Encode splits long values into fragments.
func (t TLV) Encode() []byte {
	var data []byte
	for _, item := range t {
		for rest, first := item.Value, true; first || len(rest) > 0; first = false {
			n := min(len(rest), maxFragment)
			data, rest = append(append(data, byte(item.Tag), byte(n)), rest[:n]...), rest[n:]
		}
	}
	return data
}

// DecodeTLV joins fragments again.
func DecodeTLV(data []byte) (TLV, error) {
	if len(data) > maxTLV {
		return nil, errors.New("the pairing message is too long")
	}
	var t TLV
	for continued := false; len(data) > 0; {
		if len(data) < 2 || len(data) < 2+int(data[1]) {
			return nil, errors.New("the pairing message is cut short")
		}
		tag, value := Tag(data[0]), data[2:2+int(data[1])]
		if !continued || t[len(t)-1].Tag != tag {
			t = append(t, Item{Tag: tag})
		}
		last := &t[len(t)-1]
		last.Value = append(last.Value, value...)
		data, continued = data[2+len(value):], len(value) == maxFragment
	}
	return t, nil
}

// Get returns the first value with the tag, or nil.
func (t TLV) Get(tag Tag) []byte {
	for _, item := range t {
		if item.Tag == tag {
			return item.Value
		}
	}
	return nil
}

// Number returns a value of one byte, or -1.
func (t TLV) Number(tag Tag) int {
	if value := t.Get(tag); len(value) == 1 {
		return int(value[0])
	}
	return -1
}

// Refusal is an accessory's reason for ending a pairing exchange.
type Refusal byte

// The refusals.
const (
	ErrUnknown        Refusal = 1
	ErrAuthentication Refusal = 2
	ErrBackoff        Refusal = 3
	ErrMaxPeers       Refusal = 4
	ErrMaxTries       Refusal = 5
	ErrUnavailable    Refusal = 6
	ErrBusy           Refusal = 7
)

func (r Refusal) Error() string {
	switch r {
	case ErrAuthentication:
		return "the accessory does not accept this code or key"
	case ErrBackoff, ErrBusy:
		return "the accessory is busy; try again in a minute"
	case ErrMaxPeers:
		return "the accessory has no room for another pairing"
	case ErrMaxTries:
		return "the accessory has had too many wrong codes"
	case ErrUnavailable:
		return "the accessory is paired already or not open for pairing; remove it from its home, or reset it"
	}
	return fmt.Sprintf("the accessory refused with error %d", byte(r))
}

// Answer is the message that refuses a request.
func (r Refusal) Answer(request TLV) TLV {
	return TLV{Byte(TagState, byte(max(request.Number(TagState), 1)+1)), Byte(TagError, byte(r))}
}
