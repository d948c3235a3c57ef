package shellysim

import (
	"maps"
	"strings"
)

// status is a component's status as all the bodies on it show it.
func (b *Board) status(component string) object {
	status := object{}
	for _, d := range b.on(component) {
		if fields, ok := d.components(d.body.Output())[component].(object); ok && d.body.Answers() {
			maps.Copy(status, fields)
		}
	}
	return status
}

func (d *Device) config() object {
	return object{"id": d.Channel, "name": nil, "initial_state": "restore_last", "auto_on": false, "auto_off": false}
}

// describe answers the calls about the whole device.
func (d *Device) describe(verb string) (result object, problem string) {
	mac := strings.ToUpper(d.ID[strings.LastIndexByte(d.ID, '-')+1:])
	statuses := object{"sys": object{"mac": mac, "restart_required": false, "available_updates": object{}}}
	configs := object{"sys": object{"device": object{"name": nil, "mac": mac}}}
	for _, other := range d.Board.on("shelly") {
		for name := range other.components(other.body.Output()) {
			statuses[name], configs[name] = d.Board.status(name), other.config()
		}
	}
	switch verb {
	case "getdeviceinfo":
		return object{
			"id": d.ID, "name": nil, "mac": mac, "model": "SNSW-001P16EU", "gen": 2, "app": "Plus1PM",
			"fw_id": "20241011-114455/1.4.4-g6d2a586", "ver": "1.4.4", "auth_en": false, "auth_domain": nil,
		}, ""
	case "getstatus":
		return statuses, ""
	case "getconfig":
		return configs, ""
	case "getcomponents":
		return object{"components": []object{}, "cfg_rev": 1, "offset": 0, "total": 0}, ""
	}
	return nil, "No handler"
}
