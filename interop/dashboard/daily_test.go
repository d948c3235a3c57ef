//go:build interop

package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"readback/configs"
	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/interop/peer"
	"readback/simulators"
)

// comforts and watering add devices and a routine to the demo's house.
const (
	comforts = `  - {id: heating, name: Heating, aliases: [暖气], kind: thermostat, area: Living room, driver: {type: virtual, state: {target: 19, temperature: 18.5}}}
  - {id: bell, name: Doorbell, kind: button, area: Porch, driver: {type: zigbee2mqtt, topic: bell}}
  - {id: slats, name: Slats, kind: cover, class: blind, area: Bedroom, properties: [position, tilt], driver: {type: virtual}}
  - {id: bowl, name: Dog bowl, kind: dispenser, area: Kitchen, driver: {type: tasmota, topic: bowl, counter: 1, pulse: 200ms}, safety: {range: {portions: [2, 3]}, budget: 5 portions/24h}}
`
	watering = `  - id: water
    name: Water the garden
    aliases: [浇花]
    params: {run_time: {type: duration, default: 10m, min: 1m, max: 15m}}
    triggers: [{at: "%s"}]
    steps: [{device: garden_valve, set: {open: true}, for: $run_time}, {wait: 1h}]
home: {timezone: Asia/Tokyo}
`
)

// comfortableHouse has its schedule six hours off, so that it does not fire during a test.
func comfortableHouse() string {
	due := time.Now().In(time.FixedZone("Tokyo", 9*60*60)).Add(6 * time.Hour)
	return strings.Replace(string(configs.Demo), "devices:\n", "devices:\n"+comforts, 1) + fmt.Sprintf(watering, due.Format("15:04"))
}

// TestDailyLife uses the page from a phone that is in another time zone than the home.
func TestDailyLife(t *testing.T) {
	t.Parallel()
	g := startGateway(t, comfortableHouse())
	b := newBrowser(t)
	b.resize(phone)
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/Lima"})
	peer.Must(t, err)
	b.signIn(g.owner)
	b.sees(".glance", "All is well")
	b.step("a routine's form sends what it shows", g.fillInRoutine)
	b.step("skip, cancel and hold", g.changePlans)
	b.step("a second sentence leaves the first alone", g.askTwice)
	b.step("controls that suit the device", g.useControls)
	b.step("it can be added to a home screen", readManifest)
	b.step("a note goes with its cause", g.healDevice)
}

func (g gateway) fillInRoutine(t *testing.T, b browser) {
	b.click(".routines button", "Water the garden")
	b.sees(".routines label", "From 1 minute to 15 minutes")
	b.click(".routines input", "")
	b.do(chromedp.KeyEvent(kb.End + "\b\b\b40m\r"))
	b.sees(".routines [role=alert]", "That does not fit")
	b.do(chromedp.KeyEvent(kb.End + "\b\b\b1m"))
	b.click(".routines button", "Water the garden")
	b.click(".routines button", "Confirm")
	b.sees(tile("garden_valve")+" [role=timer]", "0:5")
	g.truly(t, "garden_valve", "open=true")
	b.reload()
	b.sees(".routine-news", "Running since")
	b.click(".routines button", "Cancel Water the garden")
	b.sees(".routine-news", "Owner cancelled it")
	g.truly(t, "garden_valve", "open=false")
}

func (g gateway) changePlans(t *testing.T, b browser) {
	b.ask("turn on the bedroom light in 20 minutes")
	b.sees(".reply", "Scheduled")
	b.click("nav a", "Coming up")
	b.sees("[data-routine=water]", "Owner cancelled it")
	b.doubleTap("[data-upcoming='water.1'] button", "Skip next")
	b.await(find("[data-upcoming='water.1']", "") + ".innerText.split('Skipped:').length === 2")
	b.click("[data-upcoming] button", "Cancel")
	b.sees("[data-upcoming]", "Cancelled.")
	if listed := g.cli(t, "routine", "triggers"); strings.Contains(listed, "bedroom") {
		t.Errorf("the delay is still there: %s", listed)
	}
	b.choose("Device", "garden_valve pump")
	b.click(".hold button", "Hold")
	b.sees("[data-card^=hold]", "Garden valve and Pump")
	if r := write(t, g.owner, "garden_valve", `{"set": {"open": true}}`); r.Rule != "hold" {
		t.Errorf("a start was not held: %+v", r)
	}
	b.click("[data-card^=hold] button", "Release")
	b.click("nav a", "House")
	b.seesNo(".task", "")

	b.ask("turn on the bedroom light in 4 seconds")
	b.sees(".reply", "Scheduled")
	b.sees(tile("bedroom_light")+" .reading", "On")
	b.seesNo(".ask", "Scheduled")
}

func (g gateway) askTwice(t *testing.T, b browser) {
	b.ask("open the garage door then turn on the porch light")
	b.sees(tile("garage"), "Moving")
	b.ask("is the front door locked?")
	b.sees(".task", "Answered")
	b.sees(".task", "Done")
	g.truly(t, "porch_light", "on=true")
	// The reply's clock is the home's, as is the gateway's own.
	status, err := client.Get[struct{ Time string }](t.Context(), g.owner, "/v1/status")
	peer.Must(t, err)
	shown := eval[string](b, "document.querySelector('.task-head small').innerText")
	if minute := strings.Split(status.Time, "T")[1][:5]; !strings.HasPrefix(shown, minute[:2]) && !strings.HasSuffix(minute, ":00") {
		t.Errorf("the page says %s at %s", shown, status.Time)
	}

	b.ask("close the garage door then turn off the porch light")
	b.sees(tile("garage"), "Moving")
	b.reload()
	b.sees(".task", "this may be unfinished")
}

func (g gateway) useControls(t *testing.T, b browser) {
	b.doubleTap(tile("heating")+" button", "+")
	b.sees(tile("heating")+" .reading", "Target 20\u00a0°C")
	write(t, g.owner, "heating", `{"set": {"target": 22}, "for": "1h"}`)
	b.sees(tile("heating")+" [role=timer]", "then 20\u00a0°C")
	b.click(tile("heating")+" button", "+")
	b.sees(tile("heating")+" .reading", "Target 22.5\u00a0°C")
	b.sees(tile("heating")+" [role=timer]", "then 20\u00a0°C")
	post[api.Truth](t, g.owner, "/v1/sim/devices/bell", api.Meddle{Click: "double"})
	b.sees(tile("bell"), "Pressed twice")
	b.click(tile("slats")+" button", "+")
	b.sees(tile("slats")+" .reading", "Slats 25%")
	b.click(tile("bowl")+" button", "Dispense")
	b.await("document.querySelector('.confirm select')?.innerText.replace(/\\s/g, '') === '23'")
	b.choose("Portions", "3")
	write(t, g.owner, "bowl", `{"action": "dispense", "portions": 3}`)
	b.sees(tile("bowl")+" .budget", "2 portions left")
	b.sees(".confirm", "Dispense 3 portions")
	b.await("document.querySelector('.confirm select').value === '3'")
	b.click(".confirm button", "Cancel")

	// From the foot of the screen, the question scrolls into sight and its buttons come under the finger.
	eval[bool](b, "!scrollTo(0, 0)")
	b.doubleTap(tile("front_door")+" button", "Unlock")
	b.await("document.querySelector('.confirm')?.getBoundingClientRect().bottom <= document.querySelector('nav').getBoundingClientRect().top")
	g.truly(t, "front_door", "locked=true")
	b.click(".confirm button", "Cancel")

	b.show("device=living_room_light")
	b.click("[aria-label=Blue]", "")
	b.sees(".reading:has([fill='#0000ff'])", "On")
	g.truly(t, "living_room_light", "color=#0000ff")
	g.fault(t, "living_room_light", simulators.Slow)
	eval[bool](b, `(slider => {
		slider.value = 35;
		slider.dispatchEvent(new Event("input"));
		setInterval(() => globalThis.jumped ||= slider.value !== "35", 10);
		return true;
	})(document.querySelector("[type=range]"))`)
	b.click(".setting button", "Set to 35%")
	b.sees(".reading", "35%")
	if g.truly(t, "living_room_light", "brightness=35"); eval[bool](b, "jumped") {
		t.Error("the slider jumped back while the light was slow")
	}
	b.click("nav a", "House")
}

func readManifest(t *testing.T, b browser) {
	manifest, err := chromedp.Call(b.ctx, page.GetAppManifest, page.GetAppManifestParams{})
	peer.Must(t, err)
	if len(manifest.Errors) > 0 || !strings.Contains(manifest.Data, "standalone") {
		t.Errorf("the browser makes this of the manifest: %+v", manifest)
	}
}

func (g gateway) healDevice(t *testing.T, b browser) {
	g.fault(t, "bedroom_fan", simulators.Offline)
	b.click(tile("bedroom_fan")+" [role=switch]", "")
	b.sees(tile("bedroom_fan")+" .note", "Unknown")
	g.heal(t, "bedroom_fan", simulators.Offline)
	b.seesNo(tile("bedroom_fan")+" .note", "")

	write(t, g.token(t, "visitor", devices.Person), "kitchen_light", `{"set": {"on": true}}`)
	for range 60 {
		write(t, g.owner, "heating", `{"set": {"target": 20}}`)
	}
	b.click("nav a", "History")
	b.choose("Asked by", "visitor")
	b.sees(".row", "Turn on Kitchen light")
}

// TestManyRooms finds its way in 150 devices, of which five are out of reach.
func TestManyRooms(t *testing.T) {
	t.Parallel()
	rooms := strings.Fields("Kitchen Hall Study Basement Attic Porch Garage Bedroom Nursery Bathroom Pantry Workshop Terrace Studio Laundry")
	house := "devices:\n  - {id: anna, name: Anna's light, kind: light, area: Nursery, driver: {type: tasmota, topic: anna}}\n"
	for i := range 149 {
		name := strings.Fields("Ceiling Corner Desk Floor Mirror Reading Shelf Spot Wall Window")[i%10]
		house += fmt.Sprintf("  - {id: l%d, name: %s light, kind: light, area: %s, driver: {type: tasmota, topic: l%[1]d}}\n", i, name, rooms[i/10])
	}
	g := startGateway(t, house)
	b := newBrowser(t)
	b.resize(phone)
	b.signIn(g.owner)
	tiles := func(n int) { b.await(fmt.Sprint("document.querySelectorAll('.tile').length === ", n)) }
	b.ask("turn on all the lights")
	b.sees(".task summary", "150 of 150 verified")
	b.await("document.querySelector('.task').offsetHeight < innerHeight / 2")
	b.glimpse("many")
	for _, id := range []string{"l3", "l47", "l88", "l120", "l148"} {
		g.fault(t, id, simulators.Offline)
	}
	b.click(".chip", "5 not answering")
	tiles(5)
	b.glimpse("many-unreachable")
	for _, search := range []struct {
		text  string
		found int
	}{{"basement lamp", 10}, {"anna’s", 1}} {
		b.click(".search", "")
		b.do(chromedp.KeyEvent(search.text))
		tiles(search.found)
		b.click(".heading button", "Show all")
	}
	b.click(tile("anna")+" .star", "")

	eval[bool](b, "(e => (e.value = 7, e.dispatchEvent(new Event('change'))))(document.querySelector('.jump'))")
	b.await("(top => top > 0 && top < 250)(document.querySelector('[data-room=\"7\"]').getBoundingClientRect().top)")
	b.click("[data-room='7'] .off", "")
	b.sees("[data-room='7'] .result", "Confirmed")
	g.truly(t, "l60", "on=false")
	g.truly(t, "l70", "on=true")
	b.glimpse("many-room")

	top := "Math.round(document.querySelector('" + tile("l99") + "').getBoundingClientRect().top)"
	x, y := b.aim(tile("l99")+" a", "")
	before := eval[int](b, top)
	b.do(chromedp.MouseClickXY(x, y))
	b.click(".back", "")
	b.await(fmt.Sprintf("Math.abs(%s - %d) < 3", top, before))

	eval[bool](b, "(e => (e.value = 'all', e.dispatchEvent(new Event('change'))))(document.querySelector('.jump'))")
	b.reload()
	tiles(1)
	b.sees(".favourites", "Anna's light")
	b.inspect("many-folded")

	b.ask("turn off the desk light")
	b.click(".choices button", "Desk light (Attic)")
	b.sees(".reply", "Done")
	g.truly(t, "l42", "on=false")
	g.truly(t, "l32", "on=true")
}
