package daemon

import (
	"fmt"
	"net"

	"readback/devices"
	"readback/internal/api"
	"readback/internal/hapbridge"
	"readback/internal/tokens"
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
			d.logError("sending a notice", d.Hub.Notify(devices.Caller{Name: "gateway"}, fmt.Sprintf("The HomeKit bridge did not start: %.500s.", err)))
		}
	}
	route := func(pattern string, handle func() (hapbridge.Info, error)) {
		api.Route(d.API, pattern, func(call *api.Call) (hapbridge.Info, error) {
			if err := tokens.MustAdminister(call.Caller); err != nil {
				return hapbridge.Info{}, err
			} else if bridge == nil {
				return hapbridge.Info{}, problem
			}
			return handle()
		})
	}
	route("GET /v1/homekit", func() (hapbridge.Info, error) { return bridge.Info(), nil })
	route("POST /v1/homekit/code", func() (hapbridge.Info, error) { return bridge.OpenPairing() })
	route("POST /v1/homekit/reset", func() (hapbridge.Info, error) {
		err := bridge.Reset()
		return bridge.Info(), err
	})
	return nil
}

func (d *Daemon) startBridge() (*hapbridge.Bridge, error) {
	listener, err := d.listenForHomeKit(d.opts.Config.HomeKit.Listen)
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

// listenForHomeKit keeps a simulation on this machine, and off the port of a real gateway that runs beside it.
func (d *Daemon) listenForHomeKit(address string) (net.Listener, error) {
	if !d.Hub.Simulated() {
		return net.Listen("tcp", address)
	}
	_, port, _ := net.SplitHostPort(address) // the config has checked it
	if listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", port)); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", anyLocalPort)
}
