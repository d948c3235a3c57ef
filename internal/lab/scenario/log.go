package scenario

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"readback/internal/clock"
	"readback/internal/hub"
)

// probeWait is how long, in real time, the engine may take to answer while its log is blocked.
const probeWait = 3 * time.Second

var logStates = map[Word]bool{"blocked": true, "ok": false}

// terminal is where the gateway's log goes. A person can pause it, as with Ctrl-S.
type terminal struct {
	hub atomic.Pointer[hub.Hub]
	// heldUp is told if the engine stands still while a line waits to be written.
	heldUp func()

	mu sync.Mutex
	// resumed is nil unless it is paused.
	resumed chan struct{}
}

func (t *terminal) setPaused(paused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case paused && t.resumed == nil:
		t.resumed = make(chan struct{})
	case !paused && t.resumed != nil:
		close(t.resumed)
		t.resumed = nil
	}
}

func (t *terminal) Write(line []byte) (int, error) {
	t.mu.Lock()
	resumed := t.resumed
	t.mu.Unlock()
	switch h := t.hub.Load(); {
	case resumed == nil || h == nil:
	case answers(h):
		<-resumed
	default:
		// Waiting here would stop the fake clock for good, since others wait at a mutex.
		t.heldUp()
		t.setPaused(false)
	}
	return len(line), nil
}

// answers reports whether the engine can be asked while the caller stands still.
func answers(h *hub.Hub) bool {
	var answered atomic.Bool
	go func() {
		h.Engine.Health()
		answered.Store(true)
	}()
	_, began := clock.System{}.Boot()
	for now := began; !answered.Load() && now-began < probeWait; _, now = (clock.System{}).Boot() {
		runtime.Gosched()
	}
	return answered.Load()
}
