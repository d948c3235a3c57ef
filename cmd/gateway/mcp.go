package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/front/mcpserver"
	"readback/internal/store/tokens"
)

// unkeptTokenLasts bounds a token whose secret has nowhere to be kept.
const unkeptTokenLasts = 24 * time.Hour

func (a *app) mcpCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "mcp", Short: "Serve the running gateway to an MCP client over stdio", Args: cobra.NoArgs,
		Long: "Serve the running gateway to an MCP client over stdio.\n\n" +
			"Given a token without restrictions, it makes and keeps an agent's token of its own. Any other token is used as it is.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			token, err := a.mcpToken(ctx, c)
			if err != nil {
				return err
			}
			return mcpserver.Bridge(ctx, c.WithToken(token), versionString(), a.in, a.out)
		}),
	}}
}

// mcpToken keeps a model's calls apart from the owner's, in the journal and for undo.
func (a *app) mcpToken(ctx context.Context, c *client.Client) (string, error) {
	me, err := client.Get[api.Status](ctx, c, "/v1/status")
	if err != nil || me.Role != devices.Person || !me.Rights.Full() {
		return c.Token, err
	}
	dir, dirErr := os.UserConfigDir()
	sum := sha256.Sum256([]byte(c.URL + c.Token))
	path := filepath.Join(dir, "readback", fmt.Sprintf("mcp-%x.token", sum[:6]))
	if dirErr == nil {
		dirErr = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if kept, err := os.ReadFile(path); err == nil && dirErr == nil {
		if _, err := client.Get[api.Status](ctx, c.WithToken(string(kept)), "/v1/status"); err == nil {
			return string(kept), nil
		}
	}
	existing, err := client.Get[[]tokens.Token](ctx, c, "/v1/tokens")
	if err != nil {
		return "", err
	}
	token := tokens.Token{Name: "mcp", Holder: devices.Agent}
	if slices.ContainsFunc(existing, func(t tokens.Token) bool { return t.Name == token.Name }) {
		token.Name += "-" + strings.ToLower(rand.Text()[:6])
	}
	if i := slices.IndexFunc(existing, func(t tokens.Token) bool { return t.Name == me.Name }); i >= 0 && existing[i].Mode != devices.ModeUnattended {
		token.Mode = existing[i].Mode // never looser than the token that it comes from
	}
	if dirErr != nil {
		token.Expires = me.Time.Add(unkeptTokenLasts)
	}
	made, err := client.Post[api.NewToken](ctx, c, "/v1/tokens", token)
	if err != nil {
		return "", err
	}
	if dirErr == nil {
		dirErr = os.WriteFile(path, []byte(made.Secret), 0o600)
	}
	if dirErr != nil {
		_, _ = fmt.Fprintln(a.errOut, errors.Join(fmt.Errorf("the token %s cannot be kept for next time", made.Name), dirErr))
	}
	return made.Secret, nil
}
