package mqttapi

import (
	"errors"

	"readback/devices"
	"readback/drivers"
	"readback/internal/front/api"
	"readback/internal/hub"
	"readback/internal/strictjson"
)

func (f *Front) set(m drivers.Message) error {
	if len(m.Payload) == 0 {
		return nil // somebody is clearing a retained request
	}
	body, err := strictjson.Decode[struct {
		ID devices.Value `json:"id"`
		api.Write
	}](m.Payload)
	if err != nil {
		return err
	}
	return f.write(m, envelope{body.ID, body.Expires}, body.Write)
}

func (f *Front) setLight(m drivers.Message) error {
	body, err := lightWrite(m.Payload)
	if err != nil {
		return err
	}
	return f.write(m, envelope{}, body)
}

// write does not wait. The engine keeps a device's writes in the order in which they came.
func (f *Front) write(m drivers.Message, e envelope, body api.Write) error {
	caller, err := f.caller().InMode(body.Mode)
	if err != nil {
		return err
	}
	key := ""
	if !e.ID.IsZero() {
		key = e.ID.String()
	}
	req, err := body.Request(f.subject(m), key)
	if err != nil {
		return err
	}
	// Without a clock a stop must still go, and the engine denies the rest.
	if err := f.checkEnvelope(e); err != nil && !errors.Is(err, hub.ErrNoClock) {
		return err
	}
	return f.hub.Engine.Post(f.hub.Unexpired(f.ctx, e.Expires), caller, req, func(receipt devices.Receipt, err error) {
		f.refuse(m, e, err)
		if err == nil && receipt.DryRun { // it is not journalled, so the feed will not carry it
			f.conn.PublishAcked(f.ctx, f.prefix+"writes/"+receipt.Device, encode(receipt), false)
		}
	})
}
