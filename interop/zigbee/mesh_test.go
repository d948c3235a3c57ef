//go:build interop

package zigbee_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// attribute is a Zigbee attribute's place and type, from the Zigbee Cluster Library.
type attribute struct {
	cluster  string
	id, kind int
}

var attributes = map[string]attribute{
	"onOff": {"genOnOff", 0, 0x10}, "onTime": {"genOnOff", 0x4001, 0x21}, "level": {"genLevelCtrl", 0, 0x20},
	"x": {"lightingColorCtrl", 3, 0x21}, "y": {"lightingColorCtrl", 4, 0x21},
	"mireds": {"lightingColorCtrl", 7, 0x21}, "mode": {"lightingColorCtrl", 8, 0x30},
	"lift": {"closuresWindowCovering", 8, 0x20}, "lock": {"closuresDoorLock", 0, 0x30}, "power": {"haElectricalMeasurement", 0x050b, 0x29},
}

var clusterIDs = map[string]int{
	"genOnOff": 6, "genLevelCtrl": 8, "closuresDoorLock": 0x101, "closuresWindowCovering": 0x102, "lightingColorCtrl": 0x300, "haElectricalMeasurement": 0xb04,
}

type values = map[string]int

// node is a device on the mesh, under the name of a real model, so that the real converters take it.
type node struct {
	name, maker, model string
	// endpoints has the true attributes of endpoint 1, 2 and so on.
	endpoints []values
	options   string
	grouped   bool
	// stuck acknowledges commands and ignores them. Dead answers nothing.
	stuck, dead bool
	unicasts    int
}

// mesh is the truth behind the radio.
type mesh struct {
	mu         sync.Mutex
	nodes      []*node
	broadcasts int
}

func address(index int) string { return fmt.Sprintf("0x%016x", index+1) }

// with runs work on a node, under the mesh's lock.
func (m *mesh) with(name string, work func(*node)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work(m.nodes[m.index(name)])
}

func (m *mesh) index(name string) int {
	return slices.IndexFunc(m.nodes, func(n *node) bool { return n.name == name })
}

type frame struct {
	Address, Cluster, Command string
	Endpoint, Group           int
	Payload                   json.RawMessage
}

func (m *mesh) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var f frame
	if err := json.NewDecoder(r.Body).Decode(&f); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if f.Group != 0 {
		m.broadcasts++
	}
	var records []values
	for i, n := range m.nodes {
		switch {
		case f.Group != 0 && n.grouped && !n.stuck && !n.dead:
			obey(n.endpoints[0], f)
		case f.Address != address(i):
		case n.dead:
			w.WriteHeader(http.StatusGatewayTimeout)
		case f.Command == "read":
			records = read(n.endpoints[f.Endpoint-1], f)
		default:
			if n.unicasts++; !n.stuck {
				obey(n.endpoints[f.Endpoint-1], f)
			}
		}
	}
	_ = json.NewEncoder(w).Encode(records)
}

func read(truth values, f frame) (records []values) {
	const unsupportedAttribute = 0x86
	var asked []struct{ AttrID int }
	_ = json.Unmarshal(f.Payload, &asked)
	for _, a := range asked {
		record := values{"attrId": a.AttrID, "status": unsupportedAttribute}
		for name, value := range truth {
			if known := attributes[name]; known.cluster == f.Cluster && known.id == a.AttrID {
				record = values{"attrId": a.AttrID, "status": 0, "dataType": known.kind, "attrData": value}
			}
		}
		records = append(records, record)
	}
	return records
}

func obey(truth values, f frame) {
	var p struct{ Ontime, Level, Colortemp, Colorx, Colory, Percentageliftvalue int }
	_ = json.Unmarshal(f.Payload, &p)
	switch f.Command {
	case "on":
		truth["onOff"] = 1
	case "off":
		truth["onOff"] = 0
	case "onWithTimedOff":
		truth["onOff"], truth["onTime"] = 1, p.Ontime
	case "moveToLevelWithOnOff":
		truth["onOff"], truth["level"] = min(p.Level, 1), p.Level
	case "moveToColorTemp":
		truth["mireds"], truth["mode"] = p.Colortemp, 2
	case "moveToColor":
		truth["x"], truth["y"], truth["mode"] = p.Colorx, p.Colory, 1
	case "goToLiftPercentage":
		truth["lift"] = p.Percentageliftvalue
	case "lockDoor":
		truth["lock"] = 1
	case "unlockDoor":
		truth["lock"] = 2
	}
}

// database is the bridge's record of a mesh that has been paired already.
func (m *mesh) database() string {
	lines := []string{`{"id":1,"type":"Coordinator","ieeeAddr":"0x0000000000000000","nwkAddr":0,"interviewState":"SUCCESSFUL",` +
		`"endpoints":{"1":{"epId":1,"profId":260,"inClusterList":[],"outClusterList":[],"clusters":{}}}}`}
	var members []string
	for i, n := range m.nodes {
		var endpoints []string
		for j, truth := range n.endpoints {
			clusters := []int{0}
			for name := range truth {
				clusters = append(clusters, clusterIDs[attributes[name].cluster])
			}
			slices.Sort(clusters)
			list, _ := json.Marshal(slices.Compact(clusters))
			endpoints = append(endpoints, fmt.Sprintf(`"%d":{"epId":%[1]d,"profId":260,"inClusterList":%s,"outClusterList":[],`+
				`"clusters":{"haElectricalMeasurement":{"attributes":{"acPowerMultiplier":1,"acPowerDivisor":10}}}}`, j+1, list))
		}
		lines = append(lines, fmt.Sprintf(`{"id":%d,"type":"Router","ieeeAddr":%q,"nwkAddr":%[1]d,"manufName":%[3]q,"modelId":%q,`+
			`"interviewState":"SUCCESSFUL","endpoints":{%s}}`, i+2, address(i), n.maker, n.model, strings.Join(endpoints, ",")))
		if n.grouped {
			members = append(members, fmt.Sprintf(`{"deviceIeeeAddr":%q,"endpointID":1}`, address(i)))
		}
	}
	return strings.Join(append(lines, `{"id":99,"type":"Group","groupID":7,"meta":{},"members":[`+strings.Join(members, ",")+`]}`), "\n")
}

// configuration leaves the bridge as it ships, apart from the devices' own options.
func (m *mesh) configuration(brokerURL string) string {
	text := "version: 5\nmqtt: {server: " + strings.Replace(brokerURL, "tcp", "mqtt", 1) + "}\n" +
		"advanced: {log_output: [console]}\nserial: {port: stand-in}\ngroups: {'7': {friendly_name: Hall lamps}}\ndevices:\n"
	for i, n := range m.nodes {
		text += fmt.Sprintf("  %q: {friendly_name: %q, %s}\n", address(i), n.name, n.options)
	}
	return text
}
