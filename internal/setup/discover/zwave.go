package discover

import (
	"regexp"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers/mqtt"
)

var (
	// zwaveID ends the unique id of each of Z-Wave JS UI's entities: node, command class, endpoint and property.
	zwaveID = regexp.MustCompile(`_0x[0-9a-f]+_(\d+)-(\d+)-(\d+)-(current\w+)$`)
	// zwaveRole is what it adds to a node's name.
	zwaveRole = regexp.MustCompile(`_(switch|dimmer|rgb_dimmer|lock|position|barrier_state)$`)
)

func (e entity) onZWave() bool {
	return strings.HasPrefix(e.text("unique_id"), "zwavejs2mqtt_") || zwaveID.MatchString(e.text("unique_id"))
}

// zwave has a node read by pollValue, since its state topics repeat commands.
func (m *importer) zwave() {
	if !m.onZWave() || m.device.Kind == devices.Sensor {
		return
	}
	id := zwaveID.FindStringSubmatch(m.text("unique_id"))
	for _, will := range m.cfg.DependsOn {
		client, isStatus := strings.CutSuffix(will.StateTopic, "/status")
		if id != nil && isStatus && strings.Contains(client, "/_CLIENTS/") {
			node, _ := strconv.Atoi(id[1]) // the pattern has only digits, and the config's check refuses 0
			class, _ := strconv.Atoi(id[2])
			endpoint, _ := strconv.Atoi(id[3])
			m.cfg.ZWave = &mqtt.ZWave{API: client + "/api", Node: node, CommandClass: class, Endpoint: endpoint, Property: id[4]}
			m.cfg.Echo, m.cfg.Motion = false, nil
			return
		}
	}
	m.cfg.Echo = true
	m.device.Note = "Z-Wave JS UI repeats commands as states, and does not say where it takes calls. Replace echo with zwave to have it verified."
}
