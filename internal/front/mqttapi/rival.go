package mqttapi

import (
	"crypto/rand"
	"encoding/json"
	"time"

	"readback/drivers"
)

// Two gateways on one prefix would each carry out every request. So each says hello when it
// connects, and both go on saying it for as long as they hear each other.
const (
	rivalTopic = "gateways"
	helloEvery = 2 * time.Second
	// rivalGone is the silence after which the other gateway has left.
	rivalGone = 5 * helloEvery
)

// hello is never retained, so a gateway does not hear its own last life.
type hello struct {
	Instance string `json:"instance"`
}

type rivals struct {
	own hello
	// connected and heard each wake watchRivals.
	connected, heard chan struct{}
}

func newRivals() rivals {
	return rivals{hello{rand.Text()[:10]}, make(chan struct{}, 1), make(chan struct{}, 1)}
}

func (f *Front) hearRival(m drivers.Message) {
	var other hello
	if !m.Retained && json.Unmarshal(m.Payload, &other) == nil && other.Instance != "" && other != f.rivals.own {
		wake(f.rivals.heard)
	}
}

func (f *Front) watchRivals() {
	// Both are nil while there is no rival.
	var again, gone <-chan time.Time
	for {
		select {
		case <-f.ctx.Done():
			return
		case <-gone:
			again, gone = nil, nil
			f.hub.Engine.SetRival("")
			f.askResync() // its goodbye has replaced our retained messages
			continue
		case <-f.rivals.heard:
			known := gone != nil
			gone = time.After(rivalGone)
			if known {
				continue
			}
			f.hub.Engine.SetRival("another gateway takes the same MQTT requests, under " + f.prefix)
		case <-f.rivals.connected:
		case <-again:
		}
		f.conn.PublishAcked(f.ctx, f.prefix+rivalTopic, encode(f.rivals.own), false) // a new connection says it again
		if gone != nil {
			again = time.After(helloEvery)
		}
	}
}
