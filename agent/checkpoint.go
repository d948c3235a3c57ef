package agent

import (
	"context"
	"encoding/json"
	"time"

	"readback/devices"
)

// checkpoint is the stored form of a job. Users have it on disk, so its names must not change.
type checkpoint struct {
	record
	Excused map[string]bool `json:"excused,omitempty"`
	Read    []string        `json:"read,omitempty"`
	Memory  storedMemory    `json:"memory"`
}

type storedMemory struct {
	memory
	Deferred   bool `json:"deferred,omitempty"`
	Unfinished bool `json:"unfinished,omitempty"`
	Concluded  bool `json:"concluded,omitempty"`
	Asks       bool `json:"asks,omitempty"`
}

// stored holds on to nothing of the request that brought it.
func (ask Ask) stored() Ask {
	ask.Progress, ask.Budget, ask.Expires = nil, nil, time.Time{}
	return ask
}

// record is the job as others may see it.
func (j *job) record() record {
	result := j.judged
	result.Writes, result.Usage = append([]devices.Receipt{}, j.writes...), j.usage
	return record{
		Task:   Task{Result: result, Text: j.ask.Text, By: j.caller.Name, Engine: j.engine, Time: j.began, Steps: j.transcript},
		Caller: j.caller, Ask: j.ask.stored(), Incomplete: j.incomplete || j.Rejected > 0,
	}
}

func (j *job) stored() checkpoint {
	return checkpoint{
		record: j.record(), Excused: j.excused, Read: idsOf(j.readings),
		Memory: storedMemory{
			memory: j.memory, Deferred: j.goesOn, Unfinished: j.incomplete,
			Concluded: j.phase == concluded, Asks: j.phase == asking,
		},
	}
}

// restore is the reverse of stored.
func (a *Agent) restore(c checkpoint) *job {
	t := &task{
		id: c.ID, caller: c.Caller, ask: c.Ask, writes: c.Writes, excused: c.Excused,
		goesOn: c.Memory.Deferred, incomplete: c.Memory.Unfinished,
	}
	for _, id := range c.Read {
		t.readings = append(t.readings, devices.Status{Device: devices.Device{ID: id, Name: id}})
	}
	j := a.newJob(t, c.Engine)
	j.memory, j.began, j.transcript, j.usage, j.judged = c.Memory.memory, c.Time, c.Steps, c.Usage, c.Result
	switch {
	case c.Memory.Asks:
		j.phase = asking
	case c.Memory.Concluded:
		j.phase = concluded
	}
	return j
}

func (j *job) publish() {
	shown := j.record()
	j.agent.jobs.mu.Lock()
	defer j.agent.jobs.mu.Unlock()
	j.shown = shown
}

func (j *job) put() (wait func(context.Context) error) {
	j.publish()
	return j.agent.opts.Store.Put(map[string]json.RawMessage{openPrefix + j.id: encode(j.stored())})
}

// save stores the job without waiting for the disk.
func (j *job) save() { j.put() }

// checkpoint goes on also if the disk does not: the engine then denies whatever needs it.
func (j *job) checkpoint() {
	ctx, cancel := context.WithTimeout(j.agent.life, checkpointWait)
	defer cancel()
	_ = j.put()(ctx)
}
