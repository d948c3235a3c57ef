//go:build slow

package bench

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/rig"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

var soak = flag.Duration("soak", time.Minute, "how long the soak run lasts")

// load has workers repeat their work until stop, which returns how often they did.
func load(workers int, work func(worker, round int)) (stop func() int64) {
	var stopped atomic.Bool
	var count atomic.Int64
	var all sync.WaitGroup
	for worker := range workers {
		all.Go(func() {
			for round := 0; !stopped.Load(); round++ {
				work(worker, round)
				count.Add(1)
			}
		})
	}
	return func() int64 {
		stopped.Store(true)
		all.Wait()
		return count.Load()
	}
}

const workers, loadLasts = 100, 10 * time.Second

// turn spreads the workers over 1,000 lights, and changes a light with every write.
func turn(worker, round int) (id string, on bool) {
	return fmt.Sprint("l", worker*10+round%10), round/10%2 == 0
}

// inProcess is the hub with its real journal, and 1,000 lights on the broker in memory.
func inProcess(b *testing.B, alter ...func(*rig.Rig)) (r *rig.Rig, write func(worker, round int)) {
	cfg, err := config.Parse(filepath.Join(b.TempDir(), "gateway.yaml"), []byte(lights(1000)), config.Options{})
	must(b, err)
	r, err = rig.New(cfg, nil)
	must(b, err)
	for _, change := range alter {
		change(r)
	}
	must(b, r.Start())
	b.Cleanup(func() { must(b, r.Close()) })
	return r, func(worker, round int) {
		id, on := turn(worker, round)
		receipt, err := r.Hub.Engine.Write(b.Context(), rigtest.Owner, devices.Request{Device: id, Set: devices.State{devices.On: devices.Bool(on)}})
		if receipt.Outcome != devices.Verified {
			b.Error(receipt.Outcome, err)
		}
	}
}

func BenchmarkThroughput(b *testing.B) {
	_, s := running(b, 1000)
	published := make(chan struct{}, 1)
	s.Wire.Listen("readback/events/valve", func(string, []byte) { published <- struct{}{} })
	began, busy := time.Now(), cpuSeconds(b, s.Process)
	stop := load(workers, func(worker, round int) {
		id, on := turn(worker, round)
		verified(b, s, id, "on", on)
	})
	time.Sleep(loadLasts)
	writes := float64(stop())
	// Events go out in order, so the clock runs until none is left behind.
	verified(b, s, "valve", "open", true)
	select {
	case <-published:
	case <-time.After(time.Minute):
		b.Fatal("the events did not catch up")
	}
	report("1,000 devices over HTTP and Mosquitto: %.0f verified writes a second, each with %.0f µs of the gateway's CPU",
		writes/time.Since(began).Seconds(), (cpuSeconds(b, s.Process)-busy)*1e6/writes)
}

func BenchmarkThroughputInProcess(b *testing.B) {
	_, write := inProcess(b)
	began, stop := time.Now(), load(workers, write)
	time.Sleep(loadLasts)
	report("1,000 devices without sockets: %.0f verified writes a second", float64(stop())/time.Since(began).Seconds())
}

// moment holds the first time that something happened since it was cleared.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) mark() {
	now := time.Now()
	m.at.CompareAndSwap(nil, &now)
}

// take clears the moment, and returns how many milliseconds after start it was.
func (m *moment) take(b *testing.B, start time.Time) float64 {
	b.Helper()
	at := m.at.Swap(nil)
	if at == nil || at.Before(start) {
		b.Fatalf("it happened at %v, and was asked for at %v", at, start)
	}
	return at.Sub(start).Seconds() * 1000
}

// timedValve tells when a stop has been handed to the broker.
type timedValve struct {
	devices.Driver
	sent *moment
}

func (v timedValve) Write(ctx context.Context, cmd devices.Command) error {
	err := v.Driver.Write(ctx, cmd)
	if cmd.Set[devices.Open] == devices.Bool(false) {
		v.sent.mark()
	}
	return err
}

func BenchmarkStopUnderLoad(b *testing.B) {
	var sent, shut moment
	r, write := inProcess(b, func(r *rig.Rig) {
		r.Options.WrapDriver = func(_ devices.Device, d devices.Driver) devices.Driver { return timedValve{d, &sent} }
	})
	r.SetDisk(func(bool) error { time.Sleep(50 * time.Millisecond); return nil })
	valve, err := r.House.Body("valve")
	must(b, err)
	valve.Watch(func(simulators.News) {
		if !valve.Truth()[devices.Open].Bool() {
			shut.mark()
		}
	})
	move := func(request string) {
		receipt, err := r.Hub.Engine.Write(b.Context(), rigtest.Owner, rigtest.Request(request))
		if receipt.Outcome != devices.Verified {
			b.Fatal(request, ": ", receipt.Outcome, ", ", receipt.Reason, ", ", err)
		}
	}
	defer load(10*workers, func(worker, round int) { write(worker/10, worker%10+10*round) })()
	var sends, shuts []float64
	for round := range 200 {
		move("valve open=true")
		time.Sleep(time.Duration(round%100) * time.Millisecond) // to meet each phase of the commits
		asked := time.Now()
		move("valve open=false")
		sends, shuts = append(sends, sent.take(b, asked)), append(shuts, shut.take(b, asked))
	}
	report("a stop beside 1,000 writers and a 50 ms disk: sent in %.2f ms, 99%% within %.1f ms, worst of 200 %.1f ms; shut in %.1f ms, worst %.1f ms",
		quantile(sends, 0.5), quantile(sends, 0.99), quantile(sends, 1), quantile(shuts, 0.5), quantile(shuts, 1))
}

func BenchmarkSoak(b *testing.B) {
	r, write := inProcess(b)
	var writes int64
	for quarter := 1; quarter <= 4; quarter++ {
		stop := load(workers, write)
		time.Sleep(*soak / 4)
		writes += stop()
		for _, body := range r.House.Bodies() {
			body.Forget() // the simulators' own history is not the gateway's memory
		}
		time.Sleep(time.Second)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		report("soak, after %d writes: %.1f MiB of heap, %d goroutines", writes, float64(memory.HeapAlloc)/(1<<20), runtime.NumGoroutine())
	}
}
