package config

import (
	"net/netip"
	"strings"
	"testing"
)

func TestVoiceNeedsItsAddresses(t *testing.T) {
	const devices = "\ndevices: [{id: lamp, kind: light, area: Hall, driver: {type: virtual}}]"
	for section, problem := range map[string]string{
		`{}`:                                  "from must list",
		`{listen: ":10700", from: []}`:        "from must list",
		`{from: [homeassistant.local]}`:       "is not an address",
		`{from: [10.0.0.0/33]}`:               "is not an address",
		`{from: [10.0.0.1], listen: "here"}`:  "listen",
		`{from: [10.0.0.1], rooms: {a: Den}}`: "no device is in the area",
	} {
		if _, err := Parse("gateway.yaml", []byte("wyoming: "+section+devices), Options{}); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: %v", section, err)
		}
	}
	cfg, err := Parse("gateway.yaml", []byte("wyoming: {from: [192.168.1.10, 10.1.0.0/16], rooms: {1234: hall}}"+devices), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{"192.168.1.10": true, "192.168.1.11": false, "10.1.2.3": true, "127.0.0.1": false} {
		if cfg.Wyoming.Allows(netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
