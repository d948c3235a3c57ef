package main

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/setup/discover"
	"readback/internal/transport/espconn"
	"readback/internal/transport/matterconn"
	"readback/internal/transport/mdns"
	"readback/reconcile"
)

const keyVariable = "ESPHOME_KEY"

var variableForm = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// directFlags name what a scan asks without a broker.
type directFlags struct {
	nodes  []string
	matter string
	browse bool
}

func (f *directFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.nodes, "esphome", nil, "ESPHome nodes, each as HOST or HOST=VARIABLE; its key is read from that variable, or else from $"+keyVariable)
	flags.BoolVar(&f.browse, "mdns", false, "also look for ESPHome nodes on the home network")
	flags.StringVar(&f.matter, "matter", "", "a Matter server, like 192.168.1.10 or ws://192.168.1.10:5580/ws")
}

// complete puts what the flags name into a scan's options.
func (f *directFlags) complete(ctx context.Context, options *discover.Options) (err error) {
	if f.matter != "" {
		if options.Matter, err = matterconn.URL(f.matter); err != nil {
			return devices.Errorf(devices.ErrInvalid, "--matter: %s", err)
		}
	}
	for _, text := range f.nodes {
		host, variable, isNamed := strings.Cut(text, "=")
		if _, err := espconn.Address(host); err != nil {
			return devices.Errorf(devices.ErrInvalid, "--esphome: %s", err)
		}
		if isNamed && (!variableForm.MatchString(variable) || os.Getenv(variable) == "") {
			return devices.Errorf(devices.ErrInvalid, "--esphome: after = goes the name of an environment variable that has the key of %s", host)
		}
		variable = cmp.Or(variable, keyVariable)
		options.Nodes = append(options.Nodes, discover.Node{Host: host, Key: os.Getenv(variable), Variable: variable})
	}
	if !f.browse {
		return nil
	}
	hosts, err := mdns.Browse(ctx, mdns.Group, "_esphomelib._tcp.local", options.Wait)
	for _, host := range hosts {
		options.Nodes = append(options.Nodes, discover.Node{Host: strings.TrimSuffix(host, ":6053"), Key: os.Getenv(keyVariable), Variable: keyVariable})
	}
	return err
}

// knowConfig has a scan leave out a config's devices, and ask its nodes and its server.
func knowConfig(options *discover.Options, cfg *config.Config) {
	options.Known, options.Keys, options.Matter = cfg.House.Units, cfg.Keys, cmp.Or(options.Matter, cfg.Matter.URL)
}

// asksDirectly reports whether a scan has anything to ask besides a broker.
func (f *scanFlags) asksDirectly() bool {
	isDirect := func(u reconcile.Unit) bool { return catalog.IsDirect(u.Wiring) }
	return f.direct.browse || f.options.Matter != "" || len(f.options.Nodes) > 0 || slices.ContainsFunc(f.options.Known, isDirect)
}

func matterSection(url string) string {
	if url == "" {
		return ""
	}
	return "matter: {url: " + strconv.Quote(url) + "}\n\n"
}
