package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/front/api"
)

func (a *app) accessoryCommands() []*cobra.Command {
	var request daemon.AccessoryRequest
	discover := &cobra.Command{
		Use: "discover", Short: "List the HomeKit accessories on the network", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := withController(cmd.Context(), a, "discover", request, func(c catalog.Accessories) ([]catalog.FoundAccessory, error) {
				return c.Discover(cmd.Context())
			})
			if err != nil {
				return err
			}
			return list(a, found, "No HomeKit accessory announces itself.", []string{"ID", "NAME", "MODEL", "ADDRESS", "PAIRED"}, accessoryRow)
		},
	}
	pair := &cobra.Command{
		Use: "pair ID|HOST:PORT", Short: "Pair an accessory, and print the config to add", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Accessory = args[0]; request.PIN == "" {
				request.PIN = a.askAccessoryCode()
			}
			offers, err := withController(cmd.Context(), a, "pair", request, func(c catalog.Accessories) ([]catalog.OfferedDevice, error) {
				return c.Pair(cmd.Context(), request.Accessory, request.PIN)
			})
			if err != nil {
				return err
			}
			return show(a, offers, func() { a.printf("%s", accessoryConfig(offers)) })
		},
	}
	pair.Flags().StringVar(&request.PIN, "pin", "", "the code on the accessory's label (default: read from standard input)")
	unpair := &cobra.Command{
		Use: "unpair ID", Short: "Free an accessory, and delete its keys", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Accessory = args[0]
			return a.done("The keys are deleted. Remove the accessory's devices from the config.")(
				withController(cmd.Context(), a, "unpair", request, func(c catalog.Accessories) (api.OK, error) {
					return api.OK{OK: true}, c.Unpair(cmd.Context(), request.Accessory, request.Forget)
				}))
		},
	}
	unpair.Flags().BoolVar(&request.Forget, "forget", false, "delete the keys even if the accessory does not answer or is running")
	return []*cobra.Command{discover, pair, unpair}
}

func (a *app) askAccessoryCode() string {
	if isTerminal(a.in) {
		_, _ = fmt.Fprint(a.errOut, "The accessory's code (leave it empty if it is paired already): ") // only a prompt
	}
	line, _ := bufio.NewReader(io.LimitReader(a.in, 100)).ReadString('\n') // no code is an answer too
	return strings.TrimSpace(line)
}

// withController has the running gateway do the work, since only its user can read the keys.
// Without one, as before the first start, it works on the data directory itself.
func withController[T any](ctx context.Context, a *app, action string, request daemon.AccessoryRequest, direct func(catalog.Accessories) (T, error)) (answer T, err error) {
	c, err := a.client()
	if err == nil {
		if _, down := client.Get[api.OK](ctx, c, "/healthz"); down == nil {
			return client.Post[T](ctx, c, "/v1/homekit/"+action, request)
		} else if cmp.Or(a.url, os.Getenv("READBACK_URL")) != "" {
			return answer, down
		}
	}
	dataDir := "data"
	if cfg, err := config.Locate(a.findConfig()); err == nil {
		dataDir = cfg.DataDir
	} else if cmp.Or(a.configPath, os.Getenv("READBACK_CONFIG")) != "" {
		return answer, devices.Errorf(devices.ErrNotFound, "%v", err)
	}
	if info, err := os.Stat(dataDir); err == nil && action == "pair" {
		if owner, ok := info.Sys().(*syscall.Stat_t); ok && int(owner.Uid) != os.Geteuid() {
			return answer, fmt.Errorf("%s belongs to another user, who could not read the keys; start the gateway, and pair again", dataDir)
		}
	}
	env := catalog.Env{DataDir: dataDir}
	return direct(env.HomeKit())
}

func accessoryRow(f catalog.FoundAccessory) []string {
	paired := "no"
	if f.Ours {
		paired = "with this gateway"
	} else if f.Paired {
		paired = "elsewhere"
	}
	return []string{f.ID, accessoryName(f.Name), accessoryName(f.Model), strings.Join(f.Addresses[:min(len(f.Addresses), 1)], ""), paired}
}

// accessoryName keeps a name that came over the network to one short line, with nothing that a config would expand.
func accessoryName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == '$' {
			return ' '
		}
		return r
	}, name)
	return strings.TrimSpace(fmt.Sprintf("%.48s", name))
}

// accessoryConfig is a valid config as it stands.
func accessoryConfig(offers []catalog.OfferedDevice) string {
	if len(offers) == 0 {
		return "# It is paired, but has no service that the gateway can use.\n"
	}
	text := []byte("# It is paired. Add these to the devices in your config.\ndevices:\n")
	notInID, taken := regexp.MustCompile(`[^a-z0-9]+`), map[string]bool{}
	for _, offer := range offers {
		name := accessoryName(offer.Name)
		base := cmp.Or(strings.Trim(notInID.ReplaceAllString(strings.ToLower(name), "_"), "_"), string(offer.Kind))
		id := base
		for n := 2; taken[id]; n++ {
			id = fmt.Sprintf("%s_%d", base, n)
		}
		taken[id] = true
		text = fmt.Appendf(text, "  - id: %q\n    name: %q\n    kind: %s\n", id, name, offer.Kind)
		if offer.Class != "" {
			text = fmt.Appendf(text, "    class: %s\n", offer.Class)
		}
		if len(offer.Properties) > 0 {
			text = fmt.Appendf(text, "    properties: %s\n", strings.ReplaceAll(fmt.Sprint(offer.Properties), " ", ", "))
		}
		text = fmt.Appendf(text, "    driver: {type: homekit, accessory: %q, aid: %d, service: %d", offer.Driver.Accessory, offer.Driver.AID, offer.Driver.Service)
		if offer.Driver.Stop {
			text = append(text, ", stop: true"...)
		}
		if offer.Driver.Timer {
			text = append(text, ", timer: true"...)
		}
		if offer.Driver.Step > 0 {
			text = fmt.Appendf(text, ", step: %d", offer.Driver.Step)
		}
		if offer.Driver.HeatOnly {
			text = append(text, ", heat_only: true"...)
		}
		if text = append(text, "}\n"...); offer.Kind == devices.Valve {
			text = append(text, "    safety: {max_on: 30m}   # the longest that it may stay open; for a main valve use preset: main_shutoff\n"...)
		}
	}
	return string(text)
}
