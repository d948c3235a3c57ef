package talk

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/internal/clock"
)

// A slow device says everything twice. However many reads are given up, none gets an earlier one's answer.
func TestCopiesDoNotPutTheCountAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asker := NewAsker([]devices.Property{devices.Measured})
		up := newLine(0)
		defer close(up.queue)
		for round := range 6 {
			want := devices.State{devices.Measured: devices.Number(float64(round))}
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(100+round%2*5000)*time.Millisecond)
			got, err := asker.Read(ctx, func(context.Context) error {
				due := time.Now().Add(300 * time.Millisecond)
				up.queue <- func() { time.Sleep(time.Until(due)); asker.Hear(want); asker.Hear(want) }
				return nil
			})
			if cancel(); round%2 == 1 && (err != nil || got.String() != want.String()) {
				t.Errorf("read %d got %s, %v", round, got, err)
			}
		}
		time.Sleep(time.Second)
	})
}

// Home-made firmware takes one message at a time, and a dozing radio answers all that came since it last woke.
func TestASlowDeviceIsReadAtOnceAfterAStart(t *testing.T) {
	for name, test := range map[string]struct{ pause, each time.Duration }{
		"dozing": {307 * time.Millisecond, 500 * time.Microsecond}, "one at a time": {time.Millisecond, 700 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			asker, inbox := NewAsker([]devices.Property{devices.On}), make(chan bool, 100)
			go func() {
				for clock.Sleep(t.Context(), test.pause) == nil {
					for range len(inbox) {
						_ = clock.Sleep(t.Context(), test.each)
						asker.Hear(devices.State{devices.On: devices.Bool(<-inbox)})
					}
				}
			}()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			defer cancel()
			if got, err := asker.Read(ctx, func(context.Context) error { inbox <- true; return nil }); !got[devices.On].Bool() {
				t.Errorf("%s: got %s, %v", name, got, err)
			}
		})
	}
}

// line is one direction of a bad network: it loses and delays, and nothing overtakes.
type line struct {
	queue chan func()
	dice  *rand.Rand
	delay time.Duration
	lose  float64
}

func newLine(seed uint64) *line {
	l := &line{queue: make(chan func(), 4096), dice: rand.New(rand.NewPCG(seed, 1))}
	go func() {
		for deliver := range l.queue {
			deliver()
		}
	}()
	return l
}

func (l *line) carry(deliver func()) {
	due := time.Now().Add(time.Duration(l.dice.Float64() * float64(l.delay)))
	if l.dice.Float64() >= l.lose {
		l.queue <- func() { time.Sleep(time.Until(due)); deliver() }
	}
}

// relay is a device that reports every command, every change and every question in the same words.
type relay struct {
	mu       sync.Mutex
	down, up *line
	asker    *Asker
	on       bool
	// heardOf is the latest read whose question has arrived, and states what the relay has been since each.
	heardOf int
	states  map[int][]bool
}

func (r *relay) send(handle func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down.carry(func() { r.do(handle) })
}

func (r *relay) do(handle func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	handle()
	r.states[r.heardOf] = append(r.states[r.heardOf], r.on)
	state, copies := devices.State{devices.On: devices.Bool(r.on)}, 1+r.up.dice.IntN(4)/3
	r.up.carry(func() {
		r.mu.Lock()
		asker := r.asker
		r.mu.Unlock()
		for range copies {
			asker.Hear(state)
		}
	})
}

// Every write is given up after a random time, among wall switches, restarts and changing weather.
// Without a token it cannot be never: a restart can leave more answers on their way than are allowed for.
func TestAReadHardlyEverReturnsWhatWasSaidBeforeItsQuestion(t *testing.T) {
	answered, stale := 0, []string{}
	for seed := range uint64(*seeds) {
		synctest.Test(t, func(t *testing.T) {
			dice := rand.New(rand.NewPCG(seed, 0))
			r := &relay{down: newLine(2 * seed), up: newLine(2*seed + 1), asker: NewAsker([]devices.Property{devices.On}), states: map[int][]bool{}}
			for round := 1; round <= 100; round++ {
				on := dice.IntN(2) == 0
				r.mu.Lock()
				if dice.IntN(10) == 0 {
					r.up.delay, r.up.lose = []time.Duration{0, 100, 600, 2000}[dice.IntN(4)]*time.Millisecond, []float64{0, 0.05, 0.3}[dice.IntN(3)]
					r.down.delay, r.down.lose = r.up.delay, r.up.lose
				}
				if dice.IntN(30) == 0 {
					r.asker = NewAsker([]devices.Property{devices.On})
				}
				asker := r.asker
				r.mu.Unlock()
				if dice.IntN(5) == 0 {
					r.do(func() { r.on = !r.on })
				}
				asker.Commanded()
				if dice.IntN(3) > 0 {
					r.send(func() { r.on = on })
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(dice.IntN(3000))*time.Millisecond)
				got, err := asker.Read(ctx, func(context.Context) error {
					r.send(func() { r.heardOf = round })
					return nil
				})
				cancel()
				if err == nil {
					answered++
					r.mu.Lock()
					if on := got[devices.On].Bool(); !slices.Contains(r.states[round], on) {
						stale = append(stale, fmt.Sprintf("seed %d: read %d returned %s, and the relay has been %v", seed, round, got, r.states[round]))
					}
					r.mu.Unlock()
				}
				time.Sleep(time.Duration(dice.IntN(3)*dice.IntN(1000)) * time.Millisecond)
			}
			time.Sleep(time.Minute)
			synctest.Wait()
			close(r.down.queue)
			close(r.up.queue)
		})
	}
	t.Logf("%d of %d reads were answered, %d by an earlier message", answered, *seeds*100, len(stale))
	if len(stale) > answered/2000 || answered < *seeds*100/5 {
		t.Error(strings.Join(stale, "\n"))
	}
}

var seeds = flag.Int("seeds", 200, "how many relays to try")
