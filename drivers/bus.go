// Package drivers holds what the drivers in its subdirectories share.
package drivers

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxPayload is the largest message that a driver decodes. Larger ones are counted and ignored.
const MaxPayload = 256 << 10

// Message is one MQTT message.
type Message struct {
	Topic   string
	Payload []byte
	// Retained is true for the broker's stored copy, which proves nothing about the present.
	Retained bool
}

// Bus is an MQTT connection that never queues or replays a command.
type Bus interface {
	// Publish sends at most once, and not retained. Its error wraps
	// devices.ErrNotSent if the message certainly did not leave.
	Publish(ctx context.Context, topic string, payload []byte) error
	// Subscribe calls handle for each matching message, one at a time and in order, also after a
	// reconnect. Handle must not block. A Publish that follows is behind the subscription.
	Subscribe(filter string, handle func(Message)) (cancel func())
	// Ignored counts a message that a driver could not make sense of.
	Ignored(topic string)
}

// CheckTopic says why a config's text cannot be part of a topic.
func CheckTopic(name, topic string) error {
	switch {
	case topic == "":
		return fmt.Errorf("%s is required", name)
	case len(topic) > 200:
		return fmt.Errorf("%s is longer than 200 bytes", name)
	case strings.ContainsAny(topic, "+#") || strings.ContainsFunc(topic, unicode.IsControl) || !utf8.ValidString(topic):
		return fmt.Errorf("%s %q must not contain +, # or control characters", name, topic)
	}
	return nil
}
