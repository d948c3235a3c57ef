package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"time"

	"readback/internal/config"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

const (
	defaultBroker = "127.0.0.1:1883"
	anyLocalPort  = "127.0.0.1:0"
	// connectWait lets a healthy broker be connected by the time the gateway is ready.
	connectWait = time.Second
)

// connect opens the connection that carries device commands, and nothing else.
func (d *Daemon) connect(cfg config.MQTT) (err error) {
	d.broker = mqttconn.Options{URL: cfg.URL, Username: cfg.Username, Password: cfg.Password, Log: d.log}
	if cfg.URL == "" {
		err = d.embedBroker(cfg)
	} else {
		d.broker.TLS, err = cfg.TLS.Load()
	}
	if err != nil {
		return err
	}
	d.BrokerURL = d.broker.URL
	commands := d.broker
	commands.Name = "devices"
	commands.OnChange = func(connected bool) {
		if h := d.live.Load(); h != nil {
			h.LinkChanged(connected)
		}
	}
	d.bus = mqttconn.Dial(commands)
	d.closers = append(d.closers, d.bus.Close)
	_ = d.bus.AwaitFirstTry(connectWait) // the connection logs its trouble and tries on
	return nil
}

func (d *Daemon) embedBroker(cfg config.MQTT) error {
	opts := broker.Options{Listen: cmp.Or(cfg.Listen, defaultBroker), Username: cfg.Username, Password: cfg.Password, Prefix: cfg.Prefix}
	embedded, err := broker.Start(opts)
	if errors.Is(err, syscall.EADDRINUSE) && cfg.Listen == "" {
		d.log.Warn("port 1883 is taken, so the embedded broker uses another; to use the broker that is there, set mqtt.url")
		opts.Listen = anyLocalPort
		embedded, err = broker.Start(opts)
	}
	if err != nil {
		return fmt.Errorf("the embedded broker: %w", err)
	}
	d.closers = append(d.closers, func() { d.logError("closing the broker", embedded.Close()) })
	d.broker.URL = embedded.URL()
	d.broker.Username, d.broker.Password = embedded.Credentials()
	return nil
}
