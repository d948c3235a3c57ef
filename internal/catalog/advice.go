package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/clock"
)

const (
	// retainedWait is how long the broker has to hand over what it has retained.
	retainedWait = 500 * time.Millisecond
	answerWait   = 2 * time.Second
)

// Advice is a risk in a device's own settings, and how to remove it.
type Advice struct{ Problem, Fix string }

// Learnt is what a device or its bridge has told, which the config alone does not show.
type Learnt struct {
	Traits devices.Traits
	// Evidence says what a verified write rests on. If there is none, EvidenceFix may say how to get some.
	Evidence, EvidenceFix string
	// Timer names the device's own timer, if it has one. TimerInDoubt is true if the device does not confirm having it.
	Timer        string
	TimerInDoubt bool
	// TimerFix may say how to give it one.
	TimerFix string
	// Trouble is why a device with a connection of its own could not be reached or found.
	Trouble error
	Advice  []Advice
}

// learner is a wiring whose devices differ in what evidence and what timer they have.
type learner interface {
	learn(ctx context.Context, env *Env, d devices.Device) (learnt Learnt, told bool)
}

// Learn finds out what an actuator really offers, and moves nothing. Where nothing is told, the described traits stand.
func (env *Env) Learn(ctx context.Context, d devices.Device, encoded string) Learnt {
	wiring, err := Decode(encoded)
	l, learns := wiring.(learner)
	if err == nil && learns && (d.Kind != devices.Sensor || IsDirect(encoded)) {
		learnt, told := l.learn(ctx, env, d)
		if told {
			return learnt
		}
	}
	return Learnt{Traits: d.Traits}
}

// adviser is a wiring that can look into its device's settings.
type adviser interface {
	// commandFilters cover the topics on which the device obeys.
	commandFilters(d devices.Device) []string
	advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice
}

// Advise asks a device about its settings, such as retained commands and its state after a power cut.
// It moves nothing.
func (env *Env) Advise(ctx context.Context, d devices.Device, encoded string) []Advice {
	if d.Kind == devices.Sensor {
		return env.adviseSensor(ctx, d, encoded)
	}
	wiring, err := Decode(encoded)
	a, ok := wiring.(adviser)
	if err != nil || !ok {
		return nil
	}
	var advice []Advice
	for _, topic := range retained(ctx, env.Bus, a.commandFilters(d)) {
		advice = append(advice, Advice{
			fmt.Sprintf("a command is retained on %.200q, and runs again whenever the device reconnects", topic),
			"clear it with an empty retained message on that topic while the device is offline, and switch off retain in whatever sent it",
		})
	}
	return append(advice, a.advise(ctx, env.Bus, d)...)
}

func retained(ctx context.Context, bus drivers.Bus, filters []string) []string {
	const most = 20
	var mu sync.Mutex
	topics := map[string]bool{}
	for _, filter := range filters {
		defer bus.Subscribe(filter, func(m drivers.Message) {
			mu.Lock()
			defer mu.Unlock()
			if m.Retained && len(m.Payload) > 0 && len(topics) < most {
				topics[m.Topic] = true
			}
		})()
	}
	_ = clock.Sleep(ctx, retainedWait)
	mu.Lock()
	defer mu.Unlock()
	return slices.Sorted(maps.Keys(topics))
}

// ask sends a question, and returns the first live JSON message that is an answer.
func ask[T any](ctx context.Context, bus drivers.Bus, question drivers.Message, filter string, isAnswer func(T) bool) (answer T, ok bool) {
	answers := make(chan T, 1)
	defer bus.Subscribe(filter, func(m drivers.Message) {
		var value T
		if !m.Retained && len(m.Payload) <= drivers.MaxPayload && json.Unmarshal(m.Payload, &value) == nil && isAnswer(value) {
			select {
			case answers <- value:
			default:
			}
		}
	})()
	if bus.Publish(ctx, question.Topic, question.Payload) == nil {
		select {
		case answer = <-answers:
			return answer, true
		case <-time.After(answerWait):
		case <-ctx.Done():
		}
	}
	return answer, false
}

// powerOn is what a device does when its power returns.
type powerOn string

const (
	powerOnUnknown powerOn = ""
	staysOff       powerOn = "stays off"
	startsUp       powerOn = "switches on"
	resumes        powerOn = "can switch on again by itself"
)

// minds reports whether it matters what a device does after a power cut.
func minds(d devices.Device) bool {
	return d.OneShot() || (d.Kind.Power() != "" && (d.Risk == devices.Irreversible || d.Essential))
}

// judge advises on a relay's power-on state. Set says how to change it, with %s for off or on.
func (p powerOn) judge(d devices.Device, inverted bool, set, off, on string) []Advice {
	if inverted {
		p = map[powerOn]powerOn{staysOff: startsUp, startsUp: staysOff, resumes: resumes}[p]
		off, on = on, off
	}
	switch {
	case d.Undecided: // whether it should start by itself is what nobody has said yet
	case p == powerOnUnknown && !d.Essential:
		return []Advice{{"it did not say what it does after a power cut", "make sure that it stays off: " + fmt.Sprintf(set, off)}}
	case d.Essential && p == staysOff:
		return []Advice{{"it is essential, and after a power cut it stays off", fmt.Sprintf(set, on)}}
	case !d.Essential && p != staysOff:
		return []Advice{{"after a power cut it " + string(p) + ", past every safety check", fmt.Sprintf(set, off)}}
	}
	return nil
}
