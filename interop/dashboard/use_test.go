//go:build interop

// Package dashboard uses the page in Chromium, against the built gateway and a simulated house.
package dashboard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"readback/configs"
	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/interop/peer"
	"readback/simulators"
)

const (
	markup      = `<img src=x onerror="document.title='run'"><b>Lamp</b>`
	live        = "main[data-link=live]"
	approvals   = "[data-card^=approval]"
	switchState = "document.querySelector('%s [role=switch]').ariaChecked"
)

func TestUse(t *testing.T) {
	t.Parallel()
	odd := fmt.Sprintf("devices:\n  - {id: odd, name: %q, area: '<i>Attic</i>', kind: light, driver: {type: tasmota, topic: odd}}\n", markup) +
		"  - {id: tap, kind: valve, driver: {type: tasmota, topic: tap}, verify: {timeout: 500ms}, safety: {max_on: 1m}}\n"
	g := startGateway(t, strings.Replace(string(configs.Demo), "devices:\n", odd, 1))
	b := newBrowser(t)
	b.resize(phone)
	b.step("sign in by a link, once", g.signInByLink)
	b.step("sign in by a token", g.signInByToken)
	b.step("switch a light", g.switchLight)
	b.step("watch a stuck one fail", g.watchFailure)
	b.step("read its story", g.readStory)
	b.step("ask", g.askInWords)
	b.step("approve a valve", g.approveValve)
	b.step("stop everything", g.stopEverything)
	b.step("start with a second tap", g.startByHand)
	b.step("lift a trip, a lockout and a hold", g.liftLatches)
	b.step("save and run a routine", g.runRoutine)
	b.step("a device named with HTML", g.showMarkup)
	b.step("belief and truth", g.compareWithTruth)
	b.step("another site cannot use the cookie", g.refuseOtherSite)
	b.step("lose and regain the connection", g.loseConnection)
	b.step("revoke the token", g.revoke)
}

func (g gateway) signInByLink(t *testing.T, b browser) {
	link := g.link(t)
	b.visit(link)
	b.sees(live, "Kitchen light")
	if left := eval[string](b, "document.cookie + location.hash"); left != "" {
		t.Errorf("a script can read %q", left)
	}
	b.click("footer button", "Sign out")
	b.sees("h1", "Sign in")
	b.visit(link)
	b.sees("[role=alert]", "This link is used up")
}

func (g gateway) signInByToken(t *testing.T, b browser) {
	b.click("input", "")
	b.do(chromedp.KeyEvent("wrong\r"))
	b.sees("[role=alert]", "This token is not valid")
	b.do(chromedp.KeyEvent(strings.Repeat("\b", len("wrong")) + g.token(t, "phone", devices.Person).Token + "\r"))
	b.sees(live, "Kitchen light")
	b.sees("footer", "Signed in as phone")
}

func (g gateway) switchLight(t *testing.T, b browser) {
	g.truly(t, "porch_light", "on=false")
	b.click(tile("porch_light")+" [role=switch]", "")
	b.await(fmt.Sprintf(switchState+" === 'true'", tile("porch_light")))
	g.truly(t, "porch_light", "on=true")
	b.sees("[role=status]", "Turn on Porch light: Verified")
	// The switch has kept the focus through every change of its tile, so the keyboard works it.
	b.do(chromedp.KeyEvent(" "))
	b.await(fmt.Sprintf(switchState+" === 'false'", tile("porch_light")))
	g.truly(t, "porch_light", "on=false")
}

func (g gateway) watchFailure(t *testing.T, b browser) {
	g.fault(t, "bedroom_light", simulators.Stuck)
	eval[bool](b, fmt.Sprintf(`!new MutationObserver(() => {
		globalThis.flipped ||= `+switchState+` === "true";
		globalThis.wanted ||= document.querySelector(%[1]q).textContent.includes("Wanted: On");
	}).observe(document.querySelector(%[1]q), {subtree: true, attributes: true, childList: true})`, tile("bedroom_light")))
	b.click(tile("bedroom_light")+" [role=switch]", "")
	b.sees(tile("bedroom_light"), "Turn on: Failed")
	g.truly(t, "bedroom_light", "on=false")
	if eval[bool](b, "flipped") || !eval[bool](b, "wanted") {
		t.Error("the switch must stay off, while the tile says what is wanted")
	}
}

func (g gateway) readStory(t *testing.T, b browser) {
	b.click("nav a", "History")
	b.sees(".rows", "Turn off Porch light")
	b.choose("Outcome", "failed")
	b.seesNo(".rows", "Porch light")
	b.click(".row", "Turn on Bedroom light")
	b.sees(".timeline", "Outcome")
	stages := eval[[]string](b, "[...new Set([...document.querySelectorAll('.timeline b')].map(e => e.innerText))]")
	if got := strings.Join(stages, ", "); got != "Asked, Checked, Sent, Read back, Outcome" {
		t.Errorf("the story goes: %s", got)
	}
	b.click(".lead a", "Bedroom light")
	b.sees(".plot", "100% (1 of 1 writes)")
	b.show("device=porch_light")
	b.sees(".plot", "Verified changes: 2")
	b.sees(".plot", "0% (0 of 2 writes)")
	b.click("nav a", "House")
}

func (g gateway) askInWords(t *testing.T, b browser) {
	b.ask("turn on the kitchen light")
	b.sees(".reply", "Done")
	g.truly(t, "kitchen_light", "on=true")
	b.ask("turn off the light")
	b.sees(".task.question", "Kitchen light")
	b.click(".choices button", "Kitchen light")
	b.sees(".reply", "Done")
	g.truly(t, "kitchen_light", "on=false")
	b.click(".task [aria-label=Dismiss]", "")
}

func (g gateway) approveValve(t *testing.T, b browser) {
	assistant := g.token(t, "assistant", devices.Agent)
	eval[bool](b, `!new MutationObserver(() => {
		globalThis.atFirst ??= document.querySelector(".card .primary")?.ariaDisabled;
	}).observe(document.body, {subtree: true, childList: true})`)
	write(t, assistant, "front_door", `{"set": {"locked": false}}`)
	b.sees(approvals, "Unlock Front door")
	if eval[string](b, "atFirst") != "true" {
		t.Error("a card that has just come looks ready to take a yes")
	}
	b.click(approvals+" button", "Deny")
	b.seesNo(approvals, "")
	g.truly(t, "front_door", "locked=true")

	waiting := write(t, assistant, "garden_valve", `{"set": {"open": true}, "for": "10m"}`)
	b.visit(g.network.url + "/#approval=" + waiting.ID) // as an alert links to it
	for _, fact := range []string{"Open Garden valve", "switch Pump on for 10 minutes", "assistant (an agent's choice)"} {
		b.sees(approvals, fact)
	}
	g.truly(t, "garden_valve", "open=false")
	b.click(approvals+" button", "Approve")
	b.sees(".heading", "Verified")
	b.sees(".timeline", "approved by phone")
	g.truly(t, "garden_valve", "open=true")
	b.click("nav a", "House")
	b.sees(tile("garden_valve")+" [role=timer]", "9:")
	b.sees(tile("garden_valve")+" .budget", "left per 24 h")
}

func (g gateway) stopEverything(t *testing.T, b browser) {
	g.truly(t, "pump", "on=true")
	b.await("(scrollTo(0, 1e6), scrollY > 1000 && document.querySelector('.estop').getBoundingClientRect().top >= 0)")
	b.click(".estop", "Emergency stop")
	b.sees("[data-card=estop]", "Stopped: Garden valve and Pump")
	g.truly(t, "garden_valve", "open=false")
	g.truly(t, "pump", "on=false")
	g.truly(t, "main_water", "open=true")
	b.click("[data-card=estop] button", "Resume")
	b.seesNo("[data-card=estop]", "")
}

func (g gateway) startByHand(t *testing.T, b browser) {
	b.click(tile("kettle")+" button", "Turn on")
	b.choose("How long", "120s")
	b.sees(".confirm", "Turn on Kettle, for 2 min?")
	g.truly(t, "kettle", "on=false")
	b.click(".confirm button", "Confirm")
	b.sees(tile("kettle")+" [role=timer]", "1:")
	b.sees("[role=status]", "Turn on Kettle, for 2 min: Verified")
	g.truly(t, "kettle", "on=true")
	b.click(tile("kettle")+" button", "Turn off")
	b.sees("[role=status]", "Turn off Kettle: Verified")
	g.truly(t, "kettle", "on=false")
}

func (g gateway) liftLatches(t *testing.T, b browser) {
	g.press(t, "leak", `{"value": true}`)
	b.sees("[data-card^=trip]", "Leak sensor is wet")
	b.sees(tile("main_water")+" .reading", "Closed")
	g.press(t, "leak", `{"value": false}`)
	b.sees(tile("leak"), "Dry")
	b.click("[data-card^=trip] button", "Reset")
	b.seesNo("[data-card^=trip]", "")

	g.fault(t, "tap", simulators.Stuck)
	peer.Eventually(t, "a lockout", func() bool { return write(t, g.owner, "tap", `{"set": {"open": true}}`).Rule == "lockout" })
	b.sees(tile("tap"), "Locked out")
	b.click("[data-card^=lockout] button", "Reset")
	b.seesNo(".card, .tile", "Locked out")

	post[struct{}](t, g.owner, "/v1/holds", map[string]string{"area": "Garden", "reason": markup})
	b.sees("[data-card^=hold]", markup)
	b.click("[data-card^=hold] button", "Release")
	b.seesNo(".card, .tile", "On hold")
}

func (g gateway) runRoutine(t *testing.T, b browser) {
	const steps = "name: Reading\nparams: {level: {type: number, default: 20, min: 1, max: 100}}\n" +
		"steps: [{device: kitchen_light, set: {brightness: $level}}, {wait: 1h}]"
	post[struct{}](t, g.token(t, "drafter", devices.Agent), "/v1/drafts", api.DraftRequest{ID: "reading", YAML: steps})
	b.sees("[data-card^=draft]", "brightness: $level")
	b.click("[data-card^=draft] button", "Approve")
	b.seesNo("[data-card^=draft]", "")
	b.seesNo("[data-card^=notice]", "drafter drafted")
	b.click(".routines button", "Reading")
	b.click(".routines input", "")
	b.do(chromedp.KeyEvent(kb.End + "\b\b45\r"))
	b.sees(tile("kitchen_light")+" .reading", "45%")
	g.truly(t, "kitchen_light", "brightness=45")
	b.click(".routines button", "Cancel Reading")
	b.seesNo(".routines button", "Cancel Reading")
}

func (g gateway) showMarkup(t *testing.T, b browser) {
	write(t, g.owner, "odd", `{"set": {"on": true}}`)
	b.sees(".room h2", "<i>Attic</i>")
	for _, view := range []struct{ fragment, at string }{{"device=odd", ".row"}, {"truth", ".pair"}, {"house", ".room"}} {
		b.show(view.fragment)
		b.sees(view.at, markup)
		if eval[bool](b, "document.title === 'run' || document.querySelector('main img, main i') !== null") {
			t.Errorf("a name became markup in %s", view.fragment)
		}
	}
}

func (g gateway) compareWithTruth(t *testing.T, b browser) {
	b.click("nav a", "Simulator")
	b.click(tile("porch_light")+" button", "Faults")
	b.click("[data-fault=mute]", "")
	b.sees(tile("porch_light")+" .badge", "Mute")
	b.click(tile("porch_light")+" header [role=switch]", "")
	b.sees(tile("porch_light")+".apart .truth", "On")
	b.sees(tile("porch_light")+" .note", "Unknown")
	b.sees(tile("porch_light")+" .belief", "Off")
	g.truly(t, "porch_light", "on=true")
	b.click("[data-fault=mute]", "")
	b.click(".faults button", "Reboot")
	b.sees(tile("porch_light")+":not(.apart) .belief", "On")
	b.click("nav a", "House")
}

// refuseOtherSite uses another port of the same host, to which SameSite still sends the cookie.
func (g gateway) refuseOtherSite(t *testing.T, b browser) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/v1/estop"><button>Send</button></form>`, g.network.url)
	}))
	defer other.Close()
	b.visit(publicURL(other.Listener.Addr()))
	b.click("button", "Send")
	b.sees("body", "a request from another site")
	status, err := client.Get[api.Status](t.Context(), g.owner, "/v1/status")
	if err != nil || status.EmergencyStop != nil {
		t.Errorf("the other site got through: %+v, %v", status, err)
	}
	b.visit(g.network.url)
}

func (g gateway) loseConnection(t *testing.T, b browser) {
	b.sees(tile("living_room_light")+" .reading", "Off")
	g.network.down.Store(true)
	write(t, g.owner, "living_room_light", `{"set": {"on": true}}`)
	b.sees("[role=alert]", "Connection lost")
	b.await("getComputedStyle(document.querySelector('.view')).filter === 'grayscale(1)'")
	b.await(find(tile("garden_valve")+" button:disabled", "Open"))
	b.await(find(".estop:enabled", ""))
	g.network.restore()
	b.sees(live+" "+tile("living_room_light")+" .reading", "On")
	b.seesNo("[role=alert]", "Connection lost")
}

func (g gateway) revoke(t *testing.T, b browser) {
	_, err := client.Delete[api.OK](t.Context(), g.owner, "/v1/tokens/phone")
	peer.Must(t, err)
	write(t, g.owner, "porch_light", `{"set": {"on": false}}`) // the stream ends in place of this news
	b.sees("h1", "Sign in")
	b.sees("[role=alert]", "revoked")
	b.seesNo("body", "Kitchen")
}
