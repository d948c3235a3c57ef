package homekit

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
	"readback/simulators"
	"readback/simulators/homekitsim"
)

const plugID, otherID = "1A:2B:3C:4D:5E:6F", "00:11:22:33:44:55"

func TestAnAccessoryIsFollowedToItsNewAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plug := devices.Device{Kind: devices.Switch, Properties: devices.Switch.Specs()}
		body, other := simulators.NewBody(plug, nil), simulators.NewBody(plug, nil)
		var network homekitsim.Network
		defer network.Add(homekitsim.Settings{Accessory: plugID}, body)()
		defer network.Add(homekitsim.Settings{Accessory: otherID}, other)()
		_, keys, _ := network.Dial(plugID)

		// Every other address leads to another accessory, also one that is announced under this one's id.
		var address atomic.Pointer[string]
		address.Store(new("first"))
		c := NewController(t.TempDir())
		c.dial = func(_ context.Context, to string) (conn net.Conn, err error) {
			id := otherID
			if to == *address.Load() {
				id = plugID
			}
			conn, _, err = network.Dial(id)
			return conn, err
		}
		c.browse = func(context.Context) ([]hapconn.Found, error) {
			return []hapconn.Found{{ID: plugID, Addresses: []string{"impostor", *address.Load()}}}, nil
		}
		if err := c.file(plugID, &pairing{Keys(keys), "first"}); err != nil {
			t.Fatal(err)
		}
		_, usurper, _ := network.Dial(otherID)
		if err := c.fileNew(plugID, pairing{Keys(usurper), "elsewhere"}); err == nil {
			t.Fatal("another accessory took its id")
		}
		d := New(Config{Accessory: plugID}, plug, c)
		if err := d.Start(func(devices.Observation) {}); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = d.Close() }()
		time.Sleep(time.Minute)

		address.Store(new("second"))
		body.SetFault(simulators.Reboot, true)
		time.Sleep(time.Second)
		if err := d.Write(t.Context(), devices.Command{Set: devices.State{devices.On: devices.Bool(true)}}); err != nil {
			t.Fatal(err)
		}
		stored, err := NewController(c.dir).load(plugID)
		if err != nil || stored.Address != "second" || body.Starts() != 1 || other.Starts() != 0 {
			t.Fatalf("stored %q, %v; starts %d and %d", stored.Address, err, body.Starts(), other.Starts())
		}
		if info, err := os.Stat(c.path(plugID)); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("got %v, %v", info, err)
		}

		body.SetFault(simulators.Offline, true)
		if err := c.Unpair(t.Context(), plugID, false); err == nil || !strings.Contains(err.Error(), "keys are kept") {
			t.Fatalf("got %v", err)
		}
		if err := c.Unpair(t.Context(), plugID, true); err != nil {
			t.Fatal(err)
		}
		if _, err := d.Read(t.Context()); !errors.Is(err, devices.ErrNotFound) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestNothingIsPairedIfTheKeysCannotBeKept(t *testing.T) {
	file := t.TempDir() + "/file"
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	c := NewController(file + "/below")
	c.dial = func(context.Context, string) (net.Conn, error) {
		t.Error("the accessory was called")
		return nil, net.ErrClosed
	}
	if _, err := c.Pair(t.Context(), "127.0.0.1:1", "314-15-926"); err == nil || !strings.Contains(err.Error(), "nothing was paired") {
		t.Fatalf("got %v", err)
	}
}

func TestPairingWithoutACodeAsksForOne(t *testing.T) {
	if _, err := NewController(t.TempDir()).Pair(t.Context(), plugID, ""); err == nil || !strings.Contains(err.Error(), "eight digits") {
		t.Fatalf("got %v", err)
	}
}

func TestDoubtfulAnswersAreNoEvidence(t *testing.T) {
	lock := devices.Device{Kind: devices.Lock, Properties: devices.Lock.Specs()}
	leak := devices.Device{Kind: devices.Sensor, Class: "leak", Properties: []devices.Spec{{Name: devices.Measured, Type: devices.TypeBool}}}
	accessories := []hapconn.Accessory{{ID: 1, Services: []hapconn.Service{
		{Type: "45", Characteristics: []hapconn.Characteristic{{ID: 1, Type: "1D"}, {ID: 2, Type: "1E"}}},
		{Type: "83", Characteristics: []hapconn.Characteristic{{ID: 3, Type: "70"}, {ID: 4, Type: "77"}}},
	}}}
	value := func(iid uint64, v devices.Value) hapconn.Value {
		return hapconn.Value{ID: hapconn.ID{Accessory: 1, Instance: iid}, Value: v}
	}
	refused := value(1, devices.Number(0))
	refused.Status = new(hapconn.NoResponse)
	for name, c := range map[string]struct {
		device devices.Device
		values []hapconn.Value
	}{
		"jammed":          {lock, []hapconn.Value{value(1, devices.Number(2))}},
		"unknown":         {lock, []hapconn.Value{value(1, devices.Number(3))}},
		"null":            {lock, []hapconn.Value{value(1, devices.Value{})}},
		"text":            {lock, []hapconn.Value{value(1, devices.Text("0"))}},
		"only the target": {lock, []hapconn.Value{value(2, devices.Number(0))}},
		"with a status":   {lock, []hapconn.Value{refused}},
		"out of order":    {leak, []hapconn.Value{value(3, devices.Number(0)), value(4, devices.Number(1))}},
	} {
		b, err := bind(Config{}, c.device, accessories)
		if err != nil {
			t.Fatal(err)
		}
		if obs, err := b.observe(c.values); err == nil {
			t.Errorf("%s: got %s", name, obs.State)
		}
	}
}
