package scenario

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"readback/devices"
	"readback/reconcile"
)

// cpu holds the gateway's goroutines up at random while it is busy, as a loaded Pi does.
// On a fake clock they would otherwise take their turns in nearly the same order every time.
type cpu struct {
	mu sync.Mutex
	// dice is nil unless it is busy.
	dice *rand.Rand
}

var cpuLoads = map[Word]bool{"busy": true, "ok": false}

var stalls = []time.Duration{0, 0, time.Microsecond, time.Millisecond, 20 * time.Millisecond}

func (c *cpu) setBusy(busy bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dice = nil; busy {
		c.dice = rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), 0)) // the fake clock repeats itself
	}
}

func (c *cpu) stall() {
	var length time.Duration
	c.mu.Lock()
	if c.dice != nil {
		length = time.Duration(c.dice.Float64() * float64(stalls[c.dice.IntN(len(stalls))]))
	}
	c.mu.Unlock()
	time.Sleep(length)
}

type stalledDriver struct {
	devices.Driver
	cpu *cpu
}

func (d stalledDriver) Write(ctx context.Context, cmd devices.Command) error {
	d.cpu.stall()
	defer d.cpu.stall()
	return d.Driver.Write(ctx, cmd)
}

func (d stalledDriver) Read(ctx context.Context) (devices.Observation, error) {
	d.cpu.stall()
	defer d.cpu.stall()
	return d.Driver.Read(ctx)
}

type stalledJournal struct {
	reconcile.Journal
	cpu *cpu
}

func (j stalledJournal) Append(entry reconcile.Entry) reconcile.Commit {
	return stalledCommit{j.Journal.Append(entry), j.cpu}
}

type stalledCommit struct {
	reconcile.Commit
	cpu *cpu
}

func (c stalledCommit) Wait(ctx context.Context) error {
	defer c.cpu.stall()
	return c.Commit.Wait(ctx)
}
