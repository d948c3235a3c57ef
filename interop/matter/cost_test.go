//go:build slow

package matter

import (
	"fmt"
	"strings"
	"testing"

	"readback/devices"
	"readback/interop/peer"
)

func TestCost(t *testing.T) {
	withBench(t, func(f *fabric, h *peer.House) {
		client := f.dial()
		bare := func(endpoint, cluster, attribute int, commands, states map[bool]string) func(bool) {
			return func(on bool) {
				client.call("device_command", fmt.Sprintf(`{"node_id": 1, "endpoint_id": %d, "cluster_id": %d, "command_name": %q, "payload": {}}`, endpoint, cluster, commands[on]))
				read := fmt.Sprintf(`{"node_id": 1, "attribute_path": "%d/%d/%d"}`, endpoint, cluster, attribute)
				if answer := client.call("read_attribute", read); !strings.Contains(strings.ReplaceAll(answer, " ", ""), `":`+states[on]) {
					t.Fatal(answer)
				}
			}
		}
		h.CompareCost(t, "plug", devices.On, bare(1, 6, 0, map[bool]string{true: "On", false: "Off"}, map[bool]string{true: "true", false: "false"}))
		h.CompareCost(t, "tap", devices.Open, bare(3, 129, 4, map[bool]string{true: "Open", false: "Close"}, map[bool]string{true: "1", false: "0"}))
	})
}
