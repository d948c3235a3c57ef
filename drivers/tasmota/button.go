package tasmota

import (
	"cmp"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// press reads what SetOption73 makes of a button: {"Button1":{"Action":"SINGLE"}}, or from older
// firmware {"ACTION":"SINGLE"} on a topic of the button's name. No status repeats it.
func (d *Driver) press(name string, m drivers.Message) devices.Observation {
	key := "Button" + strconv.Itoa(cmp.Or(d.cfg.Button, 1))
	fields, _ := talk.Parse(m.Payload)
	var action string
	switch name {
	case "RESULT":
		action = fields.Text(key + ".Action")
	case strings.ToUpper(key):
		action = cmp.Or(fields.Text(key+".Action"), fields.Text("ACTION"))
	}
	if action == "CLEAR" { // it follows a hold
		action = devices.PressRelease
	}
	return talk.Press(strings.ToLower(action), m)
}
