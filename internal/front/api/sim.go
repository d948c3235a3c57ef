package api

import (
	"reflect"

	"readback/devices"
	"readback/internal/lab/simhouse"
	"readback/simulators"
)

// Truth is a simulated device as it really is.
type Truth struct {
	Device string             `json:"device"`
	Truth  devices.State      `json:"truth"`
	Faults []simulators.Fault `json:"faults"`
}

// Meddle switches a simulated device's fault on or off, or changes it as a hand would.
type Meddle struct {
	Fault simulators.Fault `json:"fault,omitempty"`
	On    *bool            `json:"on,omitempty"`
	Heal  bool             `json:"heal,omitempty"`
	Press devices.State    `json:"press,omitempty"`
	// Click presses a button: single, double, hold, or a word of its own.
	Click string `json:"click,omitempty"`
}

// Simulate adds the routes that show and disturb a simulated house.
func (s *Server) Simulate(house *simhouse.House) {
	Route(s, Spec{Pattern: "GET /v1/sim/devices", Summary: "The simulated devices as they really are"}, func(call *Call) ([]Truth, error) {
		truths := []Truth{}
		for _, body := range house.Bodies() {
			if s.hub.Engine.Sees(call.Caller, body.Device.ID) {
				truths = append(truths, truthOf(body))
			}
		}
		return truths, nil
	})
	Route(s, Spec{
		Pattern: "POST /v1/sim/devices/{id}", Access: Unrestricted, Summary: "Give a simulated device a fault, or move it by hand",
		Body: reflect.TypeFor[Meddle](),
	}, func(call *Call) (Truth, error) {
		meddle, err := Body[Meddle](call)
		if err != nil {
			return Truth{}, err
		}
		body, err := house.Body(call.PathValue("id"))
		if err != nil {
			return Truth{}, err
		}
		if err := meddle.Apply(body); err != nil {
			return Truth{}, devices.Errorf(devices.ErrInvalid, "%v", err)
		}
		return truthOf(body), nil
	})
}

func truthOf(body *simulators.Body) Truth { return Truth{body.Device.ID, body.Truth(), body.Faults()} }

// Apply changes nothing unless all of it is valid.
func (m Meddle) Apply(body *simulators.Body) error {
	if m.Click != "" && body.Device.Kind != devices.Button {
		return devices.Errorf(devices.ErrInvalid, "%s is no button; give it values, like on=true", body.Device.ID)
	}
	press := devices.State{}
	for name, value := range m.Press {
		spec, ok := body.Device.Spec(name)
		if !ok {
			return devices.Errorf(devices.ErrInvalid, "%s has no property %.40q", body.Device.ID, name)
		}
		var err error
		if press[name], err = spec.Check(value); err != nil {
			return err
		}
	}
	if m.Fault != "" || (!m.Heal && len(press) == 0 && m.Click == "") {
		if _, err := simulators.ParseFault(string(m.Fault)); err != nil {
			return err
		}
		body.SetFault(m.Fault, m.On == nil || *m.On)
	}
	if m.Heal {
		body.Heal()
	}
	if len(press) > 0 {
		body.Press(press)
	}
	if m.Click != "" {
		body.Click(m.Click)
	}
	return nil
}
