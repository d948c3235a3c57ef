package hapconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brutella/dnssd"
	dnssdlog "github.com/brutella/dnssd/log"

	"readback/internal/clock"
)

const (
	serviceType = "_hap._tcp"
	// browseRound is how long one query is listened after. Multicast gets lost, so a search has several.
	browseRound = 1500 * time.Millisecond
	maxFound    = 1000
	// networkCheck is how soon an interface that came up or changed its address is noticed.
	networkCheck = 5 * time.Second
)

// Found is an accessory that announces itself. Anyone on the network can claim any of this.
type Found struct {
	ID    string
	Name  string
	Model string
	// Addresses has IPv4 first.
	Addresses []string
	Paired    bool
}

// Browse searches the local networks for about three seconds.
func Browse(ctx context.Context) ([]Found, error) {
	dnssdlog.Info.Disable() // it prints to standard output
	found := map[string]Found{}
	for range 2 {
		// The library's readers spin for ever after a deadline, so the round is cancelled instead.
		round, cancel := context.WithCancel(context.WithoutCancel(ctx))
		timer, release := time.AfterFunc(browseRound, cancel), context.AfterFunc(ctx, cancel)
		err := dnssd.LookupType(round, serviceType+".local.", func(entry dnssd.BrowseEntry) { note(found, entry) }, func(dnssd.BrowseEntry) {})
		timer.Stop()
		release()
		cancel()
		if ctx.Err() != nil || !errors.Is(err, context.Canceled) {
			return nil, fmt.Errorf("searching the network: %w", cmp.Or(ctx.Err(), err))
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Found) int { return cmp.Compare(a.ID, b.ID) }), nil
}

func note(found map[string]Found, entry dnssd.BrowseEntry) {
	id := strings.ToUpper(entry.Text["id"])
	if id == "" || len(found) >= maxFound {
		return
	}
	addresses := found[id].Addresses
	for _, ip := range entry.IPs {
		host := net.IPAddr{IP: ip}
		if ip.To4() == nil && ip.IsLinkLocalUnicast() {
			host.Zone = entry.IfaceName
		}
		addresses = append(addresses, net.JoinHostPort(host.String(), strconv.Itoa(entry.Port)))
	}
	slices.Sort(addresses) // digits come before the bracket of IPv6
	flags, _ := strconv.Atoi(entry.Text["sf"])
	addresses = slices.Compact(addresses)
	found[id] = Found{id, entry.Name, entry.Text["md"], addresses[:min(len(addresses), 8)], flags&1 == 0}
}

// Announcement is how a service makes itself known.
type Announcement struct {
	// Type is like _wyoming._tcp. Empty is a HomeKit accessory.
	Type string
	// Name and Host must be unique on the network.
	Name, Host string
	Address    *net.TCPAddr
	// Interfaces is empty for all on which Address can be reached.
	Interfaces []string
	// Text gives the present TXT record, and Changed says when to look again.
	Text    func() map[string]string
	Changed <-chan struct{}
	Log     *slog.Logger
}

// Run announces until ctx ends. It begins again whenever the networks change, as they do during a boot.
func (a Announcement) Run(ctx context.Context) {
	dnssdlog.Info.Disable()
	for failing := false; ctx.Err() == nil; {
		err := a.respond(ctx)
		if err != nil && !failing {
			a.Log.Warn("a service is not announced, so Apple Home or Home Assistant cannot find it; still trying", "type", cmp.Or(a.Type, serviceType), "error", err)
		}
		if failing = err != nil; failing {
			_ = clock.Sleep(ctx, networkCheck)
		}
	}
}

// networks returns the usable interfaces, and a text that changes with their addresses.
func (a Announcement) networks() (names []string, state string) {
	for _, iface := range dnssd.MulticastInterfaces(a.Interfaces...) {
		addresses, _ := iface.Addrs() // one that has just gone has none
		if a.Address.IP.IsUnspecified() || slices.ContainsFunc(addresses, func(address net.Addr) bool {
			network, ok := address.(*net.IPNet)
			return ok && network.IP.Equal(a.Address.IP)
		}) {
			names, state = append(names, iface.Name), fmt.Sprint(state, iface.Index, addresses)
		}
	}
	return names, state
}

func (a Announcement) respond(ctx context.Context) error {
	names, state := a.networks()
	if len(names) == 0 {
		return fmt.Errorf("no multicast interface is up that fits listen %s and interfaces %v", a.Address, a.Interfaces)
	}
	config := dnssd.Config{Name: a.Name, Host: a.Host, Type: cmp.Or(a.Type, serviceType), Port: a.Address.Port, Ifaces: names, Text: a.Text()}
	if !a.Address.IP.IsUnspecified() {
		config.IPs = []net.IP{a.Address.IP}
	}
	service, err := dnssd.NewService(config)
	if err != nil {
		return err
	}
	responder, err := dnssd.NewResponder()
	if err != nil {
		return err
	}
	handle, err := responder.Add(service)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- responder.Respond(running) }()
	ticker := time.NewTicker(networkCheck)
	defer ticker.Stop()
	for {
		select {
		case err := <-ended:
			if running.Err() != nil {
				return nil
			}
			return err
		case <-ticker.C:
			if _, now := a.networks(); now != state {
				stop()
			}
		case <-a.Changed:
		}
		// The library loses an update that comes while it probes, so each tick compares again.
		if text := a.Text(); running.Err() == nil && !maps.Equal(text, handle.Service().Text) {
			handle.UpdateText(text, responder)
		}
	}
}
