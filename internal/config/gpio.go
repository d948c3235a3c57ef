package config

import (
	"cmp"
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/drivers/gpio"
	"readback/internal/catalog"
	"readback/internal/config/yamlfile"
)

// GPIO has the pins that belong to the gateway as a whole.
type GPIO struct {
	Heartbeat     *HeartbeatPin `json:"heartbeat"`
	EmergencyStop *StopButton   `json:"emergency_stop"`
}

// HeartbeatPin changes its level Every so often while the write path is alive, to feed a watchdog relay.
type HeartbeatPin struct {
	Pin   gpio.Pin         `json:"pin"`
	Every devices.Duration `json:"every"`
}

// StopButton is a contact between its pin and ground that latches the emergency stop.
type StopButton struct {
	Pin gpio.Pin `json:"pin"`
	// NormallyClosed buttons open when pressed, so that a cut wire stops the house too.
	NormallyClosed bool `json:"normally_closed"`
}

// PinUse is one pin and what has it.
type PinUse struct {
	gpio.Use
	// Device is zero for a pin of the gateway's own.
	Device devices.Device
}

// Owner names what has the pin.
func (u PinUse) Owner() string { return cmp.Or(u.Device.ID, "gpio."+u.Key) }

// Pins lists every pin that the config uses.
func (c *Config) Pins() []PinUse {
	var uses []PinUse
	for _, u := range c.House.Units {
		if wiring, ok := catalog.GPIO(u.Wiring); ok {
			for _, use := range wiring.Uses(u.Device.Kind) {
				uses = append(uses, PinUse{use, u.Device})
			}
		}
	}
	if beat := c.GPIO.Heartbeat; beat != nil {
		uses = append(uses, PinUse{Use: gpio.Use{Key: "heartbeat", Pin: beat.Pin, Role: gpio.Momentary}})
	}
	if button := c.GPIO.EmergencyStop; button != nil {
		uses = append(uses, PinUse{Use: gpio.Use{Key: "emergency_stop", Pin: button.Pin, Role: gpio.Sensed, ActiveLow: !button.NormallyClosed}})
	}
	return uses
}

func (c *checker) gpio() {
	if beat := c.cfg.GPIO.Heartbeat; beat != nil {
		c.ownPin("heartbeat", &beat.Pin)
		beat.Every = cmp.Or(beat.Every, devices.Duration(500*time.Millisecond))
		if every := beat.Every.Std(); every < 10*time.Millisecond || every > time.Minute {
			c.Errorf(c.at("gpio", "heartbeat", "every"), "every must be from 10ms to 1m")
		}
	}
	if button := c.cfg.GPIO.EmergencyStop; button != nil {
		c.ownPin("emergency_stop", &button.Pin)
	}
	holders := map[gpio.Pin]string{}
	for _, use := range c.cfg.Pins() {
		at := c.pinNode(use)
		if holder, taken := holders[use.Pin]; taken {
			c.Errorf(at, "%s is already used by %s; a pin serves one purpose, so move one of the two to a free pin", use.Pin, holder)
		} else if use.Pin != "" {
			holders[use.Pin] = fmt.Sprintf("%s on line %d", use.Owner(), at.Line)
		}
	}
}

func (c *checker) ownPin(key string, pin *gpio.Pin) {
	var err error
	if *pin == "" {
		c.Errorf(c.at("gpio", key), "%s needs a pin, like pin: GPIO26", key)
	} else if *pin, err = pin.Canonical(); err != nil {
		c.Errorf(c.at("gpio", key, "pin"), "%v", err)
	}
}

func (c *checker) pinNode(use PinUse) *yaml.Node {
	if use.Device.ID == "" {
		return c.at("gpio", use.Key, "pin")
	}
	return yamlfile.At(c.nodes[c.index[use.Device.ID]], "driver", use.Key)
}
