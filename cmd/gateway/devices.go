package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
	"readback/internal/front/api"
)

const progressEvery = 500 * time.Millisecond

// segment makes a user's text one step of a path.
func segment(text string) string { return strings.ReplaceAll(url.PathEscape(text), ".", "%2E") }

func (a *app) deviceCommands() []*cobra.Command {
	var fresh, cached bool
	listCmd := &cobra.Command{
		Use: "devices", Short: "List the devices and what is known of them", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			statuses, err := client.Get[[]devices.Status](ctx, c, fmt.Sprint("/v1/devices?fresh=", fresh))
			if err != nil {
				return err
			}
			return list(a, statuses, "There are no devices.", statusHeading, statusRow)
		}),
	}
	listCmd.Flags().BoolVar(&fresh, "fresh", false, "ask every device now")
	get := &cobra.Command{
		Use: "get ID", Short: "Ask a device for its state", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeDevice,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			s, err := client.Get[devices.Status](ctx, c, fmt.Sprint("/v1/devices/", segment(args[0]), "?fresh=", !cached))
			if err == nil {
				err = show(a, s, func() { a.table([][]string{statusHeading, statusRow(s)}) })
			}
			if err == nil && !cached && !s.Available {
				return exitUnknown
			}
			return withSuggestion(ctx, c, err, args)
		}),
	}
	get.Flags().BoolVar(&cached, "cached", false, "show what is known without asking")
	get.Flags().Bool("fresh", true, "ask the device now, which is the default")
	return []*cobra.Command{listCmd, get, a.setCommand()}
}

var statusHeading = []string{"ID", "KIND", "AREA", "STATE", "EVIDENCE", "SEEN", "NOTE"}

func statusRow(s devices.Status) []string {
	var notes []string
	if !s.Available || s.Problem != "" {
		notes = append(notes, cmp.Or(s.Problem, "unavailable"))
	}
	if len(s.Wanted) > 0 {
		notes = append(notes, "wanted: "+s.Wanted.String())
	}
	if !s.Until.IsZero() {
		notes = append(notes, "until "+s.Until.Local().Format(time.TimeOnly))
	}
	if s.LockedOut {
		notes = append(notes, "locked out")
	}
	for _, b := range s.Budgets {
		notes = append(notes, fmt.Sprintf("%g of %g %s left", b.Left, b.Limit, b.Unit))
	}
	return []string{s.ID, string(s.Kind), s.Area, cmp.Or(s.State.String(), "?"), string(s.Evidence), age(s.Time), strings.Join(notes, "; ")}
}

func (a *app) setCommand() *cobra.Command {
	var body api.GroupWrite
	var runFor, key string
	var noWait bool
	cmd := &cobra.Command{
		Use: "set ID[,ID...] PROPERTY=VALUE...", Short: "Write to a device, and read it back",
		Example: `  gateway set porch_light on=false
  gateway set garden_valve open=true --for 10m
  gateway set feeder dispense portions=2
  gateway set blinds stop
  gateway set --area Kitchen --kind light on=false`,
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeDevice,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			if body.Area == "" && body.Kind == "" {
				if len(args) < 2 {
					return devices.Errorf(devices.ErrInvalid, "name a device and what to set, like: gateway set porch_light on=true")
				}
				body.Devices, args = strings.Split(args[0], ","), args[1:]
			}
			if err := parseWrite(&body.Write, args, runFor); err != nil {
				return err
			}
			c.Header = http.Header{"Idempotency-Key": {key}}
			if len(body.Devices) == 1 {
				return withSuggestion(ctx, c, a.setOne(ctx, c, body.Devices[0], body.Write, noWait), body.Devices)
			}
			body.Wait = new(!noWait)
			err := a.showReceipts(client.Post[api.Receipts](ctx, c, "/v1/writes", body))
			return withSuggestion(ctx, c, err, body.Devices, body.Area)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&runFor, "for", "", "switch off again after this time, like 10m")
	flags.BoolVar(&body.DryRun, "dry-run", false, "run every check and send nothing")
	flags.BoolVar(&noWait, "no-wait", false, "return as soon as the write is under way")
	flags.StringVar(&key, "key", "", "an idempotency key: a repeat returns the first receipt")
	flags.StringVar(&body.Area, "area", "", "write to the devices of an area")
	flags.StringVar((*string)(&body.Kind), "kind", "", "write to the devices of a kind")
	return cmd
}

func parseWrite(body *api.Write, args []string, runFor string) (err error) {
	if len(args) > 0 && !strings.Contains(args[0], "=") {
		body.Action, args = devices.Action(args[0]), args[1:]
		if body.Action != devices.Stop && body.Action != devices.Dispense {
			return devices.Errorf(devices.ErrInvalid, "%.40q is not a setting like on=false or open=true, nor the action stop or dispense", body.Action)
		}
	}
	if body.Set, err = parseSettings(args); err != nil {
		return err
	}
	if !body.Set["for"].IsZero() {
		return devices.Errorf(devices.ErrInvalid, "give the time as a flag, like --for 10m")
	}
	if action := body.Set["action"]; !action.IsZero() {
		body.Action = devices.Action(action.String())
		delete(body.Set, "action")
	}
	if portions := body.Set["portions"]; !portions.IsZero() {
		count := int(portions.Number())
		if devices.Number(float64(count)) != portions {
			return devices.Errorf(devices.ErrInvalid, "portions must be a whole number")
		}
		body.Action, body.Portions = cmp.Or(body.Action, devices.Dispense), &count
		delete(body.Set, "portions")
	}
	if runFor != "" {
		body.For = new(devices.Duration)
		if err := body.For.UnmarshalText([]byte(runFor)); err != nil {
			return devices.Errorf(devices.ErrInvalid, "--for: %v", err)
		}
	}
	return nil
}

func parseSettings(args []string) (devices.State, error) {
	set := devices.State{}
	for _, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		property := devices.Property(strings.ToLower(name))
		if !ok || !set[property].IsZero() {
			return nil, devices.Errorf(devices.ErrInvalid, "give each property once, like on=false; not %.40q", arg)
		}
		set[property] = yamlfile.ParseValue(value)
	}
	return set, nil
}

// setOne follows the write, and shows a slow device's progress on a terminal.
func (a *app) setOne(ctx context.Context, c *client.Client, id string, body api.Write, noWait bool) error {
	follow := !noWait && !a.json && isTerminal(a.errOut)
	body.Wait = new(!noWait && !follow)
	r, err := client.Post[devices.Receipt](ctx, c, "/v1/devices/"+segment(id)+"/writes", body)
	for began := time.Now(); follow && err == nil && r.Outcome == devices.Pending; {
		r, err = client.Get[devices.Receipt](ctx, c, fmt.Sprint("/v1/writes/", r.ID, "?wait=", progressEvery))
		progress := ""
		if err == nil && r.Outcome == devices.Pending {
			progress = fmt.Sprintf("%s: %s (%.0fs)", id, cmp.Or(r.Observed.String(), "waiting for an answer"), time.Since(began).Seconds())
		}
		_, _ = fmt.Fprint(a.errOut, "\r\x1b[K", plainLines(progress))
	}
	if err != nil {
		return err
	}
	return a.showReceipt(r)
}

func (a *app) showReceipts(answer api.Receipts, err error) error {
	if err != nil {
		return err
	}
	return cmp.Or(show(a, answer, func() {
		for _, r := range answer.Writes {
			a.printReceipt(r)
		}
	}), exitFor(answer.Outcome))
}

// completeDevice offers device ids, and then that device's properties.
func (a *app) completeDevice(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	c, err := a.client()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
	defer cancel()
	statuses, _ := client.Get[[]devices.Status](ctx, c, "/v1/devices") // without a gateway there is nothing to offer
	var choices []cobra.Completion
	directive := cobra.ShellCompDirectiveNoFileComp
	for _, s := range statuses {
		if len(args) == 0 {
			choices = append(choices, cobra.CompletionWithDesc(s.ID, s.Name))
		}
		if len(args) == 0 || s.ID != args[0] || cmd.Name() != "set" {
			continue
		}
		directive |= cobra.ShellCompDirectiveNoSpace
		for _, spec := range s.Properties {
			if name := string(spec.Name); spec.Writable && spec.Type == devices.TypeBool {
				choices = append(choices, name+"=true", name+"=false")
			} else if spec.Writable {
				choices = append(choices, name+"=")
			}
		}
		for _, action := range s.Actions {
			choices = append(choices, string(action))
		}
	}
	return choices, directive
}
