package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/hub"
	"readback/internal/words"
	"readback/reconcile"
)

func (a *app) safetyCommands() []*cobra.Command {
	decide := func(name, short string, approve bool) *cobra.Command {
		return &cobra.Command{
			Use: name + " WRITE_ID", Short: short, Args: cobra.ExactArgs(1),
			RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
				r, err := client.Post[devices.Receipt](ctx, c, "/v1/approvals/"+segment(args[0]), api.Decision{Approve: &approve})
				switch {
				case err != nil:
					return err
				case approve:
					return a.showReceipt(r)
				}
				return show(a, r, func() { a.printReceipt(r) })
			}),
		}
	}
	return []*cobra.Command{
		{Use: "estop", Short: "Emergency stop: stop every valve, motor and cover until you resume", Args: cobra.NoArgs, RunE: a.withClient(a.estop)},
		{
			Use: "resume", Short: "Lift the emergency stop; nothing starts by itself", Args: cobra.NoArgs,
			RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
				return a.done("Starts are allowed again.")(client.Post[api.OK](ctx, c, "/v1/resume", struct{}{}))
			}),
		},
		{Use: "status", Short: "Show the alerts and latches that need a person", Args: cobra.NoArgs, RunE: a.withClient(a.status)},
		{Use: "approvals", Short: "List the writes that wait for a person", Args: cobra.NoArgs, RunE: a.withClient(a.approvals)},
		decide("approve", "Let a waiting write go ahead", true),
		decide("deny", "Refuse a waiting write", false),
		{Use: "acknowledge [SENSOR]", Aliases: []string{"ack"}, Short: "Stop an alarm, or all, from being repeated", Args: cobra.MaximumNArgs(1), RunE: a.withClient(a.acknowledge)},
		a.holdCommand(),
		a.resetCommand(),
	}
}

func (a *app) acknowledge(ctx context.Context, c *client.Client, args []string) error {
	ended, err := client.Post[[]devices.Alert](ctx, c, "/v1/alarms/acknowledge", api.Acknowledgement{ID: strings.Join(args, "")})
	if err != nil {
		return err
	}
	return show(a, ended, func() {
		for _, alert := range ended {
			a.printf("Acknowledged: %s\n", alert.Message)
		}
		if len(ended) == 0 {
			a.printf("There is no alarm.\n")
		}
	})
}

func (a *app) resetCommand() *cobra.Command {
	var req api.ResetRequest
	cmd := &cobra.Command{
		Use: "reset TRIP_OR_DEVICE", Short: "Lift a trip or a device's lockout", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeDevice,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			id := args[0]
			message := id + " is reset. Nothing was started."
			if req.WriteOff {
				message += " The gateway no longer pursues any shut-off of it."
			}
			if err := a.done(message)(client.Post[api.OK](ctx, c, "/v1/trips/"+segment(id)+"/reset", req)); err != nil {
				return err
			}
			alerts, _ := client.Get[[]devices.Alert](ctx, c, "/v1/alerts") // the reset is done all the same
			if slices.ContainsFunc(alerts, func(alert devices.Alert) bool { return alert.Kind == devices.AlertShutOff && alert.Device == id }) {
				a.warn("its shut-off is still owed. If you have seen that it is off, or it is gone, run: gateway reset --write-off " + id)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&req.WriteOff, "write-off", false, "you have looked for yourself: also drop an owed shut-off, or the last word of a trip's sensor")
	return cmd
}

// done prints a message if an operation that has no other answer went well.
func (a *app) done(message string) func(api.OK, error) error {
	return func(ok api.OK, err error) error {
		if err != nil {
			return err
		}
		return show(a, ok, func() { a.printf("%s\n", message) })
	}
}

func (a *app) estop(ctx context.Context, c *client.Client, _ []string) error {
	answer, err := client.Post[api.Receipts](ctx, c, "/v1/estop", struct{}{})
	if err != nil {
		return err
	}
	return cmp.Or(show(a, answer, func() {
		a.printf("The emergency stop is latched. Lift it with: gateway resume\n")
		if answer.Storage != "" {
			a.printf("It could not be stored (%s), so a restart would lift it.\n", answer.Storage)
		}
		if answer.Say != "" {
			a.printf("%s\n", answer.Say)
		}
		for i, stop := range answer.Stops {
			if stop.Status == api.Undecided {
				a.printf("%-18s %s is undecided and was not started here, so check it yourself\n", "LEFT ALONE", stop.Device)
			} else {
				a.printStop(stop, answer.Writes[i])
			}
		}
	}), exitFor(answer.Outcome))
}

func (a *app) printStop(stop api.Stop, r devices.Receipt) {
	a.printf("%-18s", map[api.StopStatus]string{
		api.Stopped: "stopped", api.WasNotRunning: "was not running", api.NotConfirmed: "NOT YET CONFIRMED",
	}[stop.Status])
	a.printf(" %s\n", receiptLine(r))
	if stop.Status == api.NotConfirmed && r.Action == devices.Stop {
		a.printf("  go and look; if it is out of reach, it is stopped when it comes back; more: gateway why %s\n", r.ID)
	} else if stop.Status == api.NotConfirmed {
		a.printf("  the gateway goes on trying; more: gateway why %s\n", r.ID)
	}
}

func (a *app) approvals(ctx context.Context, c *client.Client, _ []string) error {
	waiting, err := client.Get[[]devices.Receipt](ctx, c, "/v1/approvals")
	if err != nil {
		return err
	}
	err = list(a, waiting, "Nothing is waiting.", []string{"WRITE", "DEVICE", "ASKED", "BY", "EXPIRES", "WHY"}, func(r devices.Receipt) []string {
		return []string{r.ID, r.Device, r.Request().String(), r.By, clockTime(r.Expires), r.Reason}
	})
	if err != nil || a.json {
		return err
	}
	alerts, err := client.Get[[]devices.Alert](ctx, c, "/v1/alerts")
	for _, alert := range alerts {
		if alert.Kind == devices.AlertApproval {
			a.printAlert("", alert)
		}
	}
	return err
}

func (a *app) status(ctx context.Context, c *client.Client, _ []string) error {
	var report struct {
		api.Status
		Alerts []devices.Alert  `json:"alerts"`
		Holds  []reconcile.Hold `json:"holds"`
	}
	var err error
	if report.Status, err = client.Get[api.Status](ctx, c, "/v1/status"); err != nil {
		return err
	}
	if report.Alerts, err = client.Get[[]devices.Alert](ctx, c, "/v1/alerts"); err != nil {
		return err
	}
	if report.Holds, err = client.Get[[]reconcile.Hold](ctx, c, "/v1/holds"); err != nil {
		return err
	}
	return show(a, report, func() {
		a.printf("The gateway at %s is running. You are %s (%s).\n", c.URL, report.Name, report.Role)
		if report.Simulated {
			a.printf("It is a simulation. Nothing real is touched.\n")
		}
		var say words.Speaker
		if report.BrokerError != "" {
			a.printf("%s: %s\n", say.BrokerDown().Say, report.BrokerError)
		}
		if report.ReloadError != "" {
			a.printf("%s: %s\n", say.ReloadRefused().Say, report.ReloadError)
		}
		if !report.ClockTrusted {
			a.printf("%s\n", say.NoClock().Say)
		}
		for _, alert := range report.Alerts {
			a.printAlert("", alert)
		}
		for _, hold := range report.Holds {
			a.printHold(hold)
		}
		if len(report.Alerts) == 0 {
			a.printf("There are no alerts.\n")
		}
		a.printGlance(ctx, c)
	})
}

// printGlance adds what the dashboard shows besides alerts and holds.
func (a *app) printGlance(ctx context.Context, c *client.Client) {
	overview, _ := client.Get[hub.Overview](ctx, c, "/v1/overview") // the alerts are told all the same
	for _, card := range overview.Cards {
		if card.Kind == "shut" {
			a.printf("%s\n", card.Say)
		}
	}
	for _, group := range overview.Glance {
		a.printf("%s\n", group.Say)
	}
}

func (a *app) printHold(h reconcile.Hold) {
	until := "it is released"
	if !h.Until.IsZero() {
		until = homeTime(h.Until)
	}
	a.printf("Hold %s: no starts of %s until %s. %s\n", h.ID, strings.Join(h.Devices, ", "), until, h.Reason)
	if !h.Durable {
		a.printf("It could not be stored, so a restart would lift it.\n")
	}
}

func (a *app) holdCommand() *cobra.Command {
	var req reconcile.HoldRequest
	var until string
	listHolds := func(ctx context.Context, c *client.Client, _ []string) error {
		holds, err := client.Get[[]reconcile.Hold](ctx, c, "/v1/holds")
		if err != nil {
			return err
		}
		return list(a, holds, "There are no holds.", []string{"HOLD", "DEVICES", "UNTIL", "BY", "REASON"}, func(h reconcile.Hold) []string {
			return []string{h.ID, strings.Join(h.Devices, ","), homeTime(h.Until), h.By, h.Reason}
		})
	}
	cmd := &cobra.Command{
		Use: "hold [ID...]", Short: "Pause the starts of devices, or list the holds", Args: cobra.ArbitraryArgs, ValidArgsFunction: a.completeDevice,
		Example: "  gateway hold --area Garden --until friday --reason \"new seed\"\n  gateway hold zone_lawn --for 48h\n  gateway hold release HOLD_ID",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) (err error) {
			if req.Devices = args; len(args) == 0 && req.Area == "" && req.Kind == "" && req.For == 0 && until == "" {
				return listHolds(ctx, c, nil)
			}
			if until != "" {
				if req.Until, err = untilAtHome(ctx, c, until); err != nil {
					return err
				}
			}
			hold, err := client.Post[reconcile.Hold](ctx, c, "/v1/holds", req)
			if err != nil {
				return withSuggestion(ctx, c, err, req.Devices, req.Area)
			}
			return show(a, hold, func() { a.printHold(hold) })
		}),
	}
	cmd.Flags().TextVar(&req.For, "for", devices.Duration(0), "a `duration`, like 48h; 0s is until it is released")
	cmd.Flags().StringVar(&until, "until", "", `its end: friday, tomorrow, 18:00, 2027-03-01 or "2027-03-01 06:00"`)
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why, for whoever is denied")
	cmd.Flags().StringVar(&req.Area, "area", "", "hold an area's valves and motors")
	cmd.Flags().StringVar((*string)(&req.Kind), "kind", "", "hold the devices of a kind")
	cmd.AddCommand(&cobra.Command{Use: "list", Short: "List the holds", Args: cobra.NoArgs, RunE: a.withClient(listHolds)}, &cobra.Command{
		Use: "release HOLD_ID", Short: "Lift a hold", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			return a.done("The hold is lifted.")(client.Delete[api.OK](ctx, c, "/v1/holds/"+segment(args[0])))
		}),
	})
	return cmd
}

// untilAtHome reads a day or a time by the gateway's clock and zone, which need not be this machine's.
func untilAtHome(ctx context.Context, c *client.Client, text string) (time.Time, error) {
	status, err := client.Get[api.Status](ctx, c, "/v1/status")
	if err != nil {
		return time.Time{}, err
	}
	now := status.Time
	// The time alone has today's offset, and the clocks may change before the day comes.
	if zone, err := time.LoadLocation(status.Timezone); err == nil && status.Timezone != "" {
		now = now.In(zone)
	}
	return parseUntil(text, now)
}

// parseUntil reads a day as its beginning and a time of day as its next coming, in local time.
func parseUntil(text string, now time.Time) (time.Time, error) {
	for days := 1; days <= 7; days++ {
		day := time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, now.Location())
		if strings.EqualFold(text, day.Weekday().String()) || strings.EqualFold(text, "tomorrow") {
			return day, nil
		}
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		day := now.Day()
		if clock.Hour()*60+clock.Minute() <= now.Hour()*60+now.Minute() {
			day++
		}
		return time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), 0, 0, now.Location()), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, devices.Errorf(devices.ErrInvalid, "%.40q is not a day or time; write it like friday, 18:00, 2027-03-01 or \"2027-03-01 06:00\"", text)
}
