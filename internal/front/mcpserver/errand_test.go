package mcpserver_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/front/api"
	"readback/internal/front/mcpserver"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
	"readback/simulators"
)

func (g gateway) blames(s mcpserver.Structured, want ...string) {
	g.T.Helper()
	var got []string
	for _, p := range s.Problems {
		if p.Device != "" && !slices.Contains(got, p.Device) {
			got = append(got, p.Device)
		}
	}
	if !slices.Equal(got, want) {
		g.T.Errorf("it blames %v, want %v: %s", got, want, s.Text)
	}
}

func TestDiagnoseSeesWhatWentWrongLately(t *testing.T) {
	runIn(t, garden, func(_ *testing.T, g gateway) {
		g.Pass(time.Minute)
		g.says(g.call("diagnose", `{}`, "", false).Text, "Nothing wrong is on record", "oldest reading")
		g.Body("lock").SetFault(simulators.Stuck, true)
		g.Write("lock locked=false", devices.Failed)
		g.call("hold", `{"devices":["feeder"],"for":"48h","reason":"vet"}`, "", false)
		g.call("run_routine", byID("guarded"), devices.Denied, true)
		g.Clock.Jump(5*time.Hour + 58*time.Minute)
		g.Pass(5 * time.Minute)
		all := g.call("diagnose", `{}`, "", false)
		g.says(all.Text, "lock: locked=false by owner ended as failed", `because "vet"`, "routine guarded", "routine breakfast", "ended as denied", "!Nothing wrong")
		g.says(g.call("diagnose", `{"device":"lock"}`, "", false).Text, "ended as failed", "its last word", "!vet")
		g.says(g.as(tokens.Token{Name: "guest", Rights: devices.Rights{Areas: []string{"Garden"}}}).call("diagnose", `{}`, "", false).Text, "!lock", "!feeder")
		g.call("diagnose", `{"device":"attic"}`, "", true)
	})
}

func TestDiagnoseTellsOfRunsThatNeverBegan(t *testing.T) {
	runIn(t, garden, func(_ *testing.T, g gateway) {
		g.Pass(time.Minute)
		g.Must(g.Kill())
		g.Pass(7 * time.Hour)
		g.Up()
		g.server = api.New(g.Hub)
		mcpserver.Mount(g.server, g.Hub, "test")
		g.Pass(time.Minute)
		_, err := g.Hub.Agent.Ask(g.T.Context(), rigtest.Owner, agent.Ask{Text: "skip the next breakfast"})
		g.Must(err)
		g.says(g.call("diagnose", `{}`, "", false).Text, "did not run at Sat 2000-01-01 07:00:00", "a person skipped its run of Sun")
	})
}

// The write's deadline cuts the meter's last read short, which leaves the meter looking silent.
func TestDiagnoseBlamesAJammedValveAndNotItsMeter(t *testing.T) {
	const yaml = `devices:
  - {id: zone_lawn, preset: irrigation_zone, supplied_by: pump, driver: {type: gpio, pin: GPIO17}, verify: {witness: {device: flow, above: 1}, settle: 5s}}
  - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 1h}}
  - {id: flow, kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 450}}`
	runIn(t, yaml, func(_ *testing.T, g gateway) {
		g.Clock.Jump(5 * time.Hour)
		g.Pass(time.Minute)
		g.Body("zone_lawn").SetFault(simulators.Jammed, true)
		g.Write("zone_lawn open=true", devices.Failed)
		g.blames(g.call("diagnose", `{}`, "", false), "zone_lawn")
		g.blames(g.call("diagnose", `{"device":"flow"}`, "", false))
		g.Body("pump").SetFault(simulators.Offline, true)
		g.Pass(2 * time.Hour)
		g.says(g.call("diagnose", `{}`, "", false).Text, "pump: unavailable", "pump: its last reading is of")
	})
}

func TestSchedulingIsCheckedListedAndCancelled(t *testing.T) {
	runIn(t, garden, func(t *testing.T, g gateway) {
		g.says(g.call("get_time", `{}`, "", false).Text, "Sat 2000-01-01 01:00", "Europe/Berlin")
		g.says(g.call("set_later", `{"device":"drip","set":{"open":true},"at":"12:00"}`, devices.Denied, true).Text, "hours")
		g.call("set_later", `{"device":"lawn","set":{"open":true},"after":"1m","for":"2h"}`, devices.Denied, true)
		for _, bad := range []string{`"after":"-1m"`, `"at":"soon"`, `"at":"1999-12-31 10:00"`, `"at":"06:00","after":"1m"`, `"for":"1m"`, `"after":"900h"`} {
			g.call("set_later", `{"device":"lamp","set":{"on":true},`+bad+`}`, "", true)
		}
		start := g.call("set_later", `{"device":"drip","set":{"open":true},"at":"2000-01-01 06:00"}`, devices.Pending, false).Scheduled[0]
		if start.NeedsApproval == "" || start.At.Format(time.RFC3339) != "2000-01-01T06:00:00+01:00" {
			t.Errorf("%+v", start)
		}
		lamp := g.call("set_later", `{"device":"lamp","set":{"on":true},"after":"1m"}`, devices.Pending, false).Scheduled[0]
		g.Write("lawn open=true", devices.Verified)
		persons, _, err := g.Hub.Automation.Delay(rigtest.Owner, time.Minute, "close the lawn", []devices.Request{rigtest.Request("lawn open=false")})
		g.Must(err)
		g.says(g.call("list_scheduled", `{}`, "", false).Text, start.ID, lamp.ID, persons, "breakfast.1", "will need a person's approval")
		g.as(tokens.Token{Name: "other"}).call("cancel_scheduled", byID(lamp.ID), "", true)
		for _, id := range []string{persons, "breakfast.1", "nothing"} {
			g.call("cancel_scheduled", byID(id), "", true)
		}
		g.call("undo", `{}`, "", true) // the person's delay is not the agent's to take back, and a valve is never undone
		g.call("cancel_scheduled", byID(start.ID), "", false)
		g.Pass(2 * time.Minute)
		g.Truly("lawn open=false")
		g.says(g.call("list_scheduled", `{}`, "", false).Text, "!"+start.ID)
	})
}

func TestACancelledDelayNeverRuns(t *testing.T) {
	runIn(t, garden, func(_ *testing.T, g gateway) {
		const later = `{"device":"lamp","set":{"on":true},"at":"01:02"}`
		g.call("cancel_scheduled", byID(g.call("set_later", later, devices.Pending, false).Scheduled[0].ID), "", false)
		g.call("set_later", `{"device":"lamp","set":{"on":true},"at":"01:04"}`, devices.Pending, false)
		g.Pass(3 * time.Minute)
		g.Truly("lamp on=false")
		g.Pass(2 * time.Minute)
		g.Truly("lamp on=true")
	})
}

func TestAnAgentPlacesAHoldAndLiftsNone(t *testing.T) {
	runIn(t, garden, func(t *testing.T, g gateway) {
		for _, bad := range []string{`{}`, `{"area":"all"}`, `{"area":"Attic"}`, `{"devices":["flow"]}`, `{"kind":"valve","until":"1999-01-01"}`, `{"kind":"toaster"}`} {
			g.call("hold", bad, "", true)
		}
		g.Write("beds open=true", devices.Verified)
		placed := g.call("hold", `{"area":"Garden","until":"2000-01-07","reason":"new seed"}`, "", false)
		g.says(placed.Text, "lawn, beds", "Fri 2000-01-07 00:00:00", "beds was last seen running")
		g.Denied("lawn open=true", "hold")
		g.call("undo", `{}`, "", true)
		g.Denied("lawn open=true", "hold")
		g.call("set_later", `{"device":"lawn","set":{"open":true},"after":"1h"}`, devices.Denied, true)
		if listed := g.call("list_scheduled", `{}`, "", false).Holds; len(listed) != 1 || listed[0].ID != placed.Holds[0].ID {
			t.Errorf("%+v", listed)
		}
	})
}

func TestHistoryIsByDeviceAndPeriodAndStatesItsCuts(t *testing.T) {
	runIn(t, garden, func(t *testing.T, g gateway) {
		flip := func(id string, value bool, pause time.Duration) {
			g.Body(id).Press(devices.State{"value": devices.Bool(value)})
			g.Pass(pause)
		}
		g.Pass(10 * time.Minute)
		flip("garage", true, 3*time.Minute)
		flip("garage", false, time.Minute)
		g.Write("lamp on=true", devices.Verified)
		for i := range 1060 {
			flip("motion", i%2 == 0, 100*time.Millisecond)
		}
		g.says(g.call("read_files", `{"path":"history","search":"garage"}`, "", false).Text, "events.txt is cut", "get_history")
		h := g.call("get_history", `{"device":"garage","from":"01:05"}`, "", false).History
		if !h.Complete || h.Was != agent.Yes || h.Times != 1 || h.Total.Std() != 3*time.Minute || len(h.Changes) != 2 {
			t.Errorf("%+v", h)
		}
		if h := g.call("get_history", `{"device":"garage","from":"01:02","to":"01:08"}`, "", false).History; h.Was != agent.No {
			t.Errorf("%+v", h)
		}
		before := g.call("get_history", `{"device":"garage","from":"1999-12-31","to":"1999-12-31"}`, "", false)
		if g.says(before.Text, "INCOMPLETE"); before.History.Was != agent.Unknown || before.History.Complete {
			t.Errorf("%+v", before.History)
		}
		busy := g.call("get_history", `{"device":"motion","last":"5m"}`, "", false)
		if g.says(busy.Text, "CUT: 1040 earlier"); !busy.Cut {
			t.Errorf("%+v", busy.History)
		}
		g.says(g.call("get_history", `{"device":"lamp"}`, "", false).Text, "on=true, asked by owner")
		for _, bad := range []string{`"from":"2001-01-01"`, `"last":"x"`, `"last":"1h","from":"01:00"`, `"to":"x"`} {
			g.call("get_history", `{"device":"lamp",`+bad+`}`, "", true)
		}
		g.as(tokens.Token{Name: "guest", Rights: devices.Rights{Areas: []string{"Garden"}}}).call("get_history", `{"device":"garage"}`, "", true)
	})
}

func TestHistoryGivesASensorsExtremes(t *testing.T) {
	const yaml = `devices: [{id: air, kind: sensor, class: temperature, driver: {type: tasmota, topic: air, sensor: AM2301.Temperature}}]`
	runIn(t, yaml, func(t *testing.T, g gateway) {
		for _, degrees := range []float64{-20, 9, 2, 5, 30} {
			g.Body("air").Press(devices.State{"value": devices.Number(degrees)})
			g.Pass(10 * time.Minute)
		}
		h := g.call("get_history", `{"device":"air","from":"2000-01-01T00:15:00Z","to":"2000-01-01T00:35:00Z"}`, "", false).History
		if h.Start.String() != "value=9" || *h.Least != 2 || *h.Most != 9 {
			t.Errorf("%+v", h)
		}
	})
}

func TestAGroupSaysWhatItLeftOut(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		if all := g.call("set_valve", `{"area":"all","open":false}`, devices.Verified, false); !slices.Equal(all.LeftOut, []string{"mains"}) {
			t.Errorf("%+v", all)
		}
	})
}

func TestTheCompactFormIsShortAndKeepsTheVerdict(t *testing.T) {
	run(t, func(t *testing.T, g gateway) {
		_, full := g.exchange("/mcp", "set_light", `{"device":"lamp","on":true}`)
		_, asked := g.exchange("/mcp", "set_light", `{"device":"lamp","on":true,"compact":true}`)
		g.Body("lamp").SetFault(simulators.Stuck, true)
		failed, always := g.exchange("/mcp?compact=true", "set_light", `{"device":"lamp","on":false}`)
		g.says(string(always), `"outcome":"failed"`, "!attempts")
		if t.Logf("%d bytes in full, %d compact", len(full), len(asked)); 3*len(asked) > len(full) || !failed.IsError {
			t.Errorf("%s\n%s", full, asked)
		}
	})
}

// Each tool is called with nonsense too, since an error must also satisfy the schema.
func TestAToolThatSaysItOnlyReadsIsAllThatAReaderGets(t *testing.T) {
	runIn(t, garden, func(t *testing.T, g gateway) {
		reader, _ := g.Hub.Agent.Tools(devices.Caller{Name: "reader", Rights: devices.Rights{ReadOnly: true}})
		all, _ := g.Hub.Agent.Tools(rigtest.Assistant)
		var reading []string
		for _, tool := range all {
			offered := slices.ContainsFunc(reader, func(other agent.Tool) bool { return other.Name == tool.Name })
			if offered != tool.ReadOnly {
				t.Errorf("%s: offered to a reader %v, read-only %v", tool.Name, offered, tool.ReadOnly)
			}
			if tool.ReadOnly {
				reading = append(reading, tool.Name)
			}
			g.exchange("/mcp", tool.Name, `{}`)
			g.exchange("/mcp", tool.Name, `{"nonsense":1,"compact":true}`)
		}
		if got := strings.Join(reading, " "); got != "list_devices read_device get_write diagnose get_history list_scheduled read_files verify get_time" {
			t.Error(got)
		}
	})
}
