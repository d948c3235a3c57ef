package membroker

import (
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// Weather is how badly the network carries messages. The zero Weather is perfect.
//
// It does what MQTT over TCP can do: within one direction nothing overtakes, so a late message
// holds up those behind it. Commands go at QoS 0, so only what devices say can come twice.
type Weather struct {
	// Lose and Duplicate are shares of the messages, from 0 to 1.
	Lose, Duplicate float64
	// Delay is the most that a message is late.
	Delay time.Duration
	Seed  uint64
}

type weather struct {
	Weather
	// dice are kept per topic, so that a message's fate does not depend on how goroutines take turns.
	dice                 map[string]*rand.Rand
	toDevices, toGateway lane
}

// lane is one direction, with the messages that are on their way.
type lane struct{ late []lateMessage }

type lateMessage struct {
	due     time.Time
	deliver func()
}

// SetWeather applies to the messages sent from now on.
func (m *Broker) SetWeather(w Weather) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.weather.Weather, m.weather.dice = w, map[string]*rand.Rand{}
}

// carry passes a message through the weather. The lock must be held.
func (m *Broker) carry(way *lane, topic string, deliver func()) {
	w := &m.weather
	if w.Lose == 0 && w.Duplicate == 0 && w.Delay == 0 {
		m.inOrder(way, 0, deliver)
		return
	}
	dice := w.dice[topic]
	if dice == nil {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(topic)) // a hash takes everything
		dice = rand.New(rand.NewPCG(w.Seed, hash.Sum64()))
		w.dice[topic] = dice
	}
	if dice.Float64() < w.Lose {
		return
	}
	m.inOrder(way, time.Duration(dice.Float64()*float64(w.Delay)), deliver)
	if way == &w.toGateway && dice.Float64() < w.Duplicate {
		m.inOrder(way, 0, deliver)
	}
}

// inOrder delivers after the delay, and after everything before it. The lock must be held.
func (m *Broker) inOrder(way *lane, delay time.Duration, deliver func()) {
	if delay == 0 && len(way.late) == 0 {
		m.enqueue(deliver)
		return
	}
	if len(way.late) >= maxQueued {
		return
	}
	if way.late = append(way.late, lateMessage{time.Now().Add(delay), deliver}); len(way.late) == 1 {
		time.AfterFunc(delay, func() { m.release(way) })
	}
}

func (m *Broker) release(way *lane) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(way.late) > 0 && !m.closed {
		if wait := time.Until(way.late[0].due); wait > 0 {
			time.AfterFunc(wait, func() { m.release(way) })
			return
		}
		m.enqueue(way.late[0].deliver)
		way.late = way.late[1:]
	}
}
