package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"strings"
	"sync"

	"readback/devices"
	"readback/drivers/esphome"
	"readback/internal/transport/espconn"
	"readback/internal/transport/redial"
	"readback/simulators"
	"readback/simulators/esphomesim"
)

type espHomeWiring struct {
	esphome.Config
	// secret is the key that Describe has taken out of Config.
	secret string
}

type espHomeEnv struct {
	once  sync.Once
	nodes *esphome.Nodes
}

// ESPHome returns an encoded section's settings, if it is one of the esphome driver. Its Key is a key's name.
func ESPHome(encoded string) (*esphome.Config, bool) {
	if !strings.HasPrefix(encoded, "esphome ") {
		return nil, false
	}
	wiring, err := Decode(encoded)
	if w, ok := wiring.(*espHomeWiring); ok && err == nil {
		return &w.Config, true
	}
	return nil, false
}

var keyNameForm = regexp.MustCompile("^" + keyPrefix + "[0-9a-f]{16}$")

// Describe also replaces the key with its name. A config may give that name for a key that another entry has.
func (w *espHomeWiring) Describe(d *devices.Device) error {
	if w.Key != "" && !keyNameForm.MatchString(w.Key) {
		key, err := espconn.ParseKey(w.Key)
		if err != nil {
			return err
		}
		w.Key, w.secret = KeyName(key), base64.StdEncoding.EncodeToString(key)
	}
	return w.Config.Describe(d)
}

func (w *espHomeWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	env.espHome.once.Do(func() {
		nodes := &esphome.Nodes{Dial: redial.TCP, Actuator: espHomeActuator, Key: func(name string) ([]byte, error) {
			key, err := env.key(name)
			if err != nil {
				return nil, err
			}
			return espconn.ParseKey(key)
		}}
		if env.Sim != nil {
			nodes.Dial, nodes.Key = env.Sim.ESPHome.Dial, func(name string) ([]byte, error) { return simulatedKey(name), nil }
		}
		env.espHome.nodes = nodes
	})
	return esphome.New(w.Config, d, env.espHome.nodes), nil
}

// simulatedKey stands in for the key of that name, which a simulation is not told.
func simulatedKey(name string) []byte {
	if name == "" {
		return nil
	}
	key := sha256.Sum256([]byte(name))
	return key[:]
}

func (w *espHomeWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	address, err := espconn.Address(w.Host)
	if err != nil {
		return nil, err
	}
	return env.ESPHome.Add(esphomesim.Settings{
		Address: address, Key: simulatedKey(w.Key), Name: w.Entity, Device: w.Device, Domain: w.Domain, Total: w.Total,
		Timer: body.Device.Off() != nil && (w.Timer == nil || *w.Timer), Optimistic: w.Echo, Speeds: w.Speeds,
	}, body), nil
}

func (w *espHomeWiring) actuator(d devices.Device) Actuator {
	return Actuator{Name: espHomeActuator(w.Config, d)}
}

// espHomeActuator takes a switch, a valve, a motor and a fan of one name for one thing, since each may be a relay.
// The driver refuses to start a risky one where the node shows that to be wrong.
func espHomeActuator(c esphome.Config, d devices.Device) string {
	domain := c.Domain
	switch {
	case domain != "":
	case d.Kind == devices.Light || d.Kind.Power() == "":
		domain = string(d.Kind)
	default:
		domain = string(espconn.Switch)
	}
	if domain == string(espconn.Climate) {
		domain = string(devices.Thermostat)
	}
	address, _ := espconn.Address(c.Host) // Describe has checked it
	return strings.Join([]string{"esphome", address, domain, espconn.Fold(c.Device) + "/" + espconn.Fold(c.Entity)}, " ")
}

func (w *espHomeWiring) learn(ctx context.Context, env *Env, d devices.Device) (Learnt, bool) {
	learnt, obs := tryOut(ctx, env, w, d)
	learnt.Evidence = "what its firmware believes, asked afresh"
	if learnt.Traits.Timer {
		learnt.Timer = "the number " + w.Entity + " readback timer"
	} else if w.Timer == nil {
		learnt.TimerFix = "add the number \"" + w.Entity + " readback timer\" to the node's YAML, as docs/esphome.md shows"
	}
	if d.Traits.Timer && learnt.Trouble == nil && !w.findsTimer(ctx, env, d) {
		learnt.Traits.Timer, learnt.Timer = false, ""
		learnt.TimerFix = "its driver section says timer: true, and the node has no number \"" + w.Entity + " readback timer\"; see docs/esphome.md"
	}
	switch {
	case w.Echo:
		learnt.EvidenceFix = "give the entity a state of its own in the node's YAML, such as a lambda on a sensor, and remove echo"
	case obs.Evidence == devices.Assumed:
		learnt.Traits.OneWay = true
		learnt.EvidenceFix = "its firmware says assumed_state; give it end switches there, or write echo: true in its driver section, so that writes do not wait"
	case d.Risk == devices.Irreversible:
		learnt.Evidence += "; if that is an optimistic template, write echo: true"
	}
	return learnt, true
}

// findsTimer asks as an entry would that does not insist on a timer.
func (w *espHomeWiring) findsTimer(ctx context.Context, env *Env, d devices.Device) bool {
	d.Traits.Timer = false
	learnt, _ := tryOut(ctx, env, w, d)
	return learnt.Traits.Timer
}
