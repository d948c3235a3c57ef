package simulators

import (
	"fmt"
	"slices"
	"time"
)

// Fault is a way in which a simulated device misbehaves.
type Fault string

// The faults.
const (
	// Deaf never gets commands, and answers reads.
	Deaf Fault = "deaf"
	// Lossy loses every other command, beginning with the first, and every third read.
	Lossy Fault = "lossy"
	// Slow handles everything late, and in order.
	Slow Fault = "slow"
	// Stuck takes commands and cannot change, and says so.
	Stuck Fault = "stuck"
	// Reverts acknowledges the new state and falls back to the old one.
	Reverts Fault = "reverts"
	// Mute acts and never answers.
	Mute Fault = "mute"
	// Stale leaves a retained message that says the opposite of the truth.
	Stale Fault = "stale"
	// Jammed has a controller that obeys and a mechanism that does not. Only a witness can tell.
	Jammed Fault = "jammed"
	// Offline has lost the network. Its timer runs on.
	Offline Fault = "offline"
	// Reboot happens once: the device comes back in its last state, without a running timer.
	Reboot Fault = "reboot"
)

// SlowDelay is how late a Slow device is, unless SetDelay says otherwise.
const SlowDelay = 700 * time.Millisecond

// maxInbox is where a slow device drops messages.
const maxInbox = 256

// Faults lists every fault.
func Faults() []Fault {
	return []Fault{Deaf, Lossy, Slow, Stuck, Reverts, Mute, Stale, Jammed, Offline, Reboot}
}

// ParseFault finds a fault by its name.
func ParseFault(name string) (Fault, error) {
	if !slices.Contains(Faults(), Fault(name)) {
		return "", fmt.Errorf("there is no fault %.40q; the faults are %v", name, Faults())
	}
	return Fault(name), nil
}

// SetFault switches a fault on or off.
func (b *Body) SetFault(fault Fault, on bool) {
	b.change(ByItself, func() News {
		was := b.faults[fault]
		b.faults[fault] = on && fault != Reboot
		switch {
		case on == was:
			return ""
		case fault == Reboot:
			b.setTimer(0)
			return Rebooted
		case fault == Offline && on:
			return WentOffline
		case fault == Offline:
			return CameOnline
		case fault == Stale && on:
			return WentStale
		case fault == Lossy:
			b.commands, b.reads = 0, 0
		case fault == Jammed && !on && b.Device.Kind.Power() != "":
			b.setTruth(b.output)
		}
		return Commanded
	})
}

// Reconnect has the device greet a broker that has come back.
func (b *Body) Reconnect() {
	b.change(ByItself, func() News {
		if b.faults[Offline] {
			return WentOffline
		}
		return CameOnline
	})
}

// Heal switches every fault off.
func (b *Body) Heal() {
	for _, fault := range b.Faults() {
		b.SetFault(fault, false)
	}
}

// Faults lists the faults that are on.
func (b *Body) Faults() []Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(Faults(), func(f Fault) bool { return !b.faults[f] })
}

// Has reports whether a fault is on.
func (b *Body) Has(fault Fault) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.faults[fault]
}

// Answers reports whether the device's messages get out.
func (b *Body) Answers() bool { return !b.Has(Mute) && !b.Has(Offline) }

// SetDelay makes the device handle every message this late, also while it is not Slow.
func (b *Body) SetDelay(delay time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.delay = delay
}

// Receive passes a message through the faults, and calls handle unless it is lost.
// A command is a message that would move the device.
func (b *Body) Receive(isCommand bool, handle func()) {
	b.mu.Lock()
	lost := b.faults[Offline] || b.closed || len(b.inbox) >= maxInbox
	if isCommand {
		b.commands++
		lost = lost || b.faults[Deaf] || (b.faults[Lossy] && b.commands%2 == 1)
	} else {
		b.reads++
		lost = lost || (b.faults[Lossy] && b.reads%3 == 0)
	}
	delay := b.delay
	if b.faults[Slow] && delay == 0 {
		delay = SlowDelay
	}
	atOnce := !lost && delay == 0 && len(b.inbox) == 0
	if !lost && !atOnce {
		if b.inbox = append(b.inbox, delayed{time.Now().Add(delay), handle}); len(b.inbox) == 1 {
			time.AfterFunc(delay, b.drain)
		}
	}
	b.mu.Unlock()
	if atOnce {
		handle()
	}
}

type delayed struct {
	due    time.Time
	handle func()
}

// drain keeps a message in the inbox while it is handled, so that none overtakes it.
func (b *Body) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.inbox) > 0 && !b.closed {
		next := b.inbox[0]
		if wait := time.Until(next.due); wait > 0 {
			time.AfterFunc(wait, b.drain)
			return
		}
		b.mu.Unlock()
		next.handle()
		b.mu.Lock()
		b.inbox = b.inbox[1:]
	}
}
