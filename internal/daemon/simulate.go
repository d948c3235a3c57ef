package daemon

import (
	"net"
	"os"

	"readback/internal/config"
	"readback/internal/lab/simhouse"
	"readback/internal/transport/mqttconn"
)

// isolate points a config at a private data directory and broker, and takes out the outside services.
func (d *Daemon) isolate(cfg *config.Config) error {
	dir, err := os.MkdirTemp("", "readback-simulation-")
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() { d.logError("removing the simulation's data", os.RemoveAll(dir)) })
	cfg.DataDir = dir
	m := &cfg.MQTT
	m.URL, m.Username, m.Password, m.TLS, m.Listen = "", "", "", config.MQTTTLS{}, anyLocalPort
	cfg.Alerts, cfg.Heartbeat, cfg.LLM = nil, config.Heartbeat{}, config.LLM{}
	d.avoidRealGateway(&cfg.HTTP)
	return nil
}

// avoidRealGateway lets a simulation run beside the gateway whose config it has.
func (d *Daemon) avoidRealGateway(cfg *config.HTTP) {
	probe, err := net.Listen("tcp", cfg.Listen)
	if err == nil {
		d.logError("probing http.listen", probe.Close())
		return
	}
	d.log.Warn("the simulation takes another port. Commands reach it only with the READBACK_URL below; without, they may reach the real house",
		"listen", cfg.Listen, "error", err)
	cfg.Listen, cfg.PublicURL = anyLocalPort, ""
}

// simulate starts the simulated devices on a connection of their own.
func (d *Daemon) simulate(cfg *config.Config) error {
	options := d.broker
	options.Name = "simulators"
	wire := mqttconn.Dial(options)
	d.closers = append(d.closers, wire.Close)
	err := wire.AwaitFirstTry(10 * connectWait)
	if err == nil {
		d.House, err = simhouse.Start(cfg.House, wire, d.opts.Initial)
	}
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.House.Close)
	return wire.Flush()
}
