package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/drivers"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/setup/discover"
	"readback/internal/transport/mqttconn"
)

const (
	passwordVariable = "MQTT_PASSWORD"
	brokerWait       = 10 * time.Second
)

// scanFlags are those that discover and init share.
type scanFlags struct {
	broker, username, ca string
	options              discover.Options
	direct               directFlags
	// add is discover's own, and makes the arguments ids.
	add bool
}

func (f *scanFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.broker, "broker", "", "the MQTT broker, like 192.168.1.10 or mqtts://host:8883")
	flags.StringVar(&f.username, "username", "", "the broker's user; its password is read from $"+passwordVariable)
	flags.StringVar(&f.ca, "ca", "", "a PEM file with the authority that signed the broker's certificate")
	flags.DurationVar(&f.options.Wait, "wait", 3*time.Second, "how long to listen for devices")
	flags.StringVar(&f.options.HomeAssistant, "discovery-prefix", "homeassistant", "Home Assistant's discovery prefix")
	f.direct.addTo(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if f.add {
			return nil
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && !f.add {
			f.broker = args[0]
		}
		if f.options.Wait <= 0 || f.options.Wait > 10*time.Minute {
			return devices.Errorf(devices.ErrInvalid, "--wait must be above 0 and at most 10m")
		}
		if err := drivers.CheckTopic("--discovery-prefix", f.options.HomeAssistant); err != nil {
			return devices.Errorf(devices.ErrInvalid, "%s", err)
		}
		return f.direct.complete(cmd.Context(), &f.options)
	}
}

// mqtt checks the flags as the config's own section is checked, and moves credentials out of the address.
func (f *scanFlags) mqtt() (config.MQTT, error) {
	section, _ := json.Marshal(config.MQTT{URL: f.broker, TLS: config.MQTTTLS{CA: f.ca}}) // it holds only text
	cfg, err := config.Parse("", fmt.Appendf(nil, "{devices: [], mqtt: %s}", section), config.Options{})
	if problems := (yamlfile.Problems{}); errors.As(err, &problems) {
		return config.MQTT{}, devices.Errorf(devices.ErrInvalid, "the broker: %s", problems[0].Message)
	} else if err != nil {
		return config.MQTT{}, err
	}
	m := cfg.MQTT
	if m.Username = cmp.Or(f.username, m.Username); m.Username != "" {
		m.Password = cmp.Or(m.Password, os.Getenv(passwordVariable))
	}
	return m, nil
}

func (a *app) discoverCommands() []*cobra.Command {
	var flags scanFlags
	cmd := &cobra.Command{
		Use: "discover [BROKER]", Short: "Find devices, and print config for them",
		Long: "Find Zigbee2MQTT, Tasmota, Shelly, ESPHome and Matter devices and those announced to Home Assistant, and print config for them.\n" +
			"It moves nothing. Without a broker it uses the config's, with its ESPHome nodes and its Matter server, and leaves out the devices that the config has.",
		Example: "  gateway discover\n  gateway discover --add porch_light\n  gateway discover --esphome garden.local --matter 192.168.1.10",
		RunE: func(cmd *cobra.Command, ids []string) error {
			if flags.add {
				return a.addDevices(cmd.Context(), flags, ids)
			}
			return a.discover(cmd.Context(), flags)
		},
	}
	cmd.Flags().BoolVar(&flags.add, "add", false, "write the new devices into the config: those whose ids follow, or else all")
	flags.addTo(cmd)
	return []*cobra.Command{a.initCommand(), cmd}
}

// scanBroker scans the broker that the flags name, or else the config's.
func (a *app) scanBroker(ctx context.Context, flags scanFlags) (discover.Result, error) {
	m, err := flags.mqtt()
	if flags.broker == "" {
		m, err = a.configuredBroker(&flags)
	}
	if err != nil {
		return discover.Result{}, err
	}
	return scan(ctx, m, flags.options)
}

func (a *app) discover(ctx context.Context, flags scanFlags) error {
	found, err := a.scanBroker(ctx, flags)
	if err != nil {
		return err
	}
	return show(a, found, func() {
		a.printf("%s", found.YAML())
		_, _ = fmt.Fprintln(a.errOut, summary(found))
	})
}

func (a *app) configuredBroker(flags *scanFlags) (config.MQTT, error) {
	cfg, err := a.loadConfig(config.Options{})
	if errors.Is(err, devices.ErrNotFound) && flags.asksDirectly() {
		return config.MQTT{}, nil
	} else if errors.Is(err, devices.ErrNotFound) {
		err = devices.Errorf(devices.ErrNotFound, "there is no config %s to take the broker from; name one, like: gateway discover 192.168.1.10", a.findConfig())
	}
	if err != nil {
		return config.MQTT{}, err
	}
	m := cfg.MQTT
	knowConfig(&flags.options, cfg)
	if m.URL == "" && m.Listen == "" {
		if flags.asksDirectly() {
			return m, nil
		}
		return m, devices.Errorf(devices.ErrInvalid, "the config has no broker that devices can reach; set mqtt.url or mqtt.listen, or name one, like: gateway discover 192.168.1.10")
	}
	if m.URL == "" {
		local, _ := url.Parse(config.HTTP{Listen: m.Listen}.LocalURL()) // the config's check has parsed it
		m.URL = "tcp://" + local.Host
	}
	return m, nil
}

func scan(ctx context.Context, m config.MQTT, options discover.Options) (discover.Result, error) {
	if m.URL == "" {
		return discover.Scan(ctx, nil, options)
	}
	tls, err := m.TLS.Load()
	if err != nil {
		return discover.Result{}, err
	}
	conn := mqttconn.Dial(mqttconn.Options{URL: m.URL, Username: m.Username, Password: m.Password, TLS: tls, Name: "discover"})
	defer conn.Close()
	if err := conn.AwaitFirstTry(brokerWait); err != nil {
		return discover.Result{}, fmt.Errorf("no connection to the broker %s: %w; check the address, --username and $%s", m.URL, err, passwordVariable)
	}
	return discover.Scan(ctx, conn, options)
}

func summary(found discover.Result) string {
	undecided := 0
	for _, d := range found.Devices {
		if d.Decide != "" {
			undecided++
		}
	}
	known := found.Known()
	text := fmt.Sprintf("Devices found: %d. Undecided, as a possible pump, door or freezer: %d. Left out: %d.", len(found.Devices), undecided, len(found.Skipped)-known)
	if known > 0 {
		text += fmt.Sprintf(" Already there: %d.", known)
	}
	return text
}
