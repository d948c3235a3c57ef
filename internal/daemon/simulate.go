package daemon

import (
	"os"

	"readback/internal/config"
	"readback/internal/mqttconn"
	"readback/internal/simhouse"
)

// isolate points a config at a private data directory and broker.
func (d *Daemon) isolate(cfg *config.Config) error {
	dir, err := os.MkdirTemp("", "readback-simulation-")
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() { d.logError("removing the simulation's data", os.RemoveAll(dir)) })
	cfg.DataDir = dir
	m := &cfg.MQTT
	m.URL, m.Username, m.Password, m.TLS, m.Listen = "", "", "", config.MQTTTLS{}, anyLocalPort
	return nil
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
