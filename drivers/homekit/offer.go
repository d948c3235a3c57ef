package homekit

import (
	"cmp"
	"strings"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

// Offer is a device that a paired accessory has, in the words of the config.
type Offer struct {
	Name       string             `json:"name"`
	Kind       devices.Kind       `json:"kind"`
	Class      string             `json:"class,omitempty"`
	Properties []devices.Property `json:"properties,omitempty"`
	Driver     Config             `json:"driver"`
}

// offerFor is the zero Offer for a service that no kind fits.
func offerFor(serviceType string) Offer {
	switch serviceType {
	case service.TypeLightbulb:
		return Offer{Kind: devices.Light}
	case service.TypeSwitch, service.TypeOutlet:
		return Offer{Kind: devices.Switch}
	case service.TypeFan, service.TypeFanV2:
		return Offer{Kind: devices.Fan}
	case service.TypeThermostat:
		return Offer{Kind: devices.Thermostat}
	case service.TypeStatelessProgrammableSwitch:
		return Offer{Kind: devices.Button}
	case service.TypeValve:
		return Offer{Kind: devices.Valve}
	case service.TypeLockMechanism:
		return Offer{Kind: devices.Lock}
	case service.TypeGarageDoorOpener:
		return Offer{Kind: devices.Cover, Class: "garage"}
	case service.TypeDoor:
		return Offer{Kind: devices.Cover, Class: "door"}
	case service.TypeWindow:
		return Offer{Kind: devices.Cover, Class: "window"}
	case service.TypeWindowCovering:
		return Offer{Kind: devices.Cover}
	}
	if class, found := map[string]string{
		service.TypeTemperatureSensor: "temperature", service.TypeHumiditySensor: "humidity", service.TypeLightSensor: "illuminance",
		service.TypeLeakSensor: "leak", service.TypeSmokeSensor: "smoke", service.TypeMotionSensor: "motion",
		service.TypeOccupancySensor: "occupancy", service.TypeContactSensor: "contact",
	}[serviceType]; found {
		return Offer{Kind: devices.Sensor, Class: class}
	}
	return Offer{}
}

func offersOf(id string, accessories []hapconn.Accessory) []Offer {
	offers := []Offer{}
	for _, accessory := range accessories {
		var accessoryName string
		for _, s := range accessory.Services {
			if s.Type == service.TypeAccessoryInformation {
				accessoryName = nameOf(s)
			}
		}
		for _, s := range accessory.Services {
			offer := offerFor(s.Type)
			if offer.Kind == "" {
				continue
			}
			offer.Name = cmp.Or(nameOf(s), accessoryName)
			offer.Driver = Config{
				Accessory: id, AID: int(accessory.ID), Service: int(s.ID),
				Stop:  offer.Kind == devices.Cover && s.Has(characteristic.TypeHoldPosition),
				Timer: offer.Kind == devices.Valve && s.Has(characteristic.TypeSetDuration) && s.Has(characteristic.TypeRemainingDuration),
			}
			if step := levelStep(s); step > 1 {
				offer.Driver.Step = int(step)
			}
			if modes, _ := s.Find(characteristic.TypeTargetHeatingCoolingState); modes.Max != nil {
				offer.Driver.HeatOnly = *modes.Max == 1
			}
			for i, spec := range offer.Kind.Specs() {
				if _, err := codecFor(devices.Device{Kind: offer.Kind}, spec.Name, s); i > 0 && err == nil {
					offer.Properties = append(offer.Properties, spec.Name)
				}
			}
			offers = append(offers, offer)
		}
	}
	return offers
}

func nameOf(s hapconn.Service) string {
	if name, _ := s.Find(characteristic.TypeName); name.Value.Type() == devices.TypeText {
		return strings.TrimSpace(name.Value.String())
	}
	return ""
}
