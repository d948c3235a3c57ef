package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/front/api"
	"readback/internal/setup/discover"
)

const (
	startWait = time.Minute
	// answerWait is how long the devices have to answer the gateway's first read.
	answerWait = 5 * time.Second
)

// setupReport is what gateway setup has done.
type setupReport struct {
	Config string `json:"config"`
	discover.Result
	// Silent are the devices that have not answered, and Link signs in. Both need a gateway that was started.
	Silent []string  `json:"silent,omitempty"`
	Link   *api.Link `json:"link,omitempty"`
}

// finish starts the gateway: as the service, or else in this process until it is interrupted.
func (g *guide) finish(ctx context.Context) error {
	report := setupReport{Config: g.path, Result: g.found}
	g.note("\nWrote %s.", g.path)
	switch {
	case g.noStart:
		return show(g.app, report, func() { g.printAdvice() })
	case g.service != nil:
		if err := g.service.start(ctx); err != nil {
			return fmt.Errorf("the service did not start; to see why, run: sudo gateway doctor\n%w", err)
		}
		return g.welcome(ctx, report)
	case g.packaged:
		return errors.New("systemd is not running, so the service cannot be started; run gateway serve as the user " + serviceName)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- g.serve(ctx, false, slog.LevelError)
		stop()
	}()
	if err := g.welcome(ctx, report); err != nil && ctx.Err() == nil {
		stop()
		return errors.Join(err, <-served)
	}
	if ctx.Err() == nil {
		g.note("\nThe gateway runs until you press Ctrl-C. To start it again: gateway serve")
	}
	return <-served
}

func (g *guide) welcome(ctx context.Context, report setupReport) error {
	var c *client.Client
	err := retryFor(ctx, startWait, func() (err error) {
		// The owner's token is made at the first start.
		if c, err = g.client(); err == nil {
			_, err = client.Get[api.Status](ctx, c, "/v1/status")
		}
		return err
	})
	if err != nil {
		return err
	}
	errSilent := errors.New("some are silent")
	err = retryFor(ctx, answerWait, func() (err error) {
		if report.Silent, err = silentDevices(ctx, c); err == nil && len(report.Silent) > 0 {
			return errSilent
		}
		return err
	})
	if err != nil && !errors.Is(err, errSilent) {
		return err
	}
	link, err := newLink(ctx, c)
	if err != nil {
		return err
	}
	report.Link = &link
	return show(g.app, report, func() {
		g.printf("The gateway runs, and has heard from %d of %d devices.\n", len(report.Devices)-len(report.Silent), len(report.Devices))
		if len(report.Silent) > 0 {
			g.printf("Not yet, as is usual on a battery: %s. To see why: gateway doctor\n", strings.Join(report.Silent, ", "))
		}
		g.printAdvice()
		g.printf("\n")
		g.printLink(link)
	})
}

// retryFor returns the last try's error.
func retryFor(ctx context.Context, limit time.Duration, try func() error) error {
	for end := time.Now().Add(limit); ; {
		if err := try(); err == nil || time.Now().After(end) || clock.Sleep(ctx, 100*time.Millisecond) != nil {
			return err
		}
	}
}

func silentDevices(ctx context.Context, c *client.Client) (ids []string, err error) {
	all, err := client.Get[[]devices.Status](ctx, c, "/v1/devices")
	for _, status := range all {
		if !status.Available || status.Evidence == devices.Assumed || status.Time.IsZero() {
			ids = append(ids, status.ID)
		}
	}
	return ids, err
}

func (g *guide) printAdvice() {
	sudo, start := "", "gateway serve"
	if g.packaged {
		sudo, start = "sudo ", "sudo systemctl restart readback"
	}
	if g.noStart {
		g.printf("To start the gateway with it: %s\n", start)
	}
	if g.section.Listen != "" {
		g.printf("Give each device this machine as its MQTT broker, with the user %s and the %s in %s.\n", g.section.Username, passwordVariable, config.EnvPath(g.path))
		g.printf("Then add them with: %sgateway discover --add\n", sudo)
	} else if len(g.found.Devices) == 0 {
		g.printf("No device was found. Check that yours use this broker, wake those on batteries, and run: %sgateway discover --add --wait 30s\n", sudo)
	}
	if open := len(g.undecided()); open > 0 {
		g.printf("Still undecided: %d. Each has a DECIDE in the config, and is left out of \"all\" until you settle that.\n", open)
	}
	if slices.ContainsFunc(g.found.Devices, func(d discover.Device) bool { return d.Safety != nil }) {
		g.printf("Before you rely on a valve or a motor, watch it once with: gateway prove ID\n")
	}
	if user := os.Getenv("SUDO_USER"); g.packaged && user != "" {
		g.printf("To use the gateway without sudo: sudo adduser %s readback, and log in again.\n", user)
	}
}
