package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"readback/drivers/gpio"
	"readback/internal/clock"
	"readback/internal/transport/broker"
)

// Machine is what the doctor reads of the computer.
type Machine struct {
	Root        fs.FS
	ClockSynced func() bool
	// Disk returns the free bytes under a directory, or why it cannot be written.
	Disk     func(dir string) (free uint64, err error)
	Networks func() ([]Network, error)
	// InspectPin says why a pin could not be claimed.
	InspectPin func(gpio.Use) error
}

// Network is an interface that is up.
type Network struct {
	Name      string
	Addresses []string
	Multicast bool
}

// ThisMachine is the computer that the doctor runs on.
func ThisMachine() Machine {
	return Machine{Root: os.DirFS("/"), ClockSynced: clock.System{}.Synced, Disk: disk, Networks: networks, InspectPin: gpio.Use.Inspect}
}

func disk(dir string) (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return disk(filepath.Dir(dir)) // the first start will make it
	}
	if err == nil {
		err = unix.Access(dir, unix.W_OK)
	}
	return stat.Bavail * uint64(stat.Bsize), err
}

func networks() ([]Network, error) {
	interfaces, err := net.Interfaces()
	var up []Network
	for _, iface := range interfaces {
		if iface.Flags&net.FlagUp == 0 || iface.Flags&net.FlagLoopback != 0 {
			continue
		}
		network := Network{Name: iface.Name, Multicast: iface.Flags&net.FlagMulticast != 0}
		addresses, _ := iface.Addrs() // it is then shown to have none
		for _, address := range addresses {
			ip, _, _ := strings.Cut(address.String(), "/")
			network.Addresses = append(network.Addresses, ip)
		}
		up = append(up, network)
	}
	return up, err
}

func (e *exam) clock() []Finding {
	now := time.Now().Format(time.RFC3339)
	switch {
	case e.Machine.ClockSynced():
		return []Finding{{OK, "clock", "it is synchronised, and says " + now, ""}}
	case e.Config != nil && e.Config.Home.TrustClock:
		return []Finding{{Note, "clock", "it is not synchronised; home.trust_clock has the gateway believe " + now, ""}}
	}
	return []Finding{{Warn, "clock", "it is not synchronised, so after a reboot schedules wait and hours denies",
		"run: sudo timedatectl set-ntp true; with a battery clock and no network, set home.trust_clock: true"}}
}

func (e *exam) disk() []Finding {
	const mebibyte, tooLittle, little = 1 << 20, 20 << 20, 200 << 20
	dir := e.Config.DataDir
	free, err := e.Machine.Disk(dir)
	room := fmt.Sprintf("%s has %d MiB free", dir, free/mebibyte)
	const makeRoom = "delete something, such as old logs (sudo journalctl --vacuum-size=50M), or lower journal.max_writes"
	switch denied := errors.Is(err, fs.ErrPermission); {
	case err != nil && !denied:
		return []Finding{{Fail, "disk", fmt.Sprintf("%s cannot be written: %v", dir, err), "correct data_dir; a card that has turned read-only is worn out, so replace it"}}
	case denied && e.running == nil:
		return []Finding{{Warn, "disk", "this user may not write " + dir, "nothing, if the service runs as its owner; otherwise choose another data_dir"}}
	case free < tooLittle:
		return []Finding{{Fail, "disk", room + ", and starts are denied once it is full", makeRoom}}
	case free < little:
		return []Finding{{Warn, "disk", room, makeRoom}}
	}
	return []Finding{{OK, "disk", room, ""}}
}

func (e *exam) certificate() []Finding {
	http := e.Config.HTTP
	if !http.TLS.On() {
		if broker.IsLoopback(http.Listen) {
			return nil
		}
		return []Finding{{Note, "http", "it listens on " + http.Listen + " without TLS, so tokens cross the network in the clear", "on a network that you do not trust, set http.tls"}}
	}
	pair, err := http.TLS.Load()
	if err != nil {
		return []Finding{{Fail, "http", err.Error(), "correct http.tls"}}
	}
	finding := Finding{OK, "http", "the certificate is valid until " + pair.Leaf.NotAfter.Format(time.DateOnly), ""}
	if time.Until(pair.Leaf.NotAfter) < 14*24*time.Hour {
		finding.Level, finding.Fix = Warn, "renew it; the gateway takes the new files without a restart"
	}
	return []Finding{finding}
}

func (e *exam) networks() []Finding {
	networks, err := e.Machine.Networks()
	if err != nil {
		return []Finding{{Warn, "network", err.Error(), "run the doctor outside any sandbox"}}
	}
	var findings []Finding
	var announced []string
	bridge := e.Config.HomeKit
	for _, n := range networks {
		findings = append(findings, Finding{Note, "network", fmt.Sprintf("%s has the addresses %v", n.Name, n.Addresses), ""})
		if bridge == nil || !n.Multicast || len(n.Addresses) == 0 || (len(bridge.Interfaces) > 0 && !slices.Contains(bridge.Interfaces, n.Name)) {
			continue
		}
		if host, _, _ := net.SplitHostPort(bridge.Listen); host == "" || net.ParseIP(host).IsUnspecified() || slices.Contains(n.Addresses, host) {
			announced = append(announced, n.Name)
		}
	}
	if bridge == nil {
		return findings
	}
	const choose = "set homekit.interfaces to the network that your phone is on, from those listed above"
	finding := Finding{OK, "homekit", "the bridge is announced on " + strings.Join(announced, ", "), ""}
	switch {
	case len(announced) == 0:
		finding = Finding{Fail, "homekit", "no network that is up and has multicast fits its listen and interfaces", choose}
	case len(announced) < len(bridge.Interfaces):
		finding = Finding{Warn, "homekit", fmt.Sprintf("%s, not on all of %v", finding.Message, bridge.Interfaces), choose}
	case len(announced) > 1 && len(bridge.Interfaces) == 0:
		finding = Finding{Warn, "homekit", finding.Message + ", so a phone may try an address that it cannot reach", choose}
	}
	return append(findings, finding)
}
