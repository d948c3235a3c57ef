package main

import (
	"context"
	"net"
	"net/url"
	"strings"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"readback/internal/client"
	"readback/internal/front/api"
)

func (a *app) dashboardCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "open", Short: "Print a link, and a QR code, that sign in to the dashboard once", Args: cobra.NoArgs,
		Long: "Print a link that signs one browser in to the dashboard, with the rights of the token in use.\n" +
			"With http.public_url in the config, the link is for a phone and comes with a QR code.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			link, err := newLink(ctx, c)
			if err != nil {
				return err
			}
			return show(a, link, func() { a.printLink(link) })
		}),
	}}
}

func newLink(ctx context.Context, c *client.Client) (api.Link, error) {
	return client.Post[api.Link](ctx, c, "/v1/links", struct{}{})
}

func (a *app) printLink(link api.Link) {
	a.printf("%s\nThis link signs one browser in, until %s.\n", link.URL, clockTime(link.Expires))
	if isLoopback(link.URL) {
		a.printf("It works on this machine only. For a phone, set http.listen and http.public_url.\n")
		return
	}
	code, err := qrcode.New(link.URL, qrcode.Low)
	if err != nil {
		a.printError(err)
		return
	}
	a.printf("\n%s\n", strings.TrimRight(code.ToSmallString(false), "\n"))
}

func isLoopback(link string) bool {
	parsed, err := url.Parse(link)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// printSignIn is the demo's link to the dashboard.
func (a *app) printSignIn(ctx context.Context, c *client.Client) {
	link, err := newLink(ctx, c)
	if err != nil {
		a.printError(err)
		return
	}
	a.printf("  Dashboard: %s\n", link.URL)
}
