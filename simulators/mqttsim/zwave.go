package mqttsim

import (
	"encoding/json"

	"readback/devices"
)

// ZWave is a node behind Z-Wave JS UI. Its state topics repeat each command that the node has
// acknowledged, and only pollValue asks the node.
type ZWave struct {
	API                          string
	Node, CommandClass, Endpoint int
	Property                     string
}

// pollValue answers calls for this node's value, and leaves the others to their own bodies.
func (d *Device) pollValue(_ string, payload []byte) {
	var call struct {
		Args []struct {
			NodeID, CommandClass, Endpoint int
			Property                       string
		}
	}
	if json.Unmarshal(payload, &call) != nil || len(call.Args) != 1 {
		return
	}
	id := call.Args[0]
	if (ZWave{d.ZWave.API, id.NodeID, id.CommandClass, id.Endpoint, id.Property}) != *d.ZWave {
		return
	}
	d.body.Receive(false, func() {
		answer := map[string]any{"success": true, "message": "Success zwave api call", "origin": json.RawMessage(payload)}
		if state := d.body.Output(); d.body.Answers() { // a node that times out leaves no result, and no error
			answer["result"] = d.mainValue(state)
			d.publish(state)
		}
		data, _ := json.Marshal(answer)                        // it holds only what JSON can
		_ = d.wire.Send(d.ZWave.API+"/pollValue", data, false) // it cannot help a broker that is down
	})
}

// mainValue is the node's value in JSON's own type.
func (d *Device) mainValue(state devices.State) any {
	name := d.body.Device.Properties[0].Name
	value := d.say(name, state)
	if word, isWord := value.(string); isWord && json.Valid([]byte(word)) {
		return json.RawMessage(word)
	}
	return value
}
