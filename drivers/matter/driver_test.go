package matter_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/mattersim"
)

const (
	tap  = `{id: tap, kind: valve, properties: [position], safety: {max_on: 10m}, driver: {type: matter, node: 1}}`
	lamp = `{id: lamp, kind: light, driver: {type: matter, node: 2}}`
	door = `{id: door, kind: lock, driver: {type: matter, node: 3}}`
)

func house(entries ...string) string {
	return server + "devices: [" + strings.Join(entries, ",\n") + "]"
}

func says(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not say %q", text, want)
	}
}

func status(h *House, id string) devices.Status {
	h.T.Helper()
	s, err := h.Hub.Engine.Read(h.T.Context(), Owner, id)
	h.Must(err)
	return s
}

func TestTheCacheVerifiesNothingAndASilentNodeDelaysNoOther(t *testing.T) {
	Run(t, house(tap, lamp, door), func(t *testing.T, h *House) {
		h.Body("door").SetFault(simulators.Mute, true)
		if r := h.Write("door locked=false", devices.Unknown); r.Sent {
			t.Error("an unlocking went to a lock that does not answer")
		}
		h.Body("tap").SetFault(simulators.Mute, true)
		h.Write("tap open=false", devices.Unknown)
		began := time.Now()
		if h.Write("lamp on=true", devices.Verified); time.Since(began) > 0 {
			t.Error("another node had to wait")
		}
	})
}

func TestAStopPassesAnUnansweredCommandAndAStartDoesNot(t *testing.T) {
	quick := strings.Replace(tap, "safety:", "verify: {timeout: 1s}, safety:", 1)
	Run(t, house(quick, strings.Replace(lamp, "node: 2", "node: 1, endpoint: 2", 1)), func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		h.Body("lamp").SetFault(simulators.Mute, true)
		go func() { _, _ = h.Hub.Engine.Write(context.Background(), Owner, Request("lamp on=true")) }()
		h.Pass(2 * time.Second)
		h.Write("tap open=false", devices.Verified)
		says(t, h.Write("tap open=true", devices.Unknown).Reason, "has not answered an earlier command")
		if h.Pass(time.Minute); h.Body("tap").Starts() != 1 {
			t.Error("the start was sent later")
		}
	})
}

func TestALostTimerIsSetAgainAtTheSameLevel(t *testing.T) {
	Run(t, house(tap), func(_ *testing.T, h *House) {
		h.Write("tap position=40 for=5m", devices.Verified)
		h.Pass(time.Minute)
		h.Body("tap").SetFault(simulators.Reboot, true)
		h.Pass(time.Minute)
		h.Alerts()
		h.Must(h.Kill())
		h.Pass(3*time.Minute - time.Second)
		h.Truly("tap position=40")
		h.Pass(3 * time.Second)
		h.Truly("tap open=false")
	})
}

func TestALostServerIsNamedAndNothingIsSentAgain(t *testing.T) {
	leak := `{id: leak, kind: sensor, class: leak, driver: {type: matter, node: 4, sleepy: true}}`
	Run(t, house(lamp, leak), func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		if h.Pass(time.Second); status(h, "leak").Evidence != devices.Reported {
			t.Error("a live report is no evidence")
		}
		h.House.Env.Matter.SetDown(true)
		h.Pass(time.Second)
		says(t, h.Write("lamp on=true", devices.Unknown).Reason, "no connection to the Matter server")
		h.Body("leak").Press(State("value=false"))
		h.House.Env.Matter.SetDown(false)
		h.Pass(time.Minute)
		h.Truly("lamp on=false")
		if s := status(h, "leak"); s.Evidence != devices.Assumed || s.State.String() != "value=false" {
			t.Errorf("the server's cache shows as %s, %s", s.State, s.Evidence)
		}
		h.Write("lamp on=true", devices.Verified)
	})
}

// behindBridge runs one entry whose device is node 2, behind a bridge.
func behindBridge(t *testing.T, entry string, optimistic bool, test func(h *House, body *simulators.Body)) {
	RunStopped(t, house(), func(_ *testing.T, h *House) {
		h.Options.Config = h.Config(house(entry))
		body := simulators.NewBody(h.Options.Config.House.Units[0].Device, nil)
		defer body.Close()
		defer h.House.Env.Matter.Add(mattersim.Settings{Node: 2, Bridged: true, Optimistic: optimistic}, body)()
		h.Up()
		test(h, body)
	})
}

func TestABridgesMemoryOfACommandVerifiesNothing(t *testing.T) {
	behindBridge(t, lamp, true, func(h *House, body *simulators.Body) {
		body.SetFault(simulators.Stuck, true)
		says(t, h.Write("lamp on=true", devices.Unknown).Reason, "behind a bridge")
		if body.Truth()[devices.On].Bool() {
			t.Error("the lamp was not stuck")
		}
	})
}

func TestAStopGoesThroughABridgeThatIsNotTrusted(t *testing.T) {
	behindBridge(t, strings.Replace(tap, "node: 1", "node: 2", 1), false, func(h *House, body *simulators.Body) {
		body.Press(State("open=true"))
		if h.Write("tap open=false", devices.Unknown); body.Truth()[devices.Open].Bool() {
			t.Error("it is still open")
		}
	})
}

func TestOnlyALiveReportCountsOfASensorBehindABridge(t *testing.T) {
	const leak = `{id: leak, kind: sensor, class: leak, driver: {type: matter, node: 2}}`
	behindBridge(t, leak, false, func(h *House, _ *simulators.Body) {
		says(t, status(h, "leak").Problem, "write sleepy: true")
	})
	behindBridge(t, strings.Replace(leak, "node: 2", "node: 2, sleepy: true", 1), false, func(h *House, body *simulators.Body) {
		before := status(h, "leak").Evidence
		body.Press(State("value=true"))
		if h.Pass(time.Second); before != devices.Assumed || status(h, "leak").Evidence != devices.Reported {
			t.Errorf("it went from %s to %+v", before, status(h, "leak"))
		}
	})
}

func TestATrustedBridgeGivesNoEvidenceOfADeviceThatItHasLost(t *testing.T) {
	behindBridge(t, strings.Replace(lamp, "node: 2", "node: 2, trust_bridge: true", 1), false, func(h *House, body *simulators.Body) {
		h.Write("lamp on=true", devices.Verified)
		body.SetFault(simulators.Offline, true)
		says(t, h.Write("lamp on=true", devices.Unknown).Reason, "its bridge is not in touch")
	})
}

func TestEachCauseIsNamed(t *testing.T) {
	Run(t, house(lamp, door), func(t *testing.T, h *House) {
		h.Body("door").SetFault(simulators.Jammed, true)
		says(t, h.Write("door locked=false", devices.Unknown).Say, "says that it is jammed")
		h.Body("lamp").SetFault(simulators.Offline, true)
		says(t, h.Write("lamp on=true", devices.Unknown).Reason, "cannot reach the node")
		for section, cause := range map[string]string{"node: 9": "has no node 9", "node: 3, endpoint: 2": "has no endpoint 2", "node: 3": "is no switch"} {
			h.Must(h.Hub.Reload(h.Config(house(`{id: x, kind: switch, driver: {type: matter, ` + section + `}}`))))
			says(t, status(h, "x").Problem, cause)
		}
	})
}

func TestABadConfigIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"devices: [" + lamp + "]":                                     "needs a server",
		"matter: {url: \"http://a\"}\ndevices: []":                    "must be like",
		"matter: {url: \"ws://me:topsecret@a\"}\ndevices: []":         "takes no user",
		house(strings.Replace(lamp, "node: 2", "endpoint: 1", 1)):     "node must be",
		house(strings.Replace(lamp, "node: 2", "node: 900001", 1)):    "test node",
		house(strings.Replace(lamp, "node: 2", "node: 2, url: a", 1)): "url",
	} {
		if _, err := config.Parse("", []byte(text), config.Options{}); err == nil || strings.Contains(err.Error(), "topsecret") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
