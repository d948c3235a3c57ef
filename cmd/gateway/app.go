package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/tokens"
)

const installedConfig = "/etc/readback/gateway.yaml"

// app is what every command shares.
type app struct {
	in          io.Reader
	out, errOut io.Writer

	configPath, url string
	json            bool
	// began is true once the command line has been accepted.
	began bool
}

// findConfig returns the config's path, which need not exist.
func (a *app) findConfig() string {
	if path := cmp.Or(a.configPath, os.Getenv("READBACK_CONFIG")); path != "" {
		return path
	}
	for _, path := range []string{"gateway.yaml", installedConfig} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return "gateway.yaml"
}

func (a *app) loadConfig(opts config.Options) (*config.Config, error) {
	a.adoptServiceEnv()
	cfg, err := config.Load(a.findConfig(), opts)
	if errors.Is(err, fs.ErrNotExist) {
		err = devices.Errorf(devices.ErrNotFound, "there is no config %s; name one with --config, or make one with: gateway init", a.findConfig())
	}
	return cfg, err
}

// client finds the running gateway: by flag and environment, or else through the config.
func (a *app) client() (*client.Client, error) {
	a.adoptServiceEnv()
	c := &client.Client{URL: cmp.Or(a.url, os.Getenv("READBACK_URL")), Token: strings.TrimSpace(os.Getenv("READBACK_TOKEN"))}
	if c.URL != "" && !strings.Contains(c.URL, "://") {
		c.URL = "http://" + c.URL
	}
	cfg, err := config.Locate(a.findConfig())
	if err != nil {
		if c.URL = cmp.Or(c.URL, "http://"+config.DefaultListen); c.Token == "" {
			return nil, fmt.Errorf("no token: set READBACK_TOKEN, or name the gateway's config with --config (%w)", err)
		}
		return c, nil
	}
	if c.URL = cmp.Or(c.URL, cfg.HTTP.LocalURL()); cfg.HTTP.TLS.On() && c.URL == cfg.HTTP.LocalURL() {
		if c.HTTP, err = trustOnly(cfg.HTTP.TLS.Cert); err != nil {
			return nil, fmt.Errorf("http.tls: %w", err)
		}
	}
	if c.Token == "" {
		if c.Token, err = tokens.ReadOwner(cfg.DataDir); err != nil {
			return nil, fmt.Errorf("no token: set READBACK_TOKEN, or start the gateway once and join its group (%w)", err)
		}
	}
	return c, nil
}

// withClient makes a command's RunE out of work that needs the running gateway.
func (a *app) withClient(work func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.client()
		if err != nil {
			return err
		}
		return work(cmd.Context(), c, args)
	}
}
