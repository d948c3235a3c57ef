package config

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"readback/reconcile"
)

// Wyoming configures the conversation agent for Home Assistant.
type Wyoming struct {
	Listen string `json:"listen"`
	// From lists the addresses and networks that may connect. The protocol has no other guard.
	From []string `json:"from"`
	// Rooms gives the area of a satellite, by its satellite_id or device_id.
	Rooms map[string]string `json:"rooms"`
	// Interfaces are the networks on which it is announced. Empty means all.
	Interfaces []string `json:"interfaces"`

	// Networks is From, checked.
	Networks []netip.Prefix `json:"-"`
}

// Allows reports whether a peer may connect.
func (w Wyoming) Allows(peer netip.Addr) bool {
	return slices.ContainsFunc(w.Networks, func(network netip.Prefix) bool { return network.Contains(peer) })
}

func (c *checker) wyoming() {
	w := c.cfg.Wyoming
	if w == nil {
		return
	}
	w.Listen = cmp.Or(w.Listen, ":10700")
	c.listenAddress(c.at("wyoming", "listen"), w.Listen)
	if len(w.From) == 0 {
		c.Errorf(c.at("wyoming", "from"), "the protocol has no password, so from must list who may connect, like from: [192.168.1.10]")
	}
	for _, text := range w.From {
		network, err := parseNetwork(text)
		if err != nil {
			c.Errorf(c.at("wyoming", "from"), "%.60q is not an address like 192.168.1.10, or a network like 192.168.1.0/24", text)
		}
		w.Networks = append(w.Networks, network)
	}
	if slices.Contains(w.Interfaces, "") {
		c.Errorf(c.at("wyoming", "interfaces"), "an interface needs a name, like eth0")
	}
	c.wyomingRooms(w)
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap()
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}

func (c *checker) wyomingRooms(w *Wyoming) {
	for _, id := range slices.Sorted(maps.Keys(w.Rooms)) {
		room := w.Rooms[id]
		known := slices.ContainsFunc(c.cfg.House.Units, func(u reconcile.Unit) bool { return strings.EqualFold(u.Device.Area, room) })
		switch at := c.at("wyoming", "rooms", id); {
		case id == "" || room == "":
			c.Errorf(at, "write each entry as a satellite's id and its area, like assist_satellite.kitchen: Kitchen")
		case !known:
			c.Errorf(at, "no device is in the area %.70q", room)
		}
	}
}
