//go:build interop

package zigbee_test

import (
	"slices"
	"time"

	"readback/devices"
	"readback/interop/peer"
)

// presses are the names of a button's events, the latest first.
func (b *batch) presses(s *subject) (names []string) {
	items, err := b.hub.Journal.Events(b.t.Context(), []string{s.button.ID}, 0, 100)
	if err != nil {
		b.t.Error(err)
	}
	for _, item := range items {
		names = append(names, item.Event.Press)
	}
	return names
}

// tryButtons ends the batch, since it restarts the bridge.
func (b *batch) tryButtons() {
	subjects := slices.DeleteFunc(slices.Clone(b.subjects), func(s *subject) bool { return s.button == nil })
	if len(subjects) == 0 {
		return
	}
	var entries []*entry
	for _, s := range subjects {
		entries = append(entries, s.button)
	}
	b.startGateway(entries)
	each(subjects, func(s *subject) {
		if s.pressing = b.tryButton(s); s.kind() == devices.Button {
			s.end(s.pressing, map[ending]string{notTestable: "the stand-in does not speak its maker's presses"}[s.pressing])
		}
	})
	b.tryRestart(subjects)
	peer.Must(b.t, b.hub.Kill())
}

// tryButton has it pressed three times in the same way, and then report its battery.
// The judge is the count of actions that the converters handed to the bridge.
func (b *batch) tryButton(s *subject) ending {
	key := s.button.key("action")
	for range 3 {
		if !call[bool](b, "/press?device=%d&key=%s", s.index, key) {
			return notTestable
		}
		time.Sleep(100 * time.Millisecond)
	}
	call[bool](b, "/battery?device=%d", s.index)
	var made []string
	for range 20 {
		time.Sleep(500 * time.Millisecond)
		made = call[[]string](b, "/actions?device=%d&key=%s", s.index, key)
		if len(made) == len(b.presses(s)) {
			break
		}
	}
	s.actions = len(made)
	if len(made) == 0 && len(b.presses(s)) == 0 {
		return notTestable
	}
	if heard := b.presses(s); len(heard) != len(made) {
		s.wrong("its converters made %q of three presses, and the gateway %q", made, heard)
	}
	return verifies
}

// tryRestart stops the bridge and starts it again, which replays every cache.
func (b *batch) tryRestart(subjects []*subject) {
	buttons := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.pressing != verifies })
	if len(buttons) == 0 {
		return
	}
	before := make([]int, len(buttons))
	for i, s := range buttons {
		before[i] = len(b.presses(s))
	}
	if replayed := call[int](b, "/restart"); replayed < len(buttons) {
		b.t.Errorf("the bridge replayed %d caches, and %d buttons have one", replayed, len(buttons))
	}
	time.Sleep(time.Second)
	for i, s := range buttons {
		if heard := b.presses(s); len(heard) > before[i] {
			s.wrong("the bridge's restart made the presses %q", heard[:len(heard)-before[i]])
		}
	}
}
