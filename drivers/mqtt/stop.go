package mqtt

import (
	"slices"
	"strconv"
	"strings"

	"readback/devices"
)

// movingWords open or close a cover on whatever topic they go.
var movingWords = []string{"open", "close", "up", "down", "toggle", "press", "pulse", "trigger"}

// StopMoves reports whether the stop message is also one that opens or closes. A stop passes every guard,
// so such a device gets none.
func (c Config) StopMoves(d devices.Device) bool {
	if c.Stop == nil || len(d.Properties) == 0 {
		return false
	}
	c = c.WithDefaults(d)
	main := c.main(d)
	word, present := Mapping{Path: main.Key}.word([]byte(c.Stop.Payload))
	if !present {
		word = strings.TrimSpace(c.Stop.Payload)
	}
	if slices.Contains(movingWords, strings.ToLower(word)) {
		return true
	}
	if c.Stop.Topic != main.CommandTopic {
		return false
	}
	for _, command := range main.Values {
		if strings.EqualFold(word, strings.TrimSpace(command)) {
			return true
		}
	}
	return len(main.Values) == 0 && main.isPosition(word)
}

func (m Mapping) isPosition(word string) bool {
	ends := m.Range
	if len(ends) != 2 {
		ends = []float64{0, 100}
	}
	n, err := strconv.ParseFloat(word, 64)
	return err == nil && n >= slices.Min(ends) && n <= slices.Max(ends)
}
