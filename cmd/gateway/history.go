package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
	"readback/internal/front/api"
)

var outcomes = []devices.Outcome{
	devices.Verified, devices.Denied, devices.Failed, devices.Unknown, devices.AwaitingApproval, devices.Pending, devices.Superseded, devices.Planned,
}

func (a *app) historyCommands() []*cobra.Command {
	var after, outcome string
	var limit int
	watch := &cobra.Command{
		Use: "watch", Short: "Follow verified changes and alerts", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error { return a.watch(ctx, c, after) }),
	}
	watch.Flags().StringVar(&after, "after", "", "begin after the event with this seq; 0 for all")
	log := &cobra.Command{
		Use: "log [ID]", Short: "List the latest writes, of all devices or of one", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeDevice,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			if outcome != "" && !slices.Contains(outcomes, devices.Outcome(outcome)) {
				return devices.Errorf(devices.ErrInvalid, "there is no outcome %.40q; %s", outcome, yamlfile.Suggest(outcome, outcomes))
			}
			query := url.Values{"device": args, "outcome": {outcome}, "limit": {strconv.Itoa(limit)}}
			receipts, err := client.Get[[]devices.Receipt](ctx, c, "/v1/writes?"+query.Encode())
			if err != nil {
				return err
			}
			if len(receipts) == 0 && len(args) > 0 { // a device that has left the config keeps its writes
				a.warn(findTypo(ctx, c, args, nil))
			}
			heading := []string{"TIME", "DEVICE", "ASKED", "BY", "OUTCOME", "WRITE"}
			return list(a, receipts, "There are no writes.", heading, func(r devices.Receipt) []string {
				return []string{clockTime(r.Time), r.Device, r.Request().String(), r.By, string(r.Outcome), r.ID}
			})
		}),
	}
	log.Flags().StringVar(&outcome, "outcome", "", "only writes with this outcome")
	log.Flags().IntVarP(&limit, "limit", "n", 20, "how many")
	why := &cobra.Command{
		Use: "why ID", Short: "Tell the story of one write or task", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error { return a.why(ctx, c, args[0]) }),
	}
	return []*cobra.Command{watch, log, why}
}

func (a *app) why(ctx context.Context, c *client.Client, id string) error {
	story, err := client.Get[api.Story](ctx, c, "/v1/writes/"+segment(id)+"/story")
	if codeOf(err) == exitInvalid {
		if found, taskErr := a.explainTask(ctx, c, id); found {
			return taskErr
		}
	}
	if err != nil {
		return err
	}
	return show(a, story, func() {
		r := story.Receipt
		a.printf("Write %s to %s, at %s\n", r.ID, r.Device, clockTime(r.Time))
		if r.Task != "" {
			a.printf("Part of task %s\n", r.Task)
		}
		for _, step := range story.Steps {
			a.printf("  %+9.3fs  %-8s  %s\n", step.Time.Sub(r.Time).Seconds(), step.Stage, step.Detail)
		}
		a.printf("%s\n", receiptLine(r))
	})
}

// watch picks up where it left off when the gateway comes back.
func (a *app) watch(ctx context.Context, c *client.Client, after string) error {
	include := "alert"
	if a.json {
		include = "" // one kind of line, for scripts
	}
	for first := true; ; first = false {
		err := c.Stream(ctx, "/v1/events?"+url.Values{"after": {after}, "include": {include}}.Encode(), func(name string, data []byte) {
			var event devices.Event
			var alert devices.Alert
			if name == "" && json.Unmarshal(data, &event) == nil {
				after = strconv.FormatInt(event.Seq, 10)
				a.printEvent(event, data)
			} else if json.Unmarshal(data, &alert) == nil {
				a.printAlert("ALERT  ", alert)
			}
		})
		var refused *client.Error
		var unreachable *net.OpError
		if ctx.Err() == nil && (errors.As(err, &refused) || (first && errors.As(err, &unreachable) && unreachable.Op == "dial")) {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

func (a *app) printEvent(event devices.Event, raw []byte) {
	if a.json {
		a.printf("%s\n", raw)
		return
	}
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(event.Changes)) {
		changes = append(changes, fmt.Sprintf("%s %s -> %s", name, event.Changes[name].From, event.Changes[name].To))
	}
	if event.Press != "" {
		changes = append(changes, "press "+event.Press)
	}
	a.printf("%s  #%d  %s  %s  (%s, %s)\n", clockTime(event.Time), event.Seq, event.Device, strings.Join(changes, ", "), event.Cause, event.Evidence)
}
