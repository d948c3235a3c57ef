package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"sync"

	"readback/devices"
	"readback/drivers/gpio"
	"readback/internal/catalog"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/transport/mqttconn"
	"readback/reconcile"
	"readback/safety"
)

// atOnce is how many devices are asked at a time.
const atOnce = 64

func (e *exam) house(ctx context.Context) []Finding {
	log := slog.New(slog.DiscardHandler)
	bus, brokerFinding := e.broker(log)
	var env *catalog.Env
	if bus != nil {
		defer bus.Close()
		env = &catalog.Env{Bus: bus, DataDir: e.Config.DataDir}
	}
	direct := &catalog.Env{DataDir: e.Config.DataDir}
	direct.UseKeys(e.Config.Keys)
	units := e.Config.House.Units
	findings := make([][]Finding, len(units))
	slots := make(chan struct{}, atOnce)
	var all sync.WaitGroup
	for i, u := range units {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			switch {
			case !catalog.IsDirect(u.Wiring):
				findings[i] = e.device(ctx, env, u)
			case e.isSimulated():
				findings[i] = e.device(ctx, nil, u)
			default:
				findings[i] = e.device(ctx, direct, u)
			}
		})
	}
	all.Wait()
	return slices.Concat([]Finding{brokerFinding}, slices.Concat(findings...), twins(units))
}

// twins finds entries that were copied without a change of topic. Each would move the other's device, past its limits.
func twins(units []reconcile.Unit) (findings []Finding) {
	first := map[string]string{}
	for _, u := range units {
		if u.Volatile || u.Device.Kind.ReadOnly() {
			continue
		}
		output := u.Wiring
		if kind := u.Device.Kind; kind == devices.Fan || kind == devices.Cover {
			output += string(kind) // these share a topic with their lamp
		}
		if other, taken := first[output]; taken {
			findings = append(findings, Finding{Warn, u.Device.ID, "it has the same driver section as " + other + ", so a write to one may move the other past its limits", "correct the topic or channel, or keep one entry and give it aliases"})
		} else {
			first[output] = u.Device.ID
		}
	}
	return findings
}

// broker returns a connection of the doctor's own, if one can be had.
func (e *exam) broker(log *slog.Logger) (*mqttconn.Conn, Finding) {
	m := e.Config.MQTT
	opts := mqttconn.Options{URL: m.URL, Username: m.Username, Password: m.Password, Name: "doctor", Log: log}
	opts.TLS, _ = m.TLS.Load() // the config's check has loaded it
	switch {
	case m.URL == "" && m.Listen == "":
		return nil, Finding{Note, "broker", "the embedded broker serves this machine only", "for devices on the network, set mqtt.listen with a username and a password, or mqtt.url"}
	case m.URL == "" && e.running == nil:
		return nil, Finding{Note, "broker", "the embedded broker runs only with the gateway", ""}
	case m.URL == "":
		local, _ := url.Parse(config.HTTP{Listen: m.Listen}.LocalURL()) // the config's check has parsed it
		opts.URL = "tcp://" + local.Host
	}
	conn := mqttconn.Dial(opts)
	if err := conn.AwaitFirstTry(patience); err != nil {
		conn.Close()
		return nil, Finding{Fail, "broker", fmt.Sprintf("%s: %v", opts.URL, err), "start the broker, or correct url, username and password under mqtt"}
	}
	return conn, Finding{OK, "broker", opts.URL + " takes the gateway's credentials", ""}
}

func (e *exam) device(ctx context.Context, env *catalog.Env, u reconcile.Unit) []Finding {
	learnt := catalog.Learnt{Traits: u.Device.Traits}
	if env != nil {
		learnt = env.Learn(ctx, u.Device, u.Wiring)
	}
	u.Device.Traits = learnt.Traits
	findings := []Finding{e.answerOrTrouble(ctx, env, u, learnt.Trouble)}
	if !u.Device.Kind.ReadOnly() {
		findings = append(findings, evidence(u, learnt))
		findings = append(findings, e.withGatewayDead(u, learnt)...)
	}
	if env != nil && findings[0].Level != Fail {
		ctx, cancel := context.WithTimeout(ctx, 2*patience)
		defer cancel()
		for _, advice := range append(learnt.Advice, env.Advise(ctx, u.Device, u.Wiring)...) {
			findings = append(findings, Finding{Warn, u.Device.ID, advice.Problem, advice.Fix})
		}
	}
	return findings
}

// answer reads a device: through the gateway if it runs, and otherwise directly.
func (e *exam) answer(ctx context.Context, env *catalog.Env, u reconcile.Unit) Finding {
	d := u.Device
	ctx, cancel := context.WithTimeout(ctx, patience+d.Traits.ReadTimeout)
	defer cancel()
	_, wired := catalog.GPIO(u.Wiring)
	var state devices.State
	var err error
	switch {
	case d.Kind == devices.Button:
		return Finding{Note, d.ID, "it is a button, which has nothing to ask", "to try it, run: gateway prove " + d.ID}
	case d.Traits.OneWay || d.Traits.Sleepy:
		return Finding{Note, d.ID, "it cannot be asked", ""}
	case e.running != nil:
		var status devices.Status
		status, err = client.Get[devices.Status](ctx, e.Gateway, "/v1/devices/"+d.ID+"?fresh=true")
		if refused := (*client.Error)(nil); errors.As(err, &refused) {
			return Finding{Warn, d.ID, "the running gateway does not show it", "have it take on the config: sudo systemctl reload readback, or send it SIGHUP"}
		}
		if state = status.State; err == nil && !status.Fresh {
			err = errors.New(status.Problem)
		}
	case wired || env == nil:
		return Finding{Note, d.ID, "it was not asked, as the gateway is not running", ""}
	default:
		state, err = read(ctx, env, u)
	}
	switch {
	case err == nil:
		return Finding{OK, d.ID, "it reads " + cmp.Or(state.String(), "nothing yet"), ""}
	case d.OftenUnpowered:
		return Finding{Note, d.ID, "it does not answer, and is often unpowered", ""}
	case wired:
		return Finding{Fail, d.ID, err.Error(), "check its pins and their wiring"}
	}
	return Finding{Fail, d.ID, "it does not answer: " + err.Error(), "check its power and its network, and compare its driver section with: gateway discover"}
}

func read(ctx context.Context, env *catalog.Env, u reconcile.Unit) (devices.State, error) {
	driver, err := env.Open(u.Device, u.Wiring)
	if err == nil {
		err = driver.Start(func(devices.Observation) {})
	}
	if err != nil {
		return nil, err
	}
	obs, err := driver.Read(ctx)
	if err == nil && !obs.Evidence.Verifies() {
		err = errors.New("its answer may come from a cache")
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("nothing came back in time")
	}
	return obs.State, errors.Join(err, driver.Close())
}

// evidence says what a verified write to the device would rest on.
func evidence(u reconcile.Unit, learnt catalog.Learnt) Finding {
	d := u.Device
	pins, wired := catalog.GPIO(u.Wiring)
	witnessed := func(by string) Finding { return Finding{OK, d.ID, "its writes are witnessed by " + by, ""} }
	switch {
	case u.Verify.Weight != nil && !d.Traits.OneWay:
		return witnessed(u.Verify.Weight.Device)
	case d.Traits.OneWay || len(d.Properties) == 0:
		return Finding{Warn, d.ID, "it gives no evidence, so every write to it ends unknown", cmp.Or(learnt.EvidenceFix, "give it an end switch, a counter or a state topic")}
	case u.Verify.Witness != nil:
		return witnessed(u.Verify.Witness.Device)
	case wired && pins.CounterPin != "":
		return witnessed("its counter")
	case wired && pins.ClosedPin != "" && d.Kind != devices.Motor:
		return witnessed("an end switch")
	case d.Traits.Pulsed || d.Kind == devices.Dispenser:
		return Finding{OK, d.ID, "its writes are verified by what its own sensor reports", ""}
	case d.Kind == devices.Thermostat:
		return Finding{OK, d.ID, "its target is verified by what it reports, which does not show that the room gets warm", ""}
	case d.Risk == devices.Irreversible:
		return Finding{Note, d.ID, "its writes are only reported" + aside(learnt.Evidence) + ", which a welded relay or a jam would pass", "name a flow meter, power meter or switch under verify.witness"}
	}
	return Finding{OK, d.ID, "its writes are verified by " + cmp.Or(learnt.Evidence, "what it reports"), ""}
}

func aside(detail string) string {
	if detail == "" {
		return ""
	}
	return " (" + detail + ")"
}

// withGatewayDead says whether a device that must be shut would be.
func (e *exam) withGatewayDead(u reconcile.Unit, learnt catalog.Learnt) []Finding {
	d, limited := u.Device, u.Limits.MaxOn.Limit() > 0
	if d.Off() == nil || d.Essential || u.Volatile || (!limited && !safety.Guarded(d, u.Limits)) {
		return nil
	}
	pins, wired := catalog.GPIO(u.Wiring)
	level, message, fix := Warn, "", ""
	const hookOnly = "with the gateway dead only the stop hook shuts it"
	switch {
	case wired && !pins.Invert && slices.ContainsFunc(pins.Uses(d.Kind), func(use gpio.Use) bool { return use.Role == gpio.Held }):
		level, message = Note, "it shuts when the Pi loses power, and by the stop hook when the gateway dies"
		if e.Config.GPIO.Heartbeat == nil {
			message, fix = message+", but not if the Pi hangs", "feed it through a watchdog relay on gpio.heartbeat"
		}
	case wired:
		message, fix = hookOnly+", and it may stay on if the Pi loses power", "put a normally closed valve or a mechanical timer in line with it"
	case learnt.TimerInDoubt:
		message, fix = hookOnly+", unless it obeys "+learnt.Timer+", which it does not confirm", "try it: gateway prove "+d.ID
	case d.Traits.Timer && limited:
		level, message = OK, "with the gateway dead its own timer shuts it"+aside(learnt.Timer)
	case d.Traits.Timer:
		message, fix = hookOnly+", unless it was started for a time", "give it a max_on, which the gateway hands to its timer"
	default:
		message, fix = hookOnly+", as it has no timer that the gateway can set", cmp.Or(learnt.TimerFix, "set an auto-off in the device itself, or use one with a timer")
	}
	return []Finding{{level, d.ID, message, fix}}
}
