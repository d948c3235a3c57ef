package main

import (
	"context"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"readback/internal/client"
	"readback/internal/front/hapbridge"
)

func (a *app) homeKitCommands() []*cobra.Command {
	homeKit := parentCommand("homekit", "Add the house to Apple Home, and pair HomeKit accessories")
	homeKit.AddCommand(&cobra.Command{
		Use: "status", Short: "Say whether the bridge is paired", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			info, err := client.Get[hapbridge.Info](ctx, c, "/v1/homekit")
			if err != nil {
				return err
			}
			return show(a, info, func() {
				a.printf("%s (%s) listens on %s. Accessories: %d. Pairings: %d.\n", info.Name, info.ID, info.Address, info.Accessories, info.Pairings)
			})
		}),
	}, &cobra.Command{
		Use: "code", Short: "Open the bridge for pairing, and show its code", Args: cobra.NoArgs,
		RunE: a.withClient(a.showHomeKitCode),
	}, &cobra.Command{
		Use: "reset", Short: "Forget every home that the bridge is paired with, and take a new code", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			info, err := client.Post[hapbridge.Info](ctx, c, "/v1/homekit/reset", struct{}{})
			if err != nil {
				return err
			}
			return show(a, info, func() {
				a.printf("The bridge is reset. Remove the old one in the Home app, then run: gateway homekit code\n")
			})
		}),
	})
	homeKit.AddCommand(a.accessoryCommands()...)
	return []*cobra.Command{homeKit}
}

func (a *app) showHomeKitCode(ctx context.Context, c *client.Client, _ []string) error {
	info, err := client.Post[hapbridge.Info](ctx, c, "/v1/homekit/code", struct{}{})
	if err != nil {
		return err
	}
	code, err := qrcode.New(info.URI, qrcode.Medium)
	if err != nil {
		return err
	}
	return show(a, info, func() {
		a.printf("%s\nIn the Home app, choose Add Accessory and scan this, or enter %s.\n", code.ToSmallString(false), info.PIN)
		a.printf("Pairing is open until %s, for %d attempts.\n", clockTime(info.Until), hapbridge.PairingAttempts)
	})
}
