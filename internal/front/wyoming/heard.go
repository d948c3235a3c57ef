package wyoming

import (
	"cmp"
	"net/netip"
	"slices"
	"sync"
	"time"

	"readback/internal/plaintext"
)

// maxHeard bounds the satellites, and the refused addresses, that are remembered. The oldest give way.
const maxHeard = 64

// Info is what an owner needs to fill in the config. It covers the time since the gateway started.
type Info struct {
	Address    string      `json:"address"`
	Satellites []Satellite `json:"satellites"`
	// Refused are the addresses that tried to connect and are not listed.
	Refused []string `json:"refused"`
}

// Satellite is something that has spoken. Either of its ids can be given a room.
type Satellite struct {
	DeviceID    string    `json:"device_id,omitempty"`
	SatelliteID string    `json:"satellite_id,omitempty"`
	Room        string    `json:"room,omitempty"`
	Heard       time.Time `json:"heard"`
}

// heard has its lists with the latest last.
type heard struct {
	mu         sync.Mutex
	satellites []Satellite
	refused    []string
	// warned keeps a scan of the network from filling the log.
	warned time.Time
}

func latest[T any](list []T, item T) []T {
	return append(slices.Delete(list, 0, max(len(list)+1-maxHeard, 0)), item)
}

func (s *Server) roomOf(device, satellite string) string {
	if section := s.hub.Config().Wyoming; section != nil {
		return cmp.Or(section.Rooms[satellite], section.Rooms[device])
	}
	return ""
}

// noteHeard returns the speaker's room, if it has one.
func (s *Server) noteHeard(from setting) (room string) {
	if from.Device == "" && from.Satellite == "" {
		return ""
	}
	const longestID = 255
	clean := func(id string) string { return plaintext.Shorten(plaintext.OneLine(id), longestID) }
	now, _ := s.hub.Engine.Now()
	this := Satellite{DeviceID: clean(from.Device), SatelliteID: clean(from.Satellite), Heard: now}
	room = s.roomOf(from.Device, from.Satellite)
	h := &s.heard
	h.mu.Lock()
	defer h.mu.Unlock()
	before := len(h.satellites)
	h.satellites = slices.DeleteFunc(h.satellites, func(old Satellite) bool { return old.DeviceID == this.DeviceID && old.SatelliteID == this.SatelliteID })
	if isNew := len(h.satellites) == before; isNew && room == "" && before < maxHeard {
		s.hub.Log.Info("a satellite without a room spoke; give it one under wyoming.rooms", "device_id", this.DeviceID, "satellite_id", this.SatelliteID)
	}
	h.satellites = latest(h.satellites, this)
	return room
}

func (s *Server) noteRefused(peer netip.Addr) {
	h, address := &s.heard, peer.String()
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(h.refused, address) {
		return
	}
	h.refused = latest(h.refused, address)
	if time.Since(h.warned) > time.Minute {
		h.warned = time.Now()
		s.hub.Log.Warn("a voice connection was refused, since its address is not under wyoming.from", "address", address)
	}
}

// Info tells who has spoken, and who was refused.
func (s *Server) Info() Info {
	h := &s.heard
	h.mu.Lock()
	defer h.mu.Unlock()
	info := Info{Address: s.listener.Addr().String(), Satellites: append([]Satellite{}, h.satellites...), Refused: append([]string{}, h.refused...)}
	for i, satellite := range info.Satellites {
		info.Satellites[i].Room = s.roomOf(satellite.DeviceID, satellite.SatelliteID)
	}
	return info
}
