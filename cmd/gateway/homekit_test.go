package main

import (
	"net"
	"regexp"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/daemon/daemontest"
	"readback/internal/transport/hapconn"
)

func TestHomeKitCommands(t *testing.T) {
	d := daemontest.Simulate(t, "homekit: {listen: \":0\"}\ndevices: [{id: lamp, kind: light, driver: {type: virtual}}]")
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	find := func(pattern, text string) string { return regexp.MustCompile(pattern).FindString(text) }
	address := find(`127\.0\.0\.1:\d+`, expectCLI(t, 0, "Accessories: 1. Pairings: 0.", "homekit", "status"))
	pin := find(`\d{3}-\d\d-\d{3}`, expectCLI(t, 0, "█", "homekit", "code"))
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if _, err := hapconn.NewConn(conn).Pair(t.Context(), hapconn.NewIdentity("phone"), hapconn.PIN(pin)); err != nil {
		t.Fatal(err)
	}
	expectCLI(t, 2, "paired already", "homekit", "code")
	expectCLI(t, 0, "is reset", "homekit", "reset")
	expectCLI(t, 0, "X-HM://", "homekit", "code", "--json")
	expectCLI(t, 2, "simulated", "homekit", "discover")

	t.Setenv("READBACK_TOKEN", find(`rb_\w+`, expectCLI(t, 0, "agent", "token", "create", "bot")))
	for _, line := range []string{"code", "reset", "pair 1A:2B:3C:4D:5E:6F", "unpair 1A:2B:3C:4D:5E:6F"} {
		expectCLI(t, 3, "only a person", strings.Fields("homekit "+line)...)
	}
}

func TestAnAccessorysNamesStayTextInTheConfig(t *testing.T) {
	var offers []catalog.OfferedDevice
	for _, name := range []string{"Lamp", "Lamp", "", "客厅灯", "null", "x\"\n    essential: true", "${HOME}\\", strings.Repeat("🚿", 200)} {
		offer := catalog.OfferedDevice{Name: name, Kind: devices.Valve}
		offer.Driver.Accessory, offer.Driver.AID, offer.Driver.Service = "1A:2B:3C:4D:5E:6F", len(offers)+1, 8
		offers = append(offers, offer)
	}
	cfg, err := config.Parse("gateway.yaml", []byte(accessoryConfig(offers)), config.Options{})
	if err != nil || len(cfg.House.Units) != len(offers) {
		t.Fatalf("%v\n%s", err, accessoryConfig(offers))
	}
	if units := cfg.House.Units; units[3].Device.Name != "客厅灯" || units[5].Device.Essential || !strings.Contains(units[6].Device.Name, "{HOME}") {
		t.Fatal(accessoryConfig(offers))
	}
}
