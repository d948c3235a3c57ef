package shelly

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"readback/drivers"
	"readback/drivers/internal/talk"
)

type request struct {
	ID     int64  `json:"id"`
	Source string `json:"src"`
	Method string `json:"method"`
	Params params `json:"params"`
}

type params struct {
	ID          int               `json:"id"`
	On          *bool             `json:"on,omitempty"`
	Output      *bool             `json:"output,omitempty"`
	ToggleAfter float64           `json:"toggle_after,omitempty"`
	Brightness  float64           `json:"brightness,omitempty"`
	Kelvin      float64           `json:"ct,omitempty"`
	RGB         []int             `json:"rgb,omitempty"`
	Mode        string            `json:"mode,omitempty"`
	Position    *float64          `json:"pos,omitempty"`
	Slats       *float64          `json:"slat_pos,omitempty"`
	Config      *thermostatConfig `json:"config,omitempty"`
	// Method and Inner are a call that a BLU Gateway passes on.
	Method string   `json:"method,omitempty"`
	Inner  *params  `json:"params,omitempty"`
	Target *float64 `json:"target_C,omitempty"`
}

type reply struct {
	ID     int64       `json:"id"`
	Source string      `json:"src"`
	Result talk.Object `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// method spells a component's method as the firmware does.
func method(component, verb string) string {
	switch component {
	case "cct", "rgb", "rgbw", "rgbcct", "pm1", "em", "em1", "cb":
		return strings.ToUpper(component) + "." + verb
	}
	return strings.ToUpper(component[:1]) + component[1:] + "." + verb
}

// begin makes a request, whose reply goes to the channel until end is called.
func (d *gen2) begin(method string, p params) (payload []byte, replies <-chan reply, end func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID++
	id, waiting := d.lastID, make(chan reply, 1)
	d.waiting[id] = waiting
	payload, _ = json.Marshal(request{id, d.source, method, p}) // it holds only finite numbers and text
	return payload, waiting, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiting, id)
	}
}

// send makes a call once, and does not wait for its reply, which would prove nothing.
func (d *gen2) send(ctx context.Context, method string, p params) error {
	payload, _, end := d.begin(method, p)
	end()
	return d.bus.Publish(ctx, d.cfg.Topic+"/rpc", payload)
}

// status asks for a component's status until it comes.
func (d *gen2) status(ctx context.Context, component string, channel int) (talk.Object, error) {
	call, p := method(component, "GetStatus"), params{ID: channel}
	first, last := talk.FirstReask, talk.LastReask
	if component == bluTRV { // the gateway's own status is a cache, and each question queues for the radio
		call, p.Method, p.Inner = "BluTrv.Call", "TRV.GetStatus", &params{}
		first, last = 15*time.Second, 15*time.Second
	}
	payload, replies, end := d.begin(call, p)
	defer end()
	for wait := first; ; wait = min(2*wait, last) {
		if err := d.bus.Publish(ctx, d.cfg.Topic+"/rpc", payload); err != nil {
			return nil, err
		}
		select {
		case r := <-replies:
			if r.Error != nil {
				return nil, fmt.Errorf("the device refuses to show %s:%d: %.100q (%d)", component, channel, r.Error.Message, r.Error.Code)
			}
			return r.Result, nil
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (d *gen2) receiveReply(m drivers.Message) bool {
	var r reply
	if json.Unmarshal(m.Payload, &r) != nil || !d.cfg.isFrom(r.Source) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if waiting := d.waiting[r.ID]; waiting != nil && !m.Retained {
		delete(d.waiting, r.ID)
		waiting <- r
	}
	return true
}
