package reconcile_test

import (
	"bytes"
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
)

// meddler puts a test's goroutines in the order that it wants.
type meddler struct {
	// underLock runs once, at the next entry. Whoever waits for an entry goes on late by lag.
	underLock atomic.Pointer[func()]
	lag       atomic.Int64
}

type meddledJournal struct {
	reconcile.Journal
	*meddler
}

type lateCommit struct {
	reconcile.Commit
	lag time.Duration
}

func (j meddledJournal) Append(entry reconcile.Entry) reconcile.Commit {
	if work := j.underLock.Swap(nil); work != nil {
		(*work)()
	}
	return lateCommit{j.Journal.Append(entry), time.Duration(j.lag.Load())}
}

func (c lateCommit) Wait(ctx context.Context) error {
	time.Sleep(c.lag)
	return c.Commit.Wait(ctx)
}

const racers = `
devices:
  - {id: valve, kind: valve, driver: {type: tasmota, topic: v, timer: false}, safety: {max_on: 1h}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: l}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: f, counter: 1}, safety: {approve: never, rate: 20/1h}}
`

func race(t *testing.T, test func(t *testing.T, h *House, m *meddler)) {
	RunStopped(t, racers, func(t *testing.T, h *House) {
		m := &meddler{}
		h.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return meddledJournal{j, m} }
		h.Up()
		h.Pass(20 * time.Second)
		test(t, h, m)
	})
}

func ask(h *House, request string) {
	engine := h.Hub.Engine
	go func() { _, _ = engine.Write(context.Background(), Owner, Request(request)) }()
}

func TestAStartThatEndsAfterItsSuccessorLeavesTheRunsEndAlone(t *testing.T) {
	race(t, func(_ *testing.T, h *House, m *meddler) {
		m.lag.Store(int64(time.Second))
		ask(h, "valve open=true for=20s")
		h.Pass(time.Millisecond)
		m.lag.Store(0)
		h.Write("valve open=true for=10s", devices.Verified)
		h.Pass(9 * time.Second)
		h.Truly("valve open=true")
		h.Pass(2 * time.Second)
		h.Truly("valve open=false")
	})
}

func TestADeadlineThatPassedBeforeTheSendStillEndsTheRun(t *testing.T) {
	race(t, func(t *testing.T, h *House, m *meddler) {
		m.lag.Store(int64(1500 * time.Millisecond))
		ask(h, "valve open=true for=1s")
		h.Pass(1100 * time.Millisecond)
		m.lag.Store(0)
		h.Body("valve").Press(State("open=true"))
		_, err := h.Hub.Engine.Read(t.Context(), Owner, "valve")
		h.Must(err)
		h.Pass(2 * time.Second)
		h.Truly("valve open=false")
	})
}

func TestARecoveredDoseDoesNotVouchForTheNext(t *testing.T) {
	race(t, func(_ *testing.T, h *House, m *meddler) {
		feeder := h.Body("feeder")
		ask(h, "feeder portions=1")
		h.Pass(50 * time.Millisecond)
		feeder.SetFault(simulators.Mute, true)
		h.Crash()
		h.Pass(3 * time.Second)
		feeder.SetFault(simulators.Mute, false)
		feeder.SetFault(simulators.Jammed, true)
		m.lag.Store(int64(1500 * time.Millisecond))
		h.Write("feeder portions=1", devices.Failed)
		m.lag.Store(0)
		h.Pass(time.Minute)
		h.WriteAs(Assistant, "feeder portions=1", devices.AwaitingApproval)
	})
}

func TestAStopCancelsTheStartThatItOvertakesAtTheLock(t *testing.T) {
	race(t, func(_ *testing.T, h *House, m *meddler) {
		// A fake clock cannot wait for goroutines that stand at a mutex.
		await := func(count int, method string) {
			for stacks := make([]byte, 1<<20); bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("(*lock)."+method+"(")) < count; {
				runtime.Gosched()
			}
		}
		m.underLock.Store(new(func() {
			go h.Hub.Engine.Ready()
			await(1, "Lock")
			ask(h, "valve open=true")
			await(1, "LockFor")
			ask(h, "valve open=false")
			await(2, "LockFor")
		}))
		h.Write("lamp on=true", devices.Verified)
		h.Pass(time.Minute)
		h.Truly("valve open=false")
	})
}
