package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/setup/discover"
)

// setup is what init has been told.
type setup struct {
	scanFlags
	lan, lanGiven bool
	password      string
}

func (a *app) initCommand() *cobra.Command {
	var s setup
	cmd := &cobra.Command{
		Use: "init [BROKER]", Short: "Write a first config, with the devices found",
		Long: "Write a commented config with the devices found on a broker, on ESPHome nodes and on a Matter server, to ./gateway.yaml or the file named by --config.\n" +
			"It never overwrites a file, and moves nothing. On a terminal it asks for what the flags leave open.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			s.lanGiven = cmd.Flags().Changed("lan")
			return a.initialize(cmd.Context(), s)
		},
	}
	s.addTo(cmd)
	cmd.Flags().BoolVar(&s.lan, "lan", false, "let phones and computers on the home network reach the gateway, with a token")
	return cmd
}

func (a *app) initialize(ctx context.Context, s setup) error {
	path := cmp.Or(a.configPath, "gateway.yaml")
	if _, err := os.Lstat(path); err == nil {
		return errExists(path)
	}
	if isTerminal(a.in) && !a.json {
		if err := untilDone(ctx, func() error { return a.interview(&s) }); err != nil {
			return err
		}
	}
	var found discover.Result
	m, err := s.mqtt()
	if m.Password = cmp.Or(s.password, m.Password); err == nil && (m.URL != "" || s.asksDirectly()) {
		found, err = scan(ctx, m, s.options)
	}
	if err == nil && m.TLS.CA != "" {
		m.TLS.CA, err = filepath.Abs(m.TLS.CA)
	}
	if err != nil {
		return err
	}
	if m.URL == "" && s.lan {
		m.Listen, m.Username, m.Password = ":1883", "devices", rand.Text()
	}
	text := firstConfig(m, s.options.Matter, s.lan, found)
	cfg, err := config.Parse(path, []byte(text), config.Options{})
	if err != nil || cfg.MQTT.Password != m.Password {
		return cmp.Or(err, devices.Errorf(devices.ErrInvalid, "a config cannot hold this password; put it in $%s", passwordVariable))
	}
	if err := writeNew(path, text); err != nil {
		return err
	}
	return show(a, struct {
		Config string `json:"config"`
		discover.Result
	}{path, found}, func() { a.printNextSteps(path, s.lan, found) })
}

func errExists(path string) error {
	return devices.Errorf(devices.ErrInvalid, "%s exists, and is left as it is; to add devices to it, use: gateway discover --add", path)
}

// writeNew makes a file that only its owner reads, since it may hold a password.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return errExists(path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// untilDone lets Ctrl-C end a question, which waits for a line and knows no context.
func untilDone(ctx context.Context, work func() error) error {
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // a password's question hides what is typed
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return errors.New("nothing was written")
	}
}

func (a *app) interview(s *setup) error {
	lines := bufio.NewScanner(a.in)
	ended := false
	ask := func(question string) string {
		a.printf("%s ", question)
		ended = ended || !lines.Scan()
		return strings.TrimSpace(lines.Text())
	}
	if s.broker == "" {
		s.broker = ask("Address of your MQTT broker, like 192.168.1.10 (empty if you have none):")
	}
	if s.broker != "" && s.username == "" && !strings.Contains(s.broker, "@") {
		s.username = ask("Its user name (empty if it needs none):")
	}
	if file, ok := a.in.(*os.File); ok && s.username != "" && os.Getenv(passwordVariable) == "" {
		a.printf("Its password: ")
		password, err := term.ReadPassword(int(file.Fd()))
		a.printf("\n")
		s.password, ended = string(password), ended || err != nil
	}
	if !s.lanGiven {
		s.lan = strings.HasPrefix(strings.ToLower(ask("Let phones and computers on your home network reach the gateway, with a token? [y/N]")), "y")
	}
	if ended {
		return errors.New("the input ended, and nothing was written")
	}
	return nil
}

func (a *app) printNextSteps(path string, lan bool, found discover.Result) {
	flag := ""
	if a.configPath != "" {
		flag = " --config " + path
	}
	settle := ""
	if slices.ContainsFunc(found.Devices, func(d discover.Device) bool { return d.Decide != "" }) {
		settle = " settle each DECIDE,"
	}
	a.printf("Wrote %s. %s\n\nRead it,%s and then:\n", path, summary(found), settle)
	a.printf("  gateway doctor%[1]s    checks each device\n  gateway serve%[1]s     runs the gateway\n  gateway open%[1]s      in a second terminal, prints a link to its dashboard\n", flag)
	if !lan {
		a.printf("\nOnly this machine can reach the gateway. For access from your home network, see http.listen in the file, or use --lan.\n")
	}
}

func firstConfig(m config.MQTT, matterURL string, lan bool, found discover.Result) string {
	var out strings.Builder
	out.WriteString(`# Readback's config. "gateway check" reports each mistake, and "gateway discover --add" adds new devices.

# The journal and the owner's token. A relative path begins at this file.
data_dir: ./data

# Schedules need the time zone, and sunrise and sunset the place.
# home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}

http:
`)
	if lan {
		out.WriteString("  # Open to the home network. Every request needs a token. Do not forward this port to the internet.\n  listen: \":8470\"\n")
	} else {
		out.WriteString("  # This machine only. For phones and computers on the home network, write \":8470\".\n  listen: \"" + config.DefaultListen + "\"\n")
	}
	out.WriteString("\n" + brokerSection(m) + `
# Show verified state in Home Assistant, and pass its commands through the safety checks.
# home_assistant: {discovery: true}

# Without a model, the built-in grammar answers. A model takes the sentences that it declines.
# llm: {base_url: "http://127.0.0.1:11434/v1", model: qwen3}

`)
	out.WriteString(matterSection(matterURL))
	if len(found.Devices) == 0 {
		out.WriteString("# No device was found, so here is one that exists only in memory. A real one looks like this:\n" +
			"#   - {id: porch_light, kind: light, area: Porch, driver: {type: tasmota, topic: porch}}\n")
		found.Devices = []discover.Device{{Entry: discover.Entry{
			ID: "example_light", Name: "Example light", Kind: devices.Light, Driver: []byte(`{"type":"virtual","state":{"on":false}}`),
		}}}
	}
	return out.String() + found.YAML()
}

func brokerSection(m config.MQTT) string {
	if m.URL == "" && m.Listen == "" {
		return "# The gateway runs a broker of its own, for this machine only. To use yours instead:\n" +
			"# mqtt: {url: \"tcp://192.168.1.10:1883\", username: readback, password: \"${" + passwordVariable + "}\"}\n"
	}
	text := "mqtt:\n"
	if m.Listen != "" {
		text += "  # The gateway is the broker. Give each device this machine's address, and this user and password.\n"
	}
	if m.Password != "" && m.Password == os.Getenv(passwordVariable) {
		m.Password = "${" + passwordVariable + "}"
	}
	for _, field := range [][2]string{{"url", m.URL}, {"listen", m.Listen}, {"username", m.Username}, {"password", m.Password}} {
		if field[1] != "" {
			text += fmt.Sprintf("  %s: %s\n", field[0], strconv.Quote(field[1]))
		}
	}
	if m.TLS.CA != "" {
		text += "  tls: {ca: " + strconv.Quote(m.TLS.CA) + "}\n"
	}
	return text
}
