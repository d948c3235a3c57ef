package daemon

import (
	"fmt"
	"net"

	"readback/devices"
	"readback/internal/front/api"
	"readback/internal/front/wyoming"
)

// startVoice does not fail the start: a port that is taken must not keep the gateway from shutting valves.
func (d *Daemon) startVoice() error {
	var server *wyoming.Server
	problem := devices.Errorf(devices.ErrNotFound, "voice is off; add a wyoming section to the config and restart the gateway")
	if section := d.opts.Config.Wyoming; section != nil {
		var err error
		if server, err = d.startWyoming(section.Listen); err != nil {
			problem = fmt.Errorf("voice did not start: %w", err)
			d.logError("starting voice", err)
			d.logError("sending a notice", d.Hub.Engine.Notify(devices.Caller{Name: "gateway"}, fmt.Sprintf("Voice did not start: %.500s.", err)))
		}
	}
	spec := api.Spec{Pattern: "GET /v1/voice", Access: api.Owner, Summary: "The satellites that have spoken, and the addresses that were refused"}
	api.Route(d.API, spec, func(*api.Call) (wyoming.Info, error) {
		if server == nil {
			return wyoming.Info{}, problem
		}
		return server.Info(), nil
	})
	return nil
}

func (d *Daemon) startWyoming(address string) (*wyoming.Server, error) {
	listener, err := d.listenForLAN(address)
	if err != nil {
		return nil, fmt.Errorf("wyoming.listen: %w", err)
	}
	server := wyoming.Start(d.Hub, listener, d.opts.Version)
	d.closers = append(d.closers, server.Stop) // it takes stops until the engine has ended
	server.Announce(listener.Addr().(*net.TCPAddr))
	return server, nil
}
