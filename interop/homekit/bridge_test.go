//go:build interop

package homekit_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/front/hapbridge"
	"readback/internal/lab/simhouse"
	"readback/internal/transport/hapconn"
	"readback/internal/transport/mqttconn"
	"readback/interop/peer"
	"readback/simulators"
)

const lamps, rounds = 40, 50

func TestHapController(t *testing.T) {
	t.Parallel()
	if script := peer.Node(t, "hap-controller@0.10.2"); isolated(t) {
		useBridge(t, script("controller.cjs"))
	}
}

func TestAiohomekit(t *testing.T) {
	t.Parallel()
	if program := python(t, "aiohomekit==4.0.1"); isolated(t) {
		useBridge(t, exec.Command(program, "controller.py"))
	}
}

// startHouse runs the gateway for real, mDNS included, with simulated devices on its broker.
func startHouse(t *testing.T) (*gateway, func(id string) *simulators.Body) {
	yaml := `
mqtt: {listen: "127.0.0.1:1883"}
homekit: {interfaces: [home0], also: [valve, stuck]}
devices:
  - {id: valve, preset: irrigation_zone, driver: {type: tasmota, topic: valve}}
  - {id: stuck, preset: irrigation_zone, driver: {type: tasmota, topic: stuck}}
  - {id: plug, kind: switch, driver: {type: tasmota, topic: plug}}
`
	for i := range lamps {
		yaml += fmt.Sprintf("  - {id: lamp%d, kind: light, properties: [brightness], driver: {type: tasmota, topic: lamp%[1]d}}\n", i)
	}
	g := newGateway(t, yaml)
	g.up()
	cfg, err := config.Load(g.config, config.Options{})
	peer.Must(t, err)
	wire := mqttconn.Dial(mqttconn.Options{URL: "tcp://127.0.0.1:1883", Name: "house"})
	t.Cleanup(wire.Close)
	peer.Must(t, wire.AwaitFirstTry(time.Minute))
	house, err := simhouse.Start(cfg.House, wire, nil)
	peer.Must(t, err)
	t.Cleanup(house.Close)
	peer.Eventually(t, "every device", func() bool {
		return !slices.ContainsFunc(ask[[]devices.Status](g, "devices"), func(s devices.Status) bool { return !s.Available })
	})
	return g, func(id string) *simulators.Body {
		body, err := house.Body(id)
		peer.Must(t, err)
		return body
	}
}

func useBridge(t *testing.T, script *exec.Cmd) {
	g, body := startHouse(t)
	c, info := startController(t, script), ask[hapbridge.Info](g, "homekit code")
	refusesStrangers(t)
	if a := c.try(command{Do: "pair", ID: info.ID, PIN: wrongPIN}); !strings.Contains(a.Error, "M4: Error: 2") && !strings.Contains(a.Error, "AuthenticationError") {
		t.Fatalf("a wrong code: %+v", a)
	}
	c.do(command{Do: "pair", ID: info.ID, PIN: string(info.PIN)})
	refusesStrangers(t)
	if c.accessories = c.do(command{Do: "list"}).Accessories; len(c.accessories) != 1+3+lamps {
		t.Fatalf("%d accessories", len(c.accessories))
	}
	var levels []hapconn.Value
	for i := range lamps {
		levels = append(levels, c.at(fmt.Sprint("lamp", i), characteristic.TypeBrightness))
	}
	// All at once, since hap-controller hangs after a second subscription.
	c.do(command{Do: "subscribe", Values: append([]hapconn.Value{
		c.at("valve", characteristic.TypeInUse), c.at("stuck", characteristic.TypeActive),
		c.at("stuck", characteristic.TypeInUse), c.at("stuck", characteristic.TypeStatusFault),
	}, levels...)})
	useValves(t, c, body)

	plug := c.at("plug", characteristic.TypeOn)
	if a := c.write(plug, devices.Bool(true)); a.Error != "" || !body("plug").Truth()[devices.On].Bool() || c.read(plug) != 1 {
		t.Fatalf("the plug: %+v", a)
	}
	body("plug").SetFault(simulators.Stuck, true)
	if a := c.write(plug, devices.Bool(false)); len(a.Values) != 1 || a.Values[0].Failure() != hapconn.NoResponse || c.read(plug) != 1 {
		t.Fatalf("the stuck plug: %+v", a)
	}
	eventsDuringReads(t, c, levels, body)

	c.do(command{Do: "unpair"})
	if n := ask[hapbridge.Info](g, "homekit status").Pairings; n != 0 || strings.Contains(g.Output(), string(info.PIN)) {
		t.Fatalf("%d pairings are left, or the log has the code:\n%s", n, g.Output())
	}
}

func refusesStrangers(t *testing.T) {
	for _, route := range [][2]string{{"GET", "/accessories"}, {"GET", "/characteristics?id=2.53424"}, {"PUT", "/characteristics"}, {"POST", "/pairings"}} {
		request, err := http.NewRequest(route[0], "http://127.0.0.1:51826"+route[1], strings.NewReader(`{"characteristics":[{"aid":2,"iid":53424,"value":1}]}`))
		peer.Must(t, err)
		response, err := http.DefaultClient.Do(request)
		peer.Must(t, err)
		if peer.Must(t, response.Body.Close()); response.StatusCode != 470 {
			t.Fatalf("%v: %s", route, response.Status)
		}
	}
}

func useValves(t *testing.T, c *controller, body func(string) *simulators.Body) {
	active, inUse := c.at("valve", characteristic.TypeActive), c.at("valve", characteristic.TypeInUse)
	stuckActive, stuckInUse := c.at("stuck", characteristic.TypeActive), c.at("stuck", characteristic.TypeInUse)
	fault := c.at("stuck", characteristic.TypeStatusFault)
	for _, want := range []float64{1, 0} {
		if a := c.write(active, devices.Number(want)); a.Error != "" || len(a.Values) > 0 {
			t.Fatalf("the valve: %+v", a)
		}
		if c.await(inUse, "the valve", want); body("valve").Truth()[devices.Open].Number() != want {
			t.Fatalf("the valve shows %g, and is truly %s", want, body("valve").Truth())
		}
	}
	body("stuck").SetFault(simulators.Stuck, true)
	c.write(stuckActive, devices.Number(1))
	c.await(fault, "the fault", 1)
	c.await(stuckActive, "the tile to fall back", 0)
	if heard := c.heard(stuckInUse); len(heard) > 0 || c.read(stuckInUse) != 0 || body("stuck").Starts() != 0 {
		t.Fatalf("the stuck valve was in use: %v", heard)
	}
}

// eventsDuringReads checks each of 2,000 events. With aiohomekit they share the connection of the reads.
func eventsDuringReads(t *testing.T, c *controller, levels []hapconn.Value, body func(string) *simulators.Body) {
	stop, reads := make(chan struct{}), make(chan int, 1)
	go func() {
		for n := 0; ; n++ {
			a := c.try(command{Do: "read", Values: levels})
			if len(a.Values) != lamps {
				t.Errorf("read %d: %+v", n, a)
			}
			select {
			case <-stop:
			default:
				if !t.Failed() {
					continue
				}
			}
			reads <- n
			return
		}
	}()
	var want []float64
	for level := 1.0; level <= rounds; level++ {
		for i := range lamps {
			body(fmt.Sprint("lamp", i)).Press(devices.State{devices.On: devices.Bool(true), devices.Brightness: devices.Number(level)})
		}
		for _, at := range levels {
			c.await(at, fmt.Sprint("brightness ", level), level)
		}
		want = append(want, level)
	}
	close(stop)
	if n := <-reads; n < rounds {
		t.Fatalf("only %d reads ran meanwhile", n)
	}
	for _, at := range levels {
		if got := c.heard(at); !slices.Equal(got, want) {
			t.Fatalf("the events of %v are %v", at.ID, got)
		}
	}
}

func TestOnlyTheChosenInterfaceIsAnnounced(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	const house = "devices: [{id: a, kind: switch, driver: {type: virtual}}]\n"
	g, ids := newGateway(t, house), []string{}
	for name, address := range map[string]string{"home0": homeAddress, "other0": otherAddress} {
		g.configure(house + "homekit: {interfaces: [" + name + "]}")
		// As in a boot, the network comes up after the gateway.
		ip := peer.Apt(t, "ip", "iproute2")
		peer.Run(t, "", ip, "link", "set", name, "down")
		g.up()
		peer.Run(t, "", ip, "link", "set", name, "up")
		var found []catalog.FoundAccessory
		peer.Eventually(t, "the announcement", func() bool { found = ask[[]catalog.FoundAccessory](g, "homekit discover"); return len(found) > 0 })
		if len(found) != 1 || !slices.Equal(found[0].Addresses, []string{address + ":51826"}) || found[0].Paired {
			t.Fatalf("on %s: %+v", name, found)
		}
		ids = append(ids, found[0].ID)
		g.Stop(os.Kill)
	}
	if ids[0] != ids[1] {
		t.Fatalf("the identity changed: %v", ids)
	}

	peer.Start(t, g.command("serve", "--simulate"))
	peer.AwaitPort(t, "127.0.0.1:51826")
	if _, err := http.Get("http://" + homeAddress + ":51826"); err == nil {
		t.Fatal("a simulation listens beyond loopback")
	}
	if found, err := hapconn.Browse(t.Context()); err != nil || len(found) > 0 {
		t.Fatalf("a simulation announces itself: %+v, %v", found, err)
	}
}
