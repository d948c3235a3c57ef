// Package automation runs routines, their triggers, delays and standing orders.
// It holds no safety policy: each of its writes passes the engine's checks like any other.
//
// What it must remember is appended to the journal without waiting. The journal keeps its
// order and the engine syncs before it sends a start, so that costs no stop any time.
package automation

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/plaintext"
	"readback/internal/store/journal"
	"readback/internal/store/tokens"
	"readback/reconcile"
)

const (
	// tick is how often whatever waits looks at the clock.
	tick = time.Second
	// calmTick is how often a watcher with nothing to count does. It divides a minute, so that hours begin on time.
	calmTick = 15 * time.Second
	// warmUp lets devices connect after a start, before anything left over is done.
	warmUp = 3 * time.Second
	// stopWait is the share of a clean stop that clean-ups get. The rest is done at the next start.
	stopWait = 5 * time.Second

	runKey, lastKey, delayKey, watchKey, draftKey = "routine/run/", "routine/last/", "routine/delay/", "routine/watch/", "routine/draft/"
)

// gateway sees everything, and signs notices.
var gateway = devices.Caller{Name: "routines", Role: devices.Routine}

var errShutdown = errors.New("the gateway is stopping")

// Options are what a Manager works with.
type Options struct {
	Engine  *reconcile.Engine
	Journal *journal.Journal
	Tokens  *tokens.Store
	Clock   reconcile.Clock
	// DataDir holds the routines that a person approved.
	DataDir string
	// Language is the home's.
	Language func() string
	// Fahrenheit reports whether the home speaks in °F.
	Fahrenheit func() bool
	// Wake gives a standing order's sentence to the model.
	Wake func(context.Context, devices.Caller, agent.Ask) (agent.Result, error)
	Log  *slog.Logger
}

// Manager runs one house's automation. Its methods are safe for concurrent use.
type Manager struct {
	Options
	// work ends when the gateway begins to stop, and tidying when clean-ups must end too.
	work, tidying context.Context
	endWork       context.CancelCauseFunc
	endTidying    context.CancelFunc
	busy          sync.WaitGroup
	opened        time.Time
	// loading makes changes to the library take turns. It is taken before mu.
	loading sync.Mutex

	// mu guards what follows, and the mutable parts of runs. It is never held while waiting.
	mu         sync.Mutex
	configured routine.Library
	library    *routine.Library
	runs       []*run
	last       map[string]Run
	filed      map[string]filedRun
	delays     map[string]*delay
	lookouts   map[string]*lookout
	putBacks   map[string]*owedPutBack
	watchers   map[string]*watcher
	memories   map[string]memory
	drafts     map[string]Draft
	// leftovers are the tasks of the runs that a crash cut off. It is not changed after Open.
	leftovers map[string]bool
	// chains has, by id, the routines and orders that led to each one's latest start.
	chains map[string][]string
}

// Open loads what the last life left. Nothing runs before Start.
func Open(opts Options) *Manager {
	m := &Manager{
		Options: opts, opened: time.Now(), library: &routine.Library{},
		watchers: map[string]*watcher{}, chains: map[string][]string{}, leftovers: map[string]bool{},
	}
	m.work, m.endWork = context.WithCancelCause(context.Background())
	m.tidying, m.endTidying = context.WithCancel(context.Background())
	m.last = load[Run](m, lastKey)
	m.filed = load[filedRun](m, filedKey)
	m.delays = load[*delay](m, delayKey)
	m.lookouts = load[*lookout](m, lookoutKey)
	m.putBacks = load[*owedPutBack](m, putBackKey)
	m.memories = load[memory](m, watchKey)
	m.drafts = load[Draft](m, draftKey)
	for _, left := range load[record](m, runKey) {
		r := m.newRun(left, &routine.Plan{Cleanup: left.Cleanup})
		r.over, m.leftovers[left.Caller.Task] = true, true
		m.runs = append(m.runs, r)
	}
	return m
}

// load lets the gateway start with a journal that cannot be read, since stops must work.
func load[T any](m *Manager, prefix string) map[string]T {
	values, err := journal.Load[T](m.Journal, prefix)
	if err != nil {
		m.tell("What was stored of routines and delays cannot be read: " + err.Error())
		return map[string]T{}
	}
	return values
}

// Start finishes the runs that a crash cut off, and arms delays and triggers.
func (m *Manager) Start(library routine.Library) {
	m.mu.Lock()
	for _, l := range m.lookouts {
		m.armLookout(l, m.Journal.Opened())
	}
	for _, r := range m.runs {
		m.spawn(r.finishAfterRestart)
	}
	for id, owed := range m.putBacks {
		m.spawn(func() { m.pursuePutBack(id, owed) })
	}
	for _, d := range m.delays {
		m.resumeDelay(d)
	}
	m.mu.Unlock()
	m.loading.Lock()
	defer m.loading.Unlock()
	m.reload(library, m.Journal.Opened())
}

// Reload takes on new routines, orders and skills. A run under way keeps the plan that it began with.
func (m *Manager) Reload(configured routine.Library) {
	m.loading.Lock()
	defer m.loading.Unlock()
	m.reload(configured, m.Journal.Head())
}

// reload has new triggers follow the feed from a cursor.
func (m *Manager) reload(configured routine.Library, from int64) {
	library := configured
	library.Routines = slices.Clone(library.Routines)
	problems := m.addApproved(&library)
	if problems = append(problems, library.Link()...); len(problems) > 0 {
		m.tell("These approved routines no longer fit the house, and are left out: " + problems.Error())
	}
	m.mu.Lock()
	m.configured, m.library = configured, &library
	for id := range m.last {
		if library.Routine(id) == nil {
			delete(m.last, id)
			m.forget(lastKey + id)
		}
	}
	m.mu.Unlock()
	m.rewatch(&library, from)
}

// Library is what is in force. It must not be changed.
func (m *Manager) Library() *routine.Library {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.library
}

// Stop ends all runs and lets them clean up, for as long as ctx allows.
func (m *Manager) Stop(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	context.AfterFunc(ctx, m.endTidying)
	m.Interrupt()
	m.busy.Wait()
}

// Interrupt is the beginning of Stop, and waits for nothing.
func (m *Manager) Interrupt() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endWork(errShutdown)
}

// spawn needs the lock, so that nothing starts after Stop.
func (m *Manager) spawn(work func()) {
	if m.work.Err() == nil {
		m.busy.Go(work)
	}
}

func save[T any](m *Manager, key string, value T, synced bool) {
	data, err := json.Marshal(value)
	if err != nil {
		m.Log.Error("a routine's state cannot be encoded", "key", key, "error", err)
		return
	}
	m.Journal.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: key, Value: data}}, Sync: synced})
}

func (m *Manager) forget(key string) {
	m.Journal.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: key}}, Sync: strings.HasPrefix(key, delayKey)})
}

// tell raises a notice for a person.
func (m *Manager) tell(message string) { m.announce(message, "") }

// announce is tell with the same news in plain words.
func (m *Manager) announce(message, say string) {
	_ = m.Engine.Announce(gateway, plaintext.Shorten(message, reconcile.MaxNotice), say) // only its length could be refused
}

// sees reports whether every one of the devices exists for the caller.
func (m *Manager) sees(c devices.Caller, ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !m.Engine.Sees(c, id) })
}

// news returns the feed's items after a cursor and moves it on, or nothing once the time is up.
func (m *Manager) news(ctx context.Context, cursor *int64, within time.Duration) []journal.Item {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	items, err := m.Journal.Next(ctx, *cursor)
	if err != nil {
		<-ctx.Done() // a journal that cannot be read must not be asked without pause
	}
	if len(items) > 0 {
		*cursor = items[len(items)-1].Cursor
	}
	return items
}

func span(d time.Duration) string { return devices.Duration(d.Round(time.Second)).String() }

// sameAgent reports whether work is an agent's own. The name does not tell: a model may run under a person's token.
func sameAgent(c, owner devices.Caller) bool { return owner.IsAgent() && c.Name == owner.Name }

func mustWrite(c devices.Caller) error {
	if c.Rights.ReadOnly {
		return devices.Errorf(devices.ErrForbidden, "%s may only read", c.Name)
	}
	return nil
}
