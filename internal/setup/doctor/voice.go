package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"readback/internal/client"
	"readback/internal/front/wyoming"
)

// voice is also where an owner learns the ids of satellites, and the address that Home Assistant comes from.
func (e *exam) voice(ctx context.Context) (findings []Finding) {
	section := e.Config.Wyoming
	if section == nil {
		return nil
	}
	for _, network := range section.Networks {
		if !network.IsSingleIP() {
			findings = append(findings, Finding{Warn, "voice", "anything in " + network.String() + " may switch lights and ask about the house", "list only Home Assistant's address under wyoming.from"})
		}
	}
	if e.running == nil {
		return findings
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	info, err := client.Get[wyoming.Info](ctx, e.Gateway, "/v1/voice")
	if err != nil {
		return append(findings, Finding{Warn, "voice", err.Error(), "check wyoming.listen and restart the gateway; ask with the owner's token"})
	}
	findings = append(findings, Finding{OK, "voice", "it listens on " + info.Address, ""})
	for _, address := range info.Refused {
		findings = append(findings, Finding{Warn, "voice", address + " tried to connect, and was refused", "if that is Home Assistant, add it to wyoming.from and reload"})
	}
	for _, s := range info.Satellites {
		who := fmt.Sprintf("the satellite %q, last heard at %s,", cmp.Or(s.SatelliteID, s.DeviceID), s.Heard.Format(time.TimeOnly))
		if s.Room == "" {
			findings = append(findings, Finding{Note, "voice", who + " has no room; give it one under wyoming.rooms", ""})
		} else {
			findings = append(findings, Finding{OK, "voice", who + " is in " + s.Room, ""})
		}
	}
	return findings
}
