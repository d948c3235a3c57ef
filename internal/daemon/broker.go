package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"syscall"
	"time"

	"readback/internal/catalog"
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
	opts := broker.Options{Listen: cmp.Or(cfg.Listen, defaultBroker), Username: cfg.Username, Password: cfg.Password, Prefix: cfg.Prefix, Ready: d.listening}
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

// hearSensors closes the gaps in which a sensor that speaks once would not be heard.
// It must follow the drivers' subscriptions.
func (d *Daemon) hearSensors() {
	if d.opts.Config.MQTT.URL == "" {
		_ = d.bus.Flush() // without a connection there is nothing to wait for
		close(d.listening)
		return
	}
	// The name must outlast a restart, and differ between gateways, each of which has its own prefix.
	session := fmt.Sprintf("readback-%08x", crc32.ChecksumIEEE([]byte(d.opts.Config.MQTT.Prefix)))
	d.catchUp = d.bus.CatchUp(session)
	d.closers = append(d.closers, d.catchUp.Close)
	d.followSensors()
}

func (d *Daemon) followSensors() {
	if d.catchUp == nil {
		return
	}
	var topics []string
	for _, u := range d.Hub.Config().House.Units {
		topics = append(topics, catalog.ReportTopics(u.Device, u.Wiring)...)
	}
	d.catchUp.Follow(topics)
}
