package stophook_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	pins "periph.io/x/conn/v3/gpio"

	"readback/devices"
	"readback/drivers"
	"readback/internal/catalog"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/stophook"
	"readback/simulators"
)

const house = `
mqtt: {url: "tcp://127.0.0.1:1", username: readback, password: hunter2}
devices:
  - {id: zone, preset: irrigation_zone, supplied_by: pump, driver: {type: gpio, pin: GPIO17, active_low: true}}
  - {id: pump, preset: pump, driver: {type: tasmota, topic: pump}}
  - {id: ball, preset: irrigation_zone, driver: {type: gpio, forward_pin: 7, reverse_pin: 8, closed_pin: 9, open_pin: 10, travel: 8s}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  - {id: freezer, kind: switch, essential: true, driver: {type: gpio, pin: GPIO5}}
  - {id: porch, kind: light, driver: {type: gpio, pin: GPIO6}}
  - {id: hall, kind: light, driver: {type: tasmota, topic: hall}}
  - {id: lock, kind: lock, driver: {type: gpio, pin: GPIO4}}
  - {id: blind, kind: cover, driver: {type: tasmota, topic: blind, shutter: 1}}
  - {id: garage, preset: garage_door, driver: {type: gpio, pulse_pin: GPIO23, closed_pin: GPIO24, open_pin: GPIO25}}
  - {id: gate, preset: garage_door, driver: {type: tasmota, topic: gate, closed_switch: 1}}
  - {id: feeder, preset: feeder, driver: {type: gpio, pin: GPIO20, counter_pin: GPIO21}}
`

// crashed is a house in full swing whose gateway has been killed, with the plan as it comes back from disk.
func crashed(t *testing.T, test func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env)) {
	Run(t, house, func(t *testing.T, h *House) {
		for _, request := range []string{"zone open=true", "ball open=true", "porch on=true", "hall on=true"} {
			h.Write(request, devices.Verified)
		}
		cfg := h.Hub.Config()
		env := &catalog.Env{Bus: h.Options.Bus, DataDir: cfg.DataDir, Sim: h.Options.Sim}
		h.Must(stophook.NewPlan(cfg).Save(cfg.DataDir))
		h.Must(h.Kill())
		plan, err := stophook.Load("", t.TempDir(), cfg.DataDir)
		h.Must(err)
		test(t, h, plan, env)
	})
}

func outcomes(results []stophook.Result) string {
	var words []string
	for _, r := range results {
		words = append(words, r.Device+"="+string(r.Outcome))
	}
	return strings.Join(words, " ")
}

func lastChange(body *simulators.Body) time.Time {
	history := body.History()
	return history[len(history)-1].Time
}

func TestItStopsWhatShouldStopAndNothingElse(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
		// A real kill also leaves the feeder's motor driven, and the blind on its way.
		motor, err := env.Board().Output("GPIO20", pins.High, false)
		h.Must(errors.Join(err, motor.Close()))
		h.Body("blind").Apply(State("position=100"))
		h.Body("pump").SetDelay(300 * time.Millisecond)

		got := outcomes(plan.Stop(t.Context(), env))
		if want := "zone=verified pump=verified ball=verified porch=verified blind=verified garage=verified feeder=verified"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		h.Pass(time.Minute)
		for _, claim := range []string{
			"zone open=false", "pump on=false", "ball open=false", "porch on=false", "feeder dispensed=0", "blind position=1",
			"main open=true", "freezer on=true", "hall on=true", "lock locked=true",
		} {
			h.Truly(claim)
		}
		if h.Body("garage").Pulses()+h.Body("gate").Pulses() > 0 {
			t.Error("a door was pulsed")
		}
		if lastChange(h.Body("zone")).Before(lastChange(h.Body("pump"))) {
			t.Error("the zone shut against its running pump")
		}
	})
}

func TestADeadPumpHoldsUpItsZoneOnlyForTheGrace(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
		h.Body("pump").SetFault(simulators.Offline, true)
		h.Body("porch").SetFault(simulators.Stuck, true)
		began := time.Now()
		if got := outcomes(plan.Stop(t.Context(), env)); !strings.HasPrefix(got, "zone=verified pump=unknown ball=verified porch=failed") {
			t.Error(got)
		}
		if took := lastChange(h.Body("zone")).Sub(began); took != 2*time.Second || time.Since(began) > 20*time.Second {
			t.Errorf("the zone shut after %s, and the hook ended after %s", took, time.Since(began))
		}
	})
}

func TestADeviceThatComesBackLateIsStillStopped(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
		h.Bus.SetDown(true)
		time.AfterFunc(10*time.Second, func() { h.Bus.SetDown(false) })
		plan.Stop(t.Context(), env)
		h.Truly("pump on=false")
	})
}

func TestTheBrokerIsBlamedOnlyIfNoStopGotThrough(t *testing.T) {
	for name, c := range map[string]struct {
		downFrom, downUntil time.Duration
		want                string
	}{
		"connected late": {0, 3 * time.Second, "it did not answer"},
		"lost later":     {time.Second, time.Hour, "it did not answer"},
		"never there":    {0, time.Hour, "not sent"},
	} {
		t.Run(name, func(t *testing.T) {
			crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
				h.Body("pump").SetFault(simulators.Offline, true)
				h.Bus.SetDown(c.downFrom == 0)
				defer time.AfterFunc(c.downFrom, func() { h.Bus.SetDown(true) }).Stop()
				defer time.AfterFunc(c.downUntil, func() { h.Bus.SetDown(false) }).Stop()
				if pump := plan.Stop(t.Context(), env)[1]; pump.Outcome != devices.Unknown || !strings.HasPrefix(pump.Detail, c.want) {
					t.Errorf("got %+v, want %q", pump, c.want)
				}
			})
		})
	}
}

// lateBus refuses a first command at once, and the next only when its time is over.
type lateBus struct {
	drivers.Bus
	refused atomic.Bool
}

func (b *lateBus) Publish(ctx context.Context, topic string, payload []byte) error {
	if topic == "cmnd/pump/Power1" && b.refused.Swap(true) {
		<-ctx.Done()
	}
	return b.Bus.Publish(ctx, topic, payload)
}

func TestTheBrokerIsBlamedThoughTheLastTryRanOutOfTime(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
		h.Bus.SetDown(true)
		env.Bus = &lateBus{Bus: env.Bus}
		if pump := plan.Stop(t.Context(), env)[1]; pump.Detail != "not sent: the broker is not connected" {
			t.Errorf("got %+v", pump)
		}
	})
}

func TestAfterACleanExitLightsStayOn(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, env *catalog.Env) {
		plan.AfterCleanExit().Stop(t.Context(), env)
		h.Truly("porch on=true")
		h.Truly("zone open=false")
	})
}

func TestItYieldsToALivingDaemon(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		plan := stophook.Plan{DataDir: h.Hub.Config().DataDir}
		if _, err := plan.Run(t.Context(), slog.New(slog.DiscardHandler)); !errors.Is(err, stophook.ErrDaemonAlive) {
			t.Fatal(err)
		}
		h.Must(h.Kill())
		_, err := plan.Run(t.Context(), slog.New(slog.DiscardHandler))
		h.Must(err)
	})
}

func TestThePlanIsPrivateAndWrittenOnlyWhenItChanges(t *testing.T) {
	crashed(t, func(t *testing.T, h *House, plan stophook.Plan, _ *catalog.Env) {
		path := filepath.Join(plan.DataDir, stophook.FileName)
		before, err := os.Stat(path)
		h.Must(errors.Join(err, plan.Save(plan.DataDir)))
		if after, err := os.Stat(path); err != nil || !os.SameFile(before, after) || after.Mode().Perm() != 0o600 {
			t.Errorf("it is now %v, %v", after, err)
		}
		h.Must(os.WriteFile(path, []byte("{}"), 0o600))
		if _, err := stophook.Load(plan.DataDir); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Error(err)
		}
	})
}

func TestItTakesOverWhatAShutdownLeftOwed(t *testing.T) {
	Run(t, `devices:
  - {id: tap, kind: valve, driver: {type: tasmota, topic: tap, timer: false}, safety: {max_on: 10m}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}`, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		h.Body("tap").SetFault(simulators.Deaf, true)
		cfg, engine := h.Hub.Config(), h.Hub.Engine
		h.Must(h.Stop())
		h.Body("tap").Heal()
		plan := stophook.NewPlan(cfg, engine.Owed()...).AfterCleanExit()
		if got := outcomes(plan.Stop(t.Context(), &catalog.Env{Bus: h.Bus})); got != "tap=verified" {
			t.Error(got)
		}
		h.Truly("tap open=false")
		h.Truly("main open=true")
	})
}

func TestAnOldListSparesWhatIsEssentialNow(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		edited := h.Config(`devices: [{id: sump, kind: switch, essential: true, driver: {type: tasmota, topic: pump}}]`)
		old := stophook.NewPlan(h.Hub.Config())
		plan := old.SparingEssential(edited)
		if len(plan.Outputs) != len(old.Outputs)-1 || slices.ContainsFunc(plan.Outputs, func(o stophook.Output) bool { return o.Device.ID == "pump" }) {
			t.Errorf("%+v", plan.Outputs)
		}
	})
}

func TestALiveReportVerifiesTheStopOfAQuietValve(t *testing.T) {
	Run(t, `devices: [{id: tap, preset: irrigation_zone, driver: {type: mqtt, command_topic: t/set, state_topic: t/state}}]`, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		plan := stophook.NewPlan(h.Hub.Config())
		h.Must(h.Kill())
		if got := outcomes(plan.Stop(t.Context(), &catalog.Env{Bus: h.Bus})); got != "tap=verified" {
			t.Error(got)
		}
	})
}
