package mqttapi

import (
	"errors"

	"readback/devices"
	"readback/drivers"
	"readback/internal/front/api"
	"readback/internal/strictjson"
	"readback/safety"
)

// maxQueued bounds the writes that wait for one device.
const maxQueued = 32

// queued is a write that waits its turn, so that a device gets its requests in the order sent.
type queued struct {
	message  drivers.Message
	envelope envelope
	caller   devices.Caller
	request  devices.Request
	isStop   bool
}

func (f *Front) set(m drivers.Message) error {
	if len(m.Payload) == 0 {
		return nil // somebody is clearing a retained request
	}
	body, err := strictjson.Decode[struct {
		envelope
		api.Write
	}](m.Payload)
	if err != nil {
		return err
	}
	return f.write(m, body.envelope, body.Write)
}

func (f *Front) setLight(m drivers.Message) error {
	body, err := lightWrite(m.Payload)
	if err != nil {
		return err
	}
	return f.write(m, envelope{}, body)
}

func (f *Front) write(m drivers.Message, e envelope, body api.Write) (err error) {
	q := queued{message: m, envelope: e}
	if q.caller, err = f.caller().InMode(body.Mode); err != nil {
		return err
	}
	status, err := f.hub.Device(q.caller, f.subject(m))
	if err != nil {
		return err
	}
	key := ""
	if !e.ID.IsZero() {
		key = e.ID.String()
	}
	if q.request, err = body.Request(status.ID, key); err != nil {
		return err
	}
	target, err := q.request.Validate(status.Device)
	if err != nil {
		return err
	}
	move := safety.Classify(status.Device, safety.Limits{MaxOn: safety.MaxOn(status.MaxOn)}, body.Action, target)
	q.isStop = move == safety.Stop && !body.DryRun && q.caller.Mode != devices.ModePlan
	if err := f.checkExpiry(e); err != nil && (!q.isStop || !errors.Is(err, errNoClock)) {
		return err
	}
	if !q.isStop {
		return f.enqueue(q)
	}
	// A stop waits for nothing. If an earlier write is being submitted at this moment
	// and might come out behind it, the stop is repeated after that one.
	if f.dropQueued(status.ID) {
		atOnce := q
		f.spawn(func() { f.submit(atOnce) })
		q.request.Key = ""
	}
	return f.enqueue(q)
}

// dropQueued refuses the waiting starts of a device, or of all, and reports whether one is being submitted.
func (f *Front) dropQueued(id string) (busy bool) {
	var dropped []queued
	f.requests.mu.Lock()
	for device, queue := range f.requests.queues {
		if id != "" && device != id {
			continue
		}
		busy = true
		kept := queue[:1:1]
		for _, q := range queue[1:] {
			if q.isStop && id == "" {
				kept = append(kept, q)
			} else if !q.isStop {
				dropped = append(dropped, q)
			}
		}
		f.requests.queues[device] = kept
	}
	f.requests.mu.Unlock()
	for _, q := range dropped {
		f.refuse(q.message, q.envelope, errors.New("a stop came before this was sent"))
	}
	return busy
}

func (f *Front) enqueue(q queued) error {
	r, id := &f.requests, q.request.Device
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped || len(r.queues[id]) >= maxQueued {
		return devices.Errorf(devices.ErrBusy, "too many writes wait for this device; try again shortly")
	}
	if r.queues[id] = append(r.queues[id], q); len(r.queues[id]) == 1 {
		f.wg.Go(func() { f.drain(id, q) })
	}
	return nil
}

// drain keeps a write at the head of its queue while it is being submitted.
func (f *Front) drain(id string, q queued) {
	r := &f.requests
	for more := true; more; {
		f.submit(q)
		r.mu.Lock()
		rest := r.queues[id][1:]
		if more = len(rest) > 0; more {
			r.queues[id], q = rest, rest[0]
		} else {
			delete(r.queues, id)
		}
		r.mu.Unlock()
	}
}

func (f *Front) submit(q queued) {
	if err := f.checkExpiry(q.envelope); err != nil && !q.isStop {
		f.refuse(q.message, q.envelope, err)
		return
	}
	receipt, err := f.hub.Submit(q.caller, q.request)
	f.refuse(q.message, q.envelope, err)
	if err == nil && receipt.DryRun { // it is not journalled, so the feed will not carry it
		f.conn.PublishAcked(f.ctx, f.prefix+"writes/"+receipt.Device, encode(receipt), false)
	}
}
