//go:build interop

package dashboard

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"readback/configs"
	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/store/tokens"
	"readback/interop/peer"
	"readback/simulators"
)

const (
	estopCard = "[data-card=estop]"
	tripCard  = "[data-card^=trip]"
	results   = "[data-result]"
	zones     = `
  - {id: beds, name: Flower beds, preset: irrigation_zone, area: Garden, driver: {type: tasmota, topic: beds}, supplied_by: well}
  - {id: lawn, name: Lawn, preset: irrigation_zone, area: Garden, driver: {type: tasmota, topic: lawn}, supplied_by: well, safety: {budget: 12m/24h}}
  - {id: well, name: Well pump, kind: motor, area: Garden, driver: {type: tasmota, topic: well}, safety: {max_on: 1h}}
  - {id: tap, name: Tap, kind: valve, area: Garden, driver: {type: tasmota, topic: tap}, verify: {timeout: 500ms}, safety: {max_on: 1m}}
`
)

// TestTrouble follows the moments at which a wrong word does most harm.
func TestTrouble(t *testing.T) {
	t.Parallel()
	g := startGateway(t, strings.Replace(string(configs.Demo), "devices:\n", "devices:"+zones, 1))
	b := newBrowser(t)
	b.resize(phone)
	b.signIn(g.owner)
	assistant := g.token(t, "assistant", devices.Agent)
	b.step("a double tap decides one request", func(t *testing.T, b browser) { g.denyOnce(t, b, assistant) })
	b.step("an approval that fails or is blocked says so", func(t *testing.T, b browser) { g.approveInVain(t, b, assistant) })
	b.step("an approval says all that it moves", func(t *testing.T, b browser) { g.approveZone(t, b, assistant) })
	b.step("an emergency stop that is not all confirmed", g.stopWithFaults)
	b.step("a guest", g.visitAsGuest)
	b.step("a leak with a stuck main", g.leakWithStuckMain)
}

// agreesWithCLI checks that a command prints a card's sentence.
func (g gateway) agreesWithCLI(t *testing.T, b browser, card, command string) {
	t.Helper()
	peer.Eventually(t, "the same words from gateway "+command, func() bool {
		return strings.Contains(g.cli(t, command), eval[string](b, find(card+" p", "")+".innerText"))
	})
}

func (g gateway) denyOnce(t *testing.T, b browser, assistant *client.Client) {
	for _, id := range []string{"beds", "tap", "garden_valve"} {
		write(t, assistant, id, `{"set": {"open": true}}`)
	}
	b.sees(approvals, "Garden valve")
	b.doubleTap(approvals+" button", "Deny")
	b.sees(results, "Denied. Nothing was sent.")
	waiting, err := client.Get[[]devices.Receipt](t.Context(), g.owner, "/v1/approvals")
	if err != nil || len(waiting) != 2 {
		t.Fatalf("%d requests still wait: %v", len(waiting), err)
	}
	g.cli(t, "deny", waiting[1].ID)
	b.click(results+" button", "")
}

func (g gateway) approveInVain(t *testing.T, b browser, assistant *client.Client) {
	b.seesNo(approvals, "Garden valve")
	g.fault(t, "tap", simulators.Stuck)
	b.click(approvals+" button", "Approve")
	b.sees(results, "Tap is still closed")
	g.truly(t, "tap", "open=false")
	b.reload()
	b.sees(tile("tap")+" .note", "Open: Failed") // and not the close that followed it

	write(t, assistant, "beds", `{"set": {"open": true}}`)
	b.sees(approvals, "Flower beds")
	g.cli(t, "hold", "beds", "--reason", "new seed")
	b.sees(approvals, "would be refused now")
	b.click(approvals+" button", "Approve")
	b.sees(results, "Flower beds is paused")
	b.sees(tile("beds")+" .note", "paused")
	g.truly(t, "beds", "open=false")
	b.click("[data-card^=hold] button", "Release")
	b.seesNo("main", "is paused")
}

func (g gateway) approveZone(t *testing.T, b browser, assistant *client.Client) {
	write(t, assistant, "lawn", `{"set": {"open": true}}`)
	b.sees(approvals, "open Lawn for 12 minutes and switch Well pump on for 12 minutes")
	g.agreesWithCLI(t, b, approvals, "approvals")
	b.doubleTap(approvals+" button", "Approve")
	b.sees(results, "Open Lawn: Verified")
	g.truly(t, "lawn", "open=true")
	g.truly(t, "well", "on=true")
	b.sees(tile("lawn")+" [role=timer]", "11:")
	if eval[bool](b, "location.hash !== '' || document.querySelector('.confirm') !== null") {
		t.Error("the second tap went to what lay beneath")
	}
}

func (g gateway) stopWithFaults(t *testing.T, b browser) {
	g.fault(t, "well", simulators.Offline)
	g.fault(t, "blinds", simulators.Offline)
	b.sees(".chip", "2 not answering")
	write(t, g.owner, "garage", `{"set": {"position": 100}, "wait": false}`)
	b.sees(tile("garage"), "Moving")
	b.click(".estop", "")
	b.sees(estopCard, "cannot be stopped from here: Garage door")
	b.sees(estopCard, "Stopped: Lawn.")
	g.truly(t, "lawn", "open=false")
	g.truly(t, "well", "on=true")
	b.reload()
	b.sees(estopCard, "may still be running: Well pump and Blinds.")
	b.seesNo(".cards", "Flower beds")
	b.seesNo(".cards", "no answer")
	g.agreesWithCLI(t, b, estopCard, "status")
	b.glimpse("estop")
	g.heal(t, "well", simulators.Offline)
	b.sees(estopCard, "Stopped: Lawn and Well pump.")
	g.truly(t, "well", "on=false")
}

func (g gateway) visitAsGuest(t *testing.T, b browser) {
	token := func(name string, rights devices.Rights) *client.Client {
		made := post[api.NewToken](t, g.owner, "/v1/tokens", tokens.Token{Name: name, Holder: devices.Person, Rights: rights})
		return &client.Client{URL: g.owner.URL, Token: made.Secret}
	}
	b.signIn(token("guest", devices.Rights{Areas: []string{"Porch", "Kitchen"}, Risk: devices.Reversible}))
	b.sees(estopCard, "")
	b.seesNo("button", "Resume")
	b.seesNo(tile("front_door")+" button", "Unlock")
	b.seesNo("main", "Lawn")
	b.click(tile("porch_light")+" [role=switch]", "")
	b.sees(tile("porch_light"), "Verified")
	g.truly(t, "porch_light", "on=true")

	b.signIn(token("viewer", devices.Rights{ReadOnly: true}))
	b.seesNo(".estop, .tile-foot button, .card .buttons, .routines", "")

	b.signIn(g.owner)
	b.click(estopCard+" button", "Resume")
	b.sees(results, "Nothing was started")
	b.seesNo("main", "Emergency stop is on")
}

func (g gateway) leakWithStuckMain(t *testing.T, b browser) {
	g.fault(t, "main_water", simulators.Stuck)
	b.await("(scrollTo(0, 1500), scrollY > 1000)")
	g.press(t, "leak", `{"value": true}`)
	b.sees(".strip", "Not shut yet: Main water")
	b.glimpse("strip")
	b.click(".strip", "")
	b.sees(tripCard, "Leak sensor is wet")
	b.seesNo(tripCard+" button", "Reset")
	g.truly(t, "main_water", "open=true")
	g.agreesWithCLI(t, b, tripCard, "status")
	b.glimpse("trip")

	g.heal(t, "main_water", simulators.Stuck)
	b.sees(tripCard, "Shut off: Main water")
	g.truly(t, "main_water", "open=false")
	g.press(t, "leak", `{"value": false}`)
	b.click(tripCard+" button", "Reset")
	b.sees("[data-card^=shut]", "Main water stays off")
	b.reload()
	b.click("[data-card^='shut/'] button", "Turn it back on")
	b.sees(results, "Open Main water: Verified")
	g.truly(t, "main_water", "open=true")
}

// TestBrokerAndReload needs a gateway that is no simulation. Nothing listens where it looks for its broker.
func TestBrokerAndReload(t *testing.T) {
	t.Parallel()
	g := serve(t, fmt.Sprintf("mqtt: {url: 'tcp://%s'}\ndevices:\n  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}\n", peer.FreeAddress(t)))
	b := newBrowser(t)
	b.resize(phone)
	b.signIn(g.owner)
	b.sees("[data-card=broker]", "MQTT devices are out of reach")
	good, err := os.ReadFile(g.config)
	peer.Must(t, err)
	reload := func(text string) {
		peer.Must(t, os.WriteFile(g.config, []byte(text), 0o600))
		peer.Must(t, g.process.Process.Signal(syscall.SIGHUP))
	}
	reload(string(good) + "colour: blue\n")
	b.sees("[data-card=reload]", "colour")
	b.reload()
	b.sees("[data-card=reload]", "the old config is in force")
	reload(string(good))
	b.seesNo("[data-card=reload]", "")
}
