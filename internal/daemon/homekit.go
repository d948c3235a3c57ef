package daemon

import (
	"context"
	"fmt"
	"net"
	"reflect"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/front/api"
	"readback/internal/front/hapbridge"
)

// startHomeKit does not fail the start: a bridge that cannot run must not keep the gateway from shutting valves.
func (d *Daemon) startHomeKit() error {
	var bridge *hapbridge.Bridge
	problem := devices.Errorf(devices.ErrNotFound, "the HomeKit bridge is off; add homekit: {} to the config and restart the gateway")
	if d.opts.Config.HomeKit != nil {
		var err error
		if bridge, err = d.startBridge(); err != nil {
			problem = fmt.Errorf("the HomeKit bridge did not start: %w", err)
			d.logError("starting the HomeKit bridge", err)
			d.logError("sending a notice", d.Hub.Engine.Notify(devices.Caller{Name: "gateway"}, fmt.Sprintf("The HomeKit bridge did not start: %.500s.", err)))
		}
	}
	route := func(spec api.Spec, handle func() (hapbridge.Info, error)) {
		api.Route(d.API, spec, func(*api.Call) (hapbridge.Info, error) {
			if bridge == nil {
				return hapbridge.Info{}, problem
			}
			return handle()
		})
	}
	route(api.Spec{Pattern: "GET /v1/homekit", Access: api.Owner, Summary: "The state of the HomeKit bridge"}, func() (hapbridge.Info, error) { return bridge.Info(), nil })
	route(api.Spec{
		Pattern: "POST /v1/homekit/code", Access: api.Owner, Summary: "Open the bridge for pairing, and get its code",
	}, func() (hapbridge.Info, error) { return bridge.OpenPairing() })
	route(api.Spec{Pattern: "POST /v1/homekit/reset", Access: api.Owner, Summary: "Forget the bridge's pairings"}, func() (hapbridge.Info, error) {
		err := bridge.Reset()
		return bridge.Info(), err
	})
	d.accessoryRoutes()
	return nil
}

// AccessoryRequest names a HomeKit accessory to pair or unpair. It has no name in the OpenAPI description.
type AccessoryRequest = struct {
	// Accessory is an id, or for pairing also a host and port.
	Accessory string `json:"accessory"`
	PIN       string `json:"pin,omitempty"`
	Forget    bool   `json:"forget,omitempty"`
}

func (d *Daemon) accessoryRoutes() {
	api.Route(d.API, api.Spec{Pattern: "POST /v1/homekit/discover", Access: api.Owner, Summary: "Find HomeKit accessories"}, func(call *api.Call) ([]catalog.FoundAccessory, error) {
		return d.Hub.Accessories().Discover(call.Context())
	})
	api.Route(d.API, api.Spec{
		Pattern: "POST /v1/homekit/pair", Access: api.Owner, Summary: "Pair with an accessory",
		Body: reflect.TypeFor[AccessoryRequest](), Needs: []string{"accessory", "pin"},
	}, func(call *api.Call) ([]catalog.OfferedDevice, error) {
		request, err := api.Body[AccessoryRequest](call)
		if err != nil {
			return nil, err
		}
		// Broken off at the wrong moment, it would leave an accessory paired with keys that nobody has.
		return d.Hub.Accessories().Pair(context.WithoutCancel(call.Context()), request.Accessory, request.PIN)
	})
	api.Route(d.API, api.Spec{
		Pattern: "POST /v1/homekit/unpair", Access: api.Owner, Summary: "Unpair an accessory",
		Body: reflect.TypeFor[AccessoryRequest](), Needs: []string{"accessory"},
	}, func(call *api.Call) (api.OK, error) {
		request, err := api.Body[AccessoryRequest](call)
		if err == nil && !request.Forget {
			err = d.mustBeAtRest(call.Caller, request.Accessory)
		}
		if err == nil {
			err = d.Hub.Accessories().Unpair(call.Context(), request.Accessory, request.Forget)
		}
		return api.OK{OK: true}, err
	})
}

// mustBeAtRest keeps the keys of an accessory that the gateway still has to shut.
func (d *Daemon) mustBeAtRest(caller devices.Caller, accessory string) error {
	for _, unit := range d.Hub.Config().House.Units {
		status, _ := d.Hub.Engine.Device(caller, unit.Device.ID) // one that has just gone was shut first
		if (!status.Until.IsZero() || len(status.Wanted) > 0) && catalog.IsOnAccessory(unit.Wiring, accessory) {
			return devices.Errorf(devices.ErrInvalid, "%s is running or moving, and could not be stopped once unpaired; switch it off first", unit.Device.ID)
		}
	}
	return nil
}

func (d *Daemon) startBridge() (*hapbridge.Bridge, error) {
	listener, err := d.listenForLAN(d.opts.Config.HomeKit.Listen)
	if err != nil {
		return nil, fmt.Errorf("homekit.listen: %w", err)
	}
	bridge, err := hapbridge.Start(d.Hub, listener)
	if err != nil {
		return nil, err
	}
	d.frontEnds = append(d.frontEnds, bridge.Stop)
	if !d.Hub.Simulated() {
		bridge.Announce(listener.Addr().(*net.TCPAddr))
	}
	if info := bridge.Info(); info.Pairings == 0 {
		d.log.Info("the HomeKit bridge is not paired; see its code with: gateway homekit code", "address", info.Address)
	}
	return bridge, nil
}

// listenForLAN keeps a simulation on this machine, and off the port of a real gateway that runs beside it.
func (d *Daemon) listenForLAN(address string) (net.Listener, error) {
	if !d.Hub.Simulated() {
		return net.Listen("tcp", address)
	}
	_, port, _ := net.SplitHostPort(address) // the config has checked it
	if listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port)); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", anyLocalPort)
}
