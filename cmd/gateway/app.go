package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/store/tokens"
)

const installedConfig = config.Installed

// app is what every command shares.
type app struct {
	in          io.Reader
	out, errOut io.Writer

	configPath, url string
	json            bool
	// began is true once the command line has been accepted.
	began bool
	// tokenFile is where the client's token came from, unless that was the environment.
	tokenFile string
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
		err = devices.Errorf(devices.ErrNotFound, "there is no config %s; name one with --config, or make one with: gateway setup", a.findConfig())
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
			return nil, noToken(err, "there is no config "+a.findConfig()+" to find the gateway by; name it with --config, or set READBACK_TOKEN")
		}
		return c, nil
	}
	if c.URL = cmp.Or(c.URL, cfg.HTTP.LocalURL()); cfg.HTTP.TLS.On() && c.URL == cfg.HTTP.LocalURL() {
		if c.HTTP, err = trustOnly(cfg.HTTP.TLS.Cert); err != nil {
			return nil, fmt.Errorf("http.tls: %w", err)
		}
	}
	if c.Token == "" {
		a.tokenFile = filepath.Join(cfg.DataDir, tokens.OwnerFile)
		if c.Token, err = tokens.ReadOwner(cfg.DataDir); err != nil {
			return nil, noToken(err, a.tokenFile+" does not exist yet; start the gateway with: gateway serve, or set READBACK_TOKEN")
		}
	}
	return c, nil
}

// simulationHint is there because a simulation's token is in no file.
const simulationHint = "\nFor a demo or a simulation, paste the export line that it printed."

// noToken explains why the config or the token's file could not be read.
func noToken(err error, ifMissing string) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no token: " + ifMissing + simulationHint)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("no token: %w; set READBACK_TOKEN, or join the service's group and log in again: sudo adduser $USER readback", err)
	}
	return fmt.Errorf("no token: %w; set READBACK_TOKEN", err)
}

// explainRefusal says which token was refused. The gateway's own words are for those who write HTTP.
func (a *app) explainRefusal(c *client.Client, err error) error {
	var refused *client.Error
	if !errors.As(err, &refused) || refused.Status != http.StatusUnauthorized {
		return err
	}
	message := "the gateway at " + c.URL + " refuses the token in "
	if a.tokenFile == "" {
		message += "READBACK_TOKEN, which may have ended or be another gateway's; unset it to use the owner's"
	} else {
		message += a.tokenFile + "; if it was started with READBACK_TOKEN, set that here too"
	}
	return &client.Error{Status: refused.Status, Message: message + simulationHint}
}

// withClient makes a command's RunE out of work that needs the running gateway.
func (a *app) withClient(work func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.client()
		if err != nil {
			return err
		}
		return a.explainRefusal(c, work(cmd.Context(), c, args))
	}
}
