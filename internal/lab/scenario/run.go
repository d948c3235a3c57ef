package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/rig"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
	"readback/simulators"
)

// answerWait bounds a step's wait for the gateway, on the fake clock.
const answerWait = 24 * time.Hour

// Options change how a scenario is run.
type Options struct {
	// Alter may change the gateway before its first start.
	Alter func(*rig.Rig)
	// Trace is told, one line at a time, what happens and what the gateway says.
	Trace func(line string)
}

// Failure is a step that did not go as expected.
type Failure struct {
	// Line is zero for what the oracle found.
	Line int    `json:"line,omitempty"`
	Step string `json:"step"`
	// Diff has lines that begin with "-" for what was expected, and "+" for what came.
	Diff []string `json:"diff"`
}

// Result is how a scenario went. It ends at its first failure.
type Result struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Steps counts those that passed.
	Steps     int              `json:"steps"`
	Simulated devices.Duration `json:"simulated"`
	Took      devices.Duration `json:"took"`
	Failure   *Failure         `json:"failure,omitempty"`
	// Verdict is there if the scenario asked for promises and came to its end.
	Verdict *oracle.Verdict `json:"verdict,omitempty"`
}

// run is a scenario under way.
type run struct {
	*Scenario
	names  names
	opts   Options
	rig    *rig.Rig
	record *oracle.Record
	model  scriptedModel
	began  time.Time
	// interrupted belongs to the world outside the fake clock, so it is only ever asked, never waited for.
	interrupted func() error

	// life ends with the gateway's process, and work is what ends with it.
	ctx, life context.Context
	endLife   context.CancelFunc
	work      sync.WaitGroup
	cursor    int64

	disk       disk
	mount      *mount
	cpu        cpu
	terminal   terminal
	brokerDown bool
	linkDown   bool
	clockError time.Duration

	// edits are those made so far to the config unedited, and inForce those that the gateway has read.
	unedited *config.Config
	edits    map[string]edit
	renames  int
	inForce  atomic.Pointer[map[string]edit]

	mu sync.Mutex
	// events have not yet been checked.
	events map[string][]devices.Event
}

// Run runs a scenario in a temporary directory. An error means that it could not be run to an end.
func Run(ctx context.Context, s *Scenario, opts Options) (result Result, err error) {
	dir, err := tempDir()
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	began := time.Now()
	r := &run{Scenario: s, names: newNames(s.House), opts: opts, interrupted: ctx.Err, events: map[string][]devices.Event{}, edits: map[string]edit{}}
	onFakeClock(func() { result, err = r.all(dir) })
	result.Took = devices.Duration(time.Since(began))
	return result, err
}

// onFakeClock runs work while time passes only when every goroutine waits for it.
// The standard library offers that to tests alone, but needs nothing of the test that it is given.
func onFakeClock(work func()) { synctest.Test(&testing.T{}, func(*testing.T) { work() }) }

// tempDir prefers memory, since the journal syncs often and nothing here is kept.
func tempDir() (string, error) {
	if dir, err := os.MkdirTemp("/dev/shm", "readback-scenario-"); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", "readback-scenario-")
}

func (r *run) all(dir string) (result Result, err error) {
	if err := r.build(dir); err != nil {
		return result, err
	}
	defer func() {
		r.terminal.setPaused(false)
		err = errors.Join(err, r.kill(), r.rig.Close())
		time.Sleep(2 * longestDelay) // whatever still waits for a timer ends
	}()
	result = Result{Name: r.Name, File: r.File}
	defer func() { result.Simulated = devices.Duration(time.Since(r.began).Round(time.Second)) }()
	if err := r.start(); err != nil {
		return result, err
	}
	for i := range r.Steps {
		if result.Failure, err = r.step(&r.Steps[i]); result.Failure != nil || err != nil {
			return result, err
		}
		result.Steps++
	}
	if !r.Promises {
		return result, nil
	}
	r.trace("every fault ends")
	ending, err := r.settle()
	if err != nil {
		return result, err
	}
	result.Verdict = new(r.record.Judge(ending))
	if found := result.Verdict.Violations; len(found) > 0 {
		result.Failure = &Failure{Step: "promises"}
		for _, violation := range found[:min(len(found), 10)] {
			result.Failure.Diff = append(result.Failure.Diff, "+ "+violation.String())
		}
	}
	return result, nil
}

func (r *run) build(dir string) error {
	start, err := r.startTime()
	if err != nil {
		return err
	}
	cfg := *r.House
	cfg.DataDir = dir
	if r.rig, err = rig.New(&cfg, r.Initial); err != nil {
		return err
	}
	r.ctx, r.began = context.Background(), time.Now()
	r.record = oracle.Watch(cfg.House, r.rig.House.Bodies())
	r.jumpClock(start.Sub(r.rig.Clock.Now()))
	r.rig.Clock.Sync()
	r.rig.Options.OwnerToken = "scenario"
	r.terminal.heldUp = r.record.HeldUp
	r.rig.Output = &r.terminal
	r.rig.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return stalledJournal{r.subscribe(j), &r.cpu} }
	r.rig.Options.WrapDriver = func(_ devices.Device, d devices.Driver) devices.Driver { return stalledDriver{d, &r.cpu} }
	if slices.ContainsFunc(r.Steps, func(s Step) bool { return len(s.Model) > 0 }) {
		r.model.attach(&r.rig.Options)
	}
	if r.opts.Trace != nil {
		r.traceBodies()
	}
	if r.opts.Alter != nil {
		r.opts.Alter(r.rig)
	}
	r.unedited = r.rig.Options.Config
	return nil
}

func (r *run) step(s *Step) (*Failure, error) {
	act, err := r.names.compile(s)
	if err != nil {
		return nil, err
	}
	var got answer
	if act != nil {
		if r.opts.Trace != nil {
			r.trace(s.String())
		}
		got = act(r)
	}
	synctest.Wait()
	if err := r.interrupted(); err != nil {
		return nil, err
	}
	if diff := r.compare(s, got); len(diff) > 0 {
		return &Failure{Line: s.Line, Step: s.String(), Diff: diff}, nil
	}
	return nil, nil
}

func (r *run) ask(ask request, c devices.Caller, background bool) answer {
	h, life := r.rig.Hub, r.life
	switch {
	case h == nil && background:
		return answer{}
	case h == nil:
		return answer{err: errDown}
	case background:
		r.work.Go(func() { ask(life, r, h, c) })
		return answer{}
	}
	ctx, cancel := context.WithTimeout(life, answerWait)
	defer cancel()
	return ask(ctx, r, h, c)
}

// pass lets time go by in slices, so that Ctrl-C is noticed.
func (r *run) pass(d time.Duration) error {
	for ; d > 0 && r.interrupted() == nil; d -= time.Hour {
		time.Sleep(min(d, time.Hour))
	}
	synctest.Wait()
	return r.interrupted()
}

func (r *run) receive(n reconcile.Notice) {
	r.record.Received(n)
	switch {
	case n.Event != nil:
		r.mu.Lock()
		r.events[n.Event.Device] = append(r.events[n.Event.Device], *n.Event)
		r.mu.Unlock()
		if r.opts.Trace != nil {
			r.trace(fmt.Sprintf("  event %d: %s %s", n.Event.Seq, n.Event.Device, eventText(*n.Event)))
		}
	case r.opts.Trace == nil:
	case n.Receipt != nil:
		r.trace("  receipt: " + receiptText(*n.Receipt))
	default:
		r.trace("  alert: " + n.Alert.Message)
	}
}

func (r *run) trace(line string) {
	if r.opts.Trace != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.opts.Trace(fmt.Sprintf("%10s  %s", devices.Duration(time.Since(r.began)), line))
	}
}

func (r *run) traceBodies() {
	for _, body := range r.rig.House.Bodies() {
		var last string
		body.Trace(func(t simulators.Trace) {
			state := t.Truth.With(nil)
			delete(state, devices.Total)
			text := state.String()
			if t.Output[body.Device.Kind.Power()] != t.Truth[body.Device.Kind.Power()] {
				text += ", though its controller says " + t.Output.String()
			}
			if t.Pulsed {
				r.trace("  truth: " + body.Device.ID + " gets a pulse")
			}
			if text != last && last != "" {
				r.trace(fmt.Sprintf("  truth: %s %s (by %s)", body.Device.ID, text, t.By))
			}
			last = text
		})
	}
}
