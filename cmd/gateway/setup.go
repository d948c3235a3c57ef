package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/setup/brokers"
	"readback/internal/setup/decide"
	"readback/internal/setup/discover"
)

// guide is one run of gateway setup.
type guide struct {
	*app
	scanFlags
	ownBroker, yes, noStart bool
	lan, lanGiven           bool
	listen, publicURL       string
	decisions               []string

	// findBrokers is not called if a flag names the broker.
	findBrokers func(context.Context) []string
	// service is nil unless the config is that of a packaged install under systemd.
	service *service
	// person is nil if nobody is there to ask.
	person *person

	path     string
	packaged bool
	section  config.MQTT
	found    discover.Result
}

func (a *app) setupCommand() *cobra.Command {
	g := &guide{app: a, findBrokers: brokers.Home.Find}
	cmd := &cobra.Command{
		Use: "setup [BROKER]", Short: "Find the broker and the devices, write the config, start, and sign in a phone",
		Long: "Find the broker and the devices, ask what each doubtful one is, write the config, start the gateway, and print\n" +
			"the dashboard's QR code. It never overwrites a config. Without a terminal it asks nothing, and what\n" +
			"--decide does not settle stays undecided. Passwords go to the file env, beside the config.",
		Example: "  sudo gateway setup\n  sudo gateway setup 192.168.1.10 --yes --decide pond_pump=pump,1h --decide freezer=switch,essential",
		RunE: func(cmd *cobra.Command, _ []string) error {
			g.lanGiven = cmd.Flags().Changed("lan")
			if g.packaged = serviceOwner(a.findConfig()) != nil; g.packaged && os.Geteuid() != 0 {
				return devices.Errorf(devices.ErrInvalid, "on a packaged install only root can write the config; run: sudo gateway setup")
			} else if g.packaged {
				g.service = systemService()
			}
			if isTerminal(a.in) && !a.json && !g.yes {
				g.person = newPerson(a)
			}
			return g.run(cmd.Context())
		},
	}
	g.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&g.ownBroker, "own-broker", false, "look for no broker; the gateway runs one for the devices")
	flags.StringArrayVar(&g.decisions, "decide", nil, "what a doubtful device is, as ID=WHAT, ID=WHAT,LIMIT or ID=WHAT,essential")
	flags.BoolVar(&g.lan, "lan", true, "let phones and computers on the home network reach the gateway, with a token")
	flags.StringVar(&g.listen, "listen", "", "the dashboard's address, in place of what --lan chooses")
	flags.StringVar(&g.publicURL, "public-url", "", "how a phone reaches the gateway (default this machine's name or address)")
	flags.BoolVarP(&g.yes, "yes", "y", false, "ask nothing")
	flags.BoolVar(&g.noStart, "no-start", false, "only write the config")
	return cmd
}

func (g *guide) run(ctx context.Context) error {
	g.path = g.findConfig()
	if err := mustHaveNoConfig(g.path); err != nil {
		return err
	}
	if g.ownBroker && g.broker != "" {
		return devices.Errorf(devices.ErrInvalid, "name a broker or use --own-broker, not both")
	}
	g.adoptServiceEnv()
	// The service has no devices yet, and its own broker would be taken for the home's.
	resume, err := g.service.pause(ctx)
	if err != nil {
		return err
	}
	if err = untilDone(ctx, func() error { return g.prepare(ctx) }); err == nil {
		err = g.write()
	}
	if err != nil || g.noStart {
		if err = errors.Join(err, resume()); err != nil {
			return err
		}
	}
	return g.finish(ctx)
}

// prepare finds out all that the config needs, and writes nothing.
func (g *guide) prepare(ctx context.Context) error {
	if err := g.chooseBroker(ctx); err != nil {
		return err
	}
	if g.person != nil && !g.lanGiven && g.listen == "" {
		g.lan = g.person.agrees("Let phones and computers on your home network reach the gateway, with a token?", true)
	}
	if err := g.findDevices(ctx); err != nil {
		return err
	}
	if err := g.check(g.found.Devices); err != nil {
		return err
	}
	for _, text := range g.decisions {
		if err := g.decideByFlag(text); err != nil {
			return devices.Errorf(devices.ErrInvalid, "--decide %.100s: %s", text, err)
		}
	}
	if g.person == nil {
		return nil
	}
	for _, d := range g.undecided() {
		g.person.settle(d, func(decision decide.Decision) error { return g.apply(decision, d.ID) })
	}
	return g.person.err
}

// note tells a person how far it has come.
func (g *guide) note(format string, args ...any) {
	if !g.json {
		g.printf(format+"\n", args...)
	}
}

func (g *guide) chooseBroker(ctx context.Context) error {
	if g.broker != "" || g.ownBroker {
		return nil
	}
	if g.person == nil && g.username != "" {
		return devices.Errorf(devices.ErrInvalid, "with --username, name the broker too, so that its password goes to no other")
	}
	g.note("Looking for an MQTT broker.")
	found := g.findBrokers(ctx)
	switch {
	case g.person != nil:
		g.broker = g.person.chooseBroker(found)
		return g.person.err
	case len(found) > 1:
		return devices.Errorf(devices.ErrInvalid, "there are brokers at %s; name one, like: gateway setup %s", strings.Join(found, " and "), found[0])
	case len(found) == 1:
		g.broker = found[0]
	}
	return nil
}

// findDevices lets a person try another address or other credentials a few times.
func (g *guide) findDevices(ctx context.Context) (err error) {
	const tries = 4
	if g.section, err = g.mqtt(); err != nil {
		return err
	}
	m := &g.section
	if m.URL == "" {
		g.note("The gateway will run a broker of its own.")
		*m = config.MQTT{}
		if g.lan {
			m.Listen, m.Username, m.Password = ":1883", "devices", cmp.Or(os.Getenv(passwordVariable), rand.Text())
		}
		if g.asksDirectly() {
			g.found, err = scan(ctx, *m, g.options)
			g.note("%s", summary(g.found))
		}
		return err
	}
	for try := 1; ; try++ {
		g.note("Listening for devices on %s.", m.URL)
		g.found, err = scan(ctx, *m, g.options)
		if err == nil || g.person == nil || try == tries || ctx.Err() != nil {
			break
		}
		g.note("There is no connection: %s.", cmp.Or(errors.Unwrap(err), err))
		if !g.askAgain(err) {
			break
		}
	}
	if err == nil {
		g.note("%s", summary(g.found))
	}
	return err
}

// askAgain asks for what the failure blames, and reports whether the person has given it.
func (g *guide) askAgain(failure error) bool {
	m := &g.section
	if unreachable := new(net.OpError); !errors.As(failure, &unreachable) || unreachable.Op != "dial" {
		m.Username, m.Password = g.person.credentials()
		return m.Username != "" && g.person.err == nil
	}
	g.person.ask("The broker's address (Enter gives up):", func(answer string) (err error) {
		if g.broker = answer; answer != "" {
			*m, err = g.mqtt()
		}
		return err
	})
	return g.broker != "" && g.person.err == nil
}

func (g *guide) undecided() []discover.Device {
	open := slices.DeleteFunc(slices.Clone(g.found.Devices), func(d discover.Device) bool { return !d.Undecided })
	slices.SortFunc(open, func(a, b discover.Device) int { return cmp.Compare(a.ID, b.ID) })
	return open
}

func (g *guide) decideByFlag(text string) error {
	id, answer, _ := strings.Cut(text, "=")
	var ids []string
	for _, d := range g.undecided() {
		if ids = append(ids, d.ID); d.ID != id {
			continue
		}
		decision, err := decide.Parse(d, answer)
		if err != nil {
			return err
		}
		return g.apply(decision, id)
	}
	return fmt.Errorf("no device with that id waits for a decision; those that do: %s", cmp.Or(strings.Join(ids, ", "), "none"))
}

// apply takes a decision only if the config stays sound with it.
func (g *guide) apply(decision decide.Decision, id string) error {
	decided := decision.Apply(g.found.Devices, id)
	err := g.check(decided)
	if err == nil {
		g.found.Devices = decided
	}
	return err
}
