package reconcile_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
)

func TestAnApprovalWorksOnceSurvivesARestartAndChecksAgain(t *testing.T) {
	Run(t, valve("max_on: 1m, rate: 1/1h"), func(t *testing.T, h *House) {
		first := h.WriteAs(Assistant, "valve open=true for=30s", devices.AwaitingApproval)
		second := h.WriteAs(Assistant, "valve open=true", devices.AwaitingApproval)
		h.Crash()
		if alerts := h.Hub.Engine.Alerts(Owner); len(alerts) != 2 || len(alerts[0].Facts.Moves) != 1 {
			t.Errorf("after a restart, the cards are %+v", alerts)
		}
		for _, role := range []devices.Role{devices.Agent, devices.Remote, devices.Routine, ""} {
			if _, err := h.Hub.Engine.Approve(t.Context(), devices.Caller{Name: "x", Role: role}, first.ID, true); !errors.Is(err, devices.ErrForbidden) {
				t.Errorf("%q approved: %v", role, err)
			}
		}
		h.Truly("valve open=false")
		if r, err := h.Hub.Engine.Approve(t.Context(), Owner, first.ID, true); err != nil || r.Outcome != devices.Verified || r.ApprovedBy != "owner" {
			t.Fatalf("%+v, %v", r, err)
		}
		if _, err := h.Hub.Engine.Approve(t.Context(), Owner, first.ID, true); !errors.Is(err, devices.ErrNotFound) {
			t.Errorf("it worked twice: %v", err)
		}
		if r, _ := h.Hub.Engine.Approve(t.Context(), Owner, second.ID, true); r.Rule != "rate" {
			t.Errorf("the limits were not checked again: %+v", r)
		}
		h.Pass(30 * time.Second)
		h.Truly("valve open=false")
		h.Alerts()
	})
}

func TestAWaitEnds(t *testing.T) {
	for name, end := range map[string]func(h *House){
		"by time":     func(h *House) { h.Pass(10 * time.Minute) },
		"by reboot":   func(h *House) { h.Must(h.Kill()); h.Clock.Reboot(); h.Up() },
		"by a stop":   func(h *House) { h.WriteAs(Assistant, "valve open=false", devices.Verified) },
		"by revoking": func(h *House) { h.Must(h.Hub.Tokens.Revoke(h.T.Context(), Owner, "bot")) },
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, valve("max_on: 1m"), func(t *testing.T, h *House) {
				_, secret, err := h.Hub.Tokens.Create(t.Context(), Owner, tokens.Token{Name: "bot"})
				h.Must(err)
				bot, _ := h.Hub.Tokens.Authenticate(secret)
				waiting := h.WriteAs(bot, "valve open=true", devices.AwaitingApproval)
				end(h)
				_, _ = h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true)
				if r, _ := h.Hub.Engine.Wait(t.Context(), Owner, waiting.ID); r.Sent || h.Body("valve").Starts() > 0 {
					t.Errorf("%+v", r)
				}
				h.Alerts()
			})
		})
	}
}

func TestWhoWaits(t *testing.T) {
	const house = `
devices:
  - {id: lamp, kind: light, driver: {type: virtual}}
  - {id: zone, preset: irrigation_zone, driver: {type: virtual}}
  - {id: always, preset: irrigation_zone, driver: {type: virtual}, safety: {approve: always}}
  - {id: never, preset: irrigation_zone, driver: {type: virtual}, safety: {approve: never}}
  - {id: main, preset: main_shutoff, driver: {type: virtual, state: {open: true}}}
`
	requests := []string{"lamp on=true", "zone open=true", "always open=true", "never open=true", "always open=false", "main open=false", "zone open=true for=2h"}
	harmless := devices.Rights{Risk: devices.Reversible, Also: []string{"never"}}
	asking := harmless
	asking.AskBeyond = true
	for want, c := range map[string]devices.Caller{
		"v v a v v v d person":     {Role: devices.Person},
		"v v a v v v d routine":    {Role: devices.Routine},
		"v a a v v a d agent":      {Role: devices.Agent},
		"v v a v v v d unattended": {Role: devices.Agent, Mode: devices.ModeUnattended},
		"a a a a v a d ask":        {Role: devices.Person, Mode: devices.ModeAsk},
		"p p p p p p d plan":       {Role: devices.Person, Mode: devices.ModePlan},
		"v d d v v d d harmless":   {Role: devices.Remote, Rights: harmless},
		"v a a v v a d asking":     {Role: devices.Person, Rights: asking},
		"d d d d d d d reader":     {Role: devices.Person, Rights: devices.Rights{ReadOnly: true}},
	} {
		Run(t, house, func(t *testing.T, h *House) {
			got := ""
			for _, request := range requests {
				r, err := h.Hub.Engine.Write(t.Context(), c, Request(request))
				h.Must(err)
				got += string(r.Outcome[0]) + " "
			}
			if !strings.HasPrefix(want, got) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestWorkThatWasStoppedNeedsANewRequest(t *testing.T) {
	for name, c := range map[string]struct {
		between func(h *House, routine devices.Caller)
		want    devices.Outcome
	}{
		"its own stop": {func(h *House, routine devices.Caller) { h.WriteAs(routine, "valve open=false", devices.Verified) }, devices.Verified},
		"its own time": {func(h *House, _ devices.Caller) { h.Pass(time.Minute) }, devices.Verified},
		"a hand":       {func(h *House, _ devices.Caller) { h.Body("valve").Press(State("open=false")); h.Pass(time.Second) }, devices.Denied},
		"a person":     {func(h *House, _ devices.Caller) { h.Write("valve open=false", devices.Verified) }, devices.Denied},
		"a restart":    {func(h *House, _ devices.Caller) { h.Crash() }, devices.Denied},
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, valve("max_on: 5m"), func(t *testing.T, h *House) {
				routine := devices.Caller{Name: "water", Role: devices.Routine, Began: h.Hub.Engine.Mark()}
				h.WriteAs(routine, "valve open=true for=30s", devices.Verified)
				c.between(h, routine)
				h.WriteAs(routine, "valve open=true", c.want)
			})
		})
	}
}

func TestWhatATokenMayNotSeeIsAbsent(t *testing.T) {
	Run(t, garden, func(t *testing.T, h *House) {
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Devices: []string{"pump"}}}
		secret := h.Write("blinds position=10", devices.Verified)
		h.Body("leak").Press(State("value=true"))
		h.Pass(time.Second)
		h.Body("leak").Press(State("value=false"))
		h.Pass(time.Second)
		seen := fmt.Sprint(h.Hub.Engine.Devices(guest), h.Hub.Engine.Trips(guest), h.Hub.Engine.Alerts(guest))
		h.Must(h.Hub.Engine.Reset(Owner, "wet"))
		seen += h.WriteAs(guest, "pump on=true", devices.Denied).Reason
		history, _ := h.Hub.Events(t.Context(), guest, "", 100)
		seen += fmt.Sprint(history)
		for _, id := range []string{"lawn", "blinds", "leak", "main"} {
			if strings.Contains(seen, id) {
				t.Errorf("%s shows in %s", id, seen)
			}
		}
		_, hidden := h.Hub.Engine.Write(t.Context(), guest, Request("lawn open=false"))
		_, story := h.Hub.Engine.Explain(t.Context(), guest, secret.ID)
		if !errors.Is(hidden, devices.ErrNotFound) || !errors.Is(story, devices.ErrNotFound) {
			t.Errorf("%v; %v", hidden, story)
		}
	})
}
