package main

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"readback/agent"
	"readback/configs"
	"readback/devices"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/front/api"
	"readback/simulators"
)

const demoHelp = `Say something:
  turn off the kitchen light
  open the garden valve for 2 minutes
  is the front door locked?
Then break a device, and try to change it:
  /fault kitchen_light reverts     it acknowledges, and changes nothing
  turn on the kitchen light
  /heal kitchen_light
  /press leak value=true           a hand, a wall switch or a leak
  /truth   /help   /quit
The faults: %s
`

func (a *app) demoCommands() []*cobra.Command {
	var say, listen string
	var faults []string
	demo := &cobra.Command{
		Use: "demo", Short: "Try a simulated house: no hardware, broker or key", Args: cobra.NoArgs,
		Example: `  gateway demo --say "turn off the kitchen light" --fault kitchen_light=reverts`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			once := cmd.Flags().Changed("say")
			d, err := a.startDemo(listen, once)
			if err != nil {
				return err
			}
			defer d.Stop()
			c := &client.Client{URL: d.URL, Token: d.Hub.OwnerToken}
			for _, fault := range faults {
				id, name, _ := strings.Cut(fault, "=")
				if _, err := meddle(cmd.Context(), c, id, api.Meddle{Fault: simulators.Fault(name)}); err != nil {
					return err
				}
			}
			if once {
				return a.sayInDemo(cmd.Context(), c, say)
			}
			return a.converseInDemo(cmd.Context(), c, d)
		},
	}
	demo.Flags().StringVar(&say, "say", "", "run one sentence and exit")
	demo.Flags().StringArrayVar(&faults, "fault", nil, "start with a fault, as `DEVICE=FAULT`")
	demo.Flags().StringVar(&listen, "listen", "", "the HTTP address (default "+config.DefaultListen+", or a free port)")
	return []*cobra.Command{demo}
}

func (a *app) startDemo(listen string, once bool) (*daemon.Daemon, error) {
	cfg, err := config.Parse("demo.yaml", configs.Demo, config.Options{Simulated: true})
	if err != nil {
		return nil, err
	}
	if listen != "" {
		cfg.HTTP.Listen = listen
	} else if once {
		cfg.HTTP.Listen = "127.0.0.1:0"
	}
	on := devices.State{devices.On: devices.Bool(true)}
	return daemon.Start(daemon.Options{
		Config: cfg, Simulate: true, AnyPort: listen == "", OwnerToken: envToken(), Version: versionString(),
		Initial: map[string]devices.State{"kitchen_light": on, "living_room_light": on}, Log: a.logger(slog.LevelError),
	})
}

func (a *app) converseInDemo(ctx context.Context, c *client.Client, d *daemon.Daemon) error {
	a.printf("Readback demo: %d simulated Tasmota devices on a private MQTT broker.\n", len(d.House.Bodies()))
	a.printAccess(d)
	a.printSignIn(ctx, c)
	a.printDemoHelp()
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(a.in); input.Scan(); {
			lines <- strings.TrimSpace(input.Text())
		}
	}()
	for heard := false; ; heard = true {
		if isTerminal(a.in) {
			a.printf("> ")
		}
		select {
		case <-ctx.Done():
			return nil
		case line, more := <-lines:
			if !more && !heard && !isTerminal(a.in) {
				<-ctx.Done() // run as a service, it has no input at all
			}
			if !more || line == "/quit" || line == "quit" || line == "exit" {
				return nil
			}
			if err := a.demoLine(ctx, c, line); !isExitCode(err) {
				a.printError(err)
			}
		}
	}
}

func (a *app) printDemoHelp() {
	a.printf("\n"+demoHelp+"\n", strings.Trim(fmt.Sprint(simulators.Faults()), "[]"))
}

func (a *app) demoLine(ctx context.Context, c *client.Client, line string) error {
	var change api.Meddle
	var err error
	switch words := strings.Fields(line); {
	case line == "":
		return nil
	case !strings.HasPrefix(line, "/"):
		return a.sayInDemo(ctx, c, line)
	case line == "/truth":
		return a.showTruth(ctx, c)
	case words[0] == "/fault" && len(words) == 3:
		change.Fault = simulators.Fault(words[2])
	case words[0] == "/heal" && len(words) == 2:
		change.Heal = true
	case words[0] == "/press" && len(words) > 2:
		if change.Press, err = parseSettings(words[2:]); err != nil {
			return err
		}
	default:
		a.printDemoHelp()
		return nil
	}
	truth, err := meddle(ctx, c, strings.Fields(line)[1], change)
	if err == nil {
		a.printf("  %s is truly %s; faults: %v\n", truth.Device, rounded(truth.Truth), truth.Faults)
	}
	return err
}

func meddle(ctx context.Context, c *client.Client, id string, change api.Meddle) (api.Truth, error) {
	truth, err := client.Post[api.Truth](ctx, c, "/v1/sim/devices/"+segment(id), change)
	return truth, withSuggestion(ctx, c, err, []string{id})
}

// sayInDemo shows the answer beside the simulators' truth, which is what it must match.
func (a *app) sayInDemo(ctx context.Context, c *client.Client, text string) error {
	result, err := client.Post[agent.Result](ctx, c, "/v1/ask", agent.Ask{Text: text, Conversation: "demo"})
	if err != nil {
		return err
	}
	truths, err := client.Get[[]api.Truth](ctx, c, "/v1/sim/devices")
	if err != nil {
		return err
	}
	if err := show(a, result, func() {
		a.printf("%s\n", result.Reply)
		for _, r := range result.Writes {
			a.printf("  %s\n", receiptLine(r))
			for _, truth := range truths {
				if truth.Device == r.Device {
					a.printf("  the simulator's truth: %s\n", rounded(truth.Truth))
				}
			}
		}
	}); err != nil {
		return err
	}
	return exitForTask(result)
}

func (a *app) showTruth(ctx context.Context, c *client.Client) error {
	statuses, err := client.Get[[]devices.Status](ctx, c, "/v1/devices")
	if err != nil {
		return err
	}
	believed := map[string]string{}
	for _, s := range statuses {
		believed[s.ID] = rounded(s.State)
	}
	truths, err := client.Get[[]api.Truth](ctx, c, "/v1/sim/devices")
	if err != nil {
		return err
	}
	return list(a, truths, "", []string{"DEVICE", "TRUTH", "GATEWAY", "FAULTS"}, func(t api.Truth) []string {
		return []string{t.Device, rounded(t.Truth), believed[t.Device], strings.Trim(fmt.Sprint(t.Faults), "[]")}
	})
}

// rounded spells a state without the noise that a simulator's sums gather.
func rounded(state devices.State) string {
	const scale = 1e4
	shown := devices.State{}
	for name, value := range state {
		if shown[name] = value; value.Type() == devices.TypeNumber {
			shown[name] = devices.Number(math.Round(value.Number()*scale) / scale)
		}
	}
	return shown.String()
}
