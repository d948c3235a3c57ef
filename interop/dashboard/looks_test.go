//go:build interop

package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/chromedp"

	"readback/agent"
	"readback/devices"
	"readback/interop/peer"
	"readback/simulators"
)

// TestLooks checks every view of a troubled house on a phone, on one with text twice as large and on a desktop, light and dark.
// With READBACK_SCREENSHOTS it saves each one into that directory.
func TestLooks(t *testing.T) {
	t.Parallel()
	g := startGateway(t, comfortableHouse())
	b := newBrowser(t)
	b.visit(g.network.url)
	b.sees("h1", "Sign in")
	b.inspect("signin")

	for _, body := range []string{`{"brightness": 80}`, `{"on": false}`, `{"brightness": 30}`, `{"brightness": 60}`} {
		write(t, g.owner, "kitchen_light", `{"set": `+body+`}`)
	}
	g.fault(t, "kitchen_light", simulators.Reverts)
	failed := write(t, g.owner, "kitchen_light", `{"set": {"on": false}}`)
	write(t, g.owner, "living_room_light", `{"set": {"brightness": 70}}`)
	write(t, g.owner, "garden_valve", `{"set": {"open": true}, "for": "10m"}`)
	g.fault(t, "bedroom_fan", simulators.Offline)
	write(t, g.token(t, "assistant", devices.Agent), "garage", `{"set": {"position": 100}}`)
	write(t, g.owner, "heating", `{"set": {"target": 21}}`)
	write(t, g.owner, "living_room_light", `{"set": {"color": "#ff8000"}}`)
	post[struct{}](t, g.owner, "/v1/ask", agent.Ask{Text: "turn off the porch light in 20 minutes"})
	b.visit(g.link(t))
	b.sees(approvals, "Garage door")
	b.ask("turn on the porch light")
	b.sees(".reply", "Done")
	b.click(tile("feeder")+" button", "Dispense")
	b.sees(".confirm", "")
	b.inspect("house")
	b.click("footer button", "中文")
	b.sees(approvals, "是否批准：打开车库门？")
	b.inspect("house-zh")
	b.show("next")
	b.sees(".entry", "下次")
	b.inspect("next-zh")
	b.show("house")
	b.click("footer button", "English")
	b.click(".confirm button", "Cancel")
	b.click(approvals+" button", "Deny")
	b.click("[data-result] button", "")
	for _, view := range [][3]string{
		{"next", "", ".entry"}, {"usage", "", ".meter"}, {"device", "heating", ".plot:has(.aim)"}, {"device", "living_room_light", ".swatches"},
		{"history", "", ".row"}, {"write", failed.ID, ".timeline"}, {"device", "kitchen_light", ".plot"}, {"truth", "", ".pair"},
	} {
		b.show(view[0] + "=" + view[1])
		b.sees(view[2], "")
		b.inspect(strings.TrimSuffix(view[0]+"-"+strings.TrimPrefix(view[1], failed.ID), "-"))
	}
	b.click(tile("kitchen_light")+" button", "Faults")
	b.inspect("faults")
	if os.Getenv("READBACK_SCREENSHOTS") != "" {
		poseForReadme(t, b)
	}
}

// poseForReadme shows a write that failed, a zone that runs and a request that waits.
func poseForReadme(t *testing.T, b browser) {
	g := startGateway(t, `
devices:
  - {id: kitchen_light, name: Kitchen light, kind: light, area: Kitchen, driver: {type: tasmota, topic: kitchen}}
  - {id: heating, name: Heating, kind: thermostat, area: Living room, driver: {type: virtual, state: {target: 21, temperature: 20.5}}}
  - {id: garden_valve, name: Garden valve, preset: irrigation_zone, area: Garden, driver: {type: tasmota, topic: garden}}
  - {id: front_door, name: Front door, kind: lock, area: Porch, driver: {type: tasmota, topic: door}}
`)
	write(t, g.owner, "kitchen_light", `{"set": {"on": true}}`)
	g.fault(t, "kitchen_light", simulators.Reverts)
	write(t, g.owner, "garden_valve", `{"set": {"open": true}, "for": "10m"}`)
	write(t, g.token(t, "assistant", devices.Agent), "front_door", `{"set": {"locked": false}}`)
	b.visit(g.link(t))
	b.ask("turn off the kitchen light")
	b.sees(tile("kitchen_light")+" .note", "Failed")
	b.sees(".reply", "Failed")
	eval[bool](b, "!document.activeElement.blur()")
	b.resize(screen{"readme", 1240, eval[int64](b, "Math.round(document.querySelector('.rooms').getBoundingClientRect().bottom + scrollY) + 20")})
	b.screenshot("readme", chromedp.CaptureScreenshot())
}

// faintText lists the texts whose contrast is below the 4.5 to 1 of WCAG AA.
const faintText = `(() => {
	const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
	const linear = (c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
	const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
	const behind = (e) => (c => c[3] === 0 ? behind(e.parentElement) : c)(channels(getComputedStyle(e).backgroundColor));
	const hasText = (e) => [...e.childNodes].some((node) => node.nodeValue?.trim());
	return [...document.querySelectorAll("#app *")].filter(hasText).filter((e) => {
		const ratio = light(channels(getComputedStyle(e).color)) / light(behind(e));
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map((e) => e.textContent);
})()`

// overflowing lists what is cut off, or needs scrolling sideways.
const overflowing = `[...document.querySelectorAll("html, article, .panel, .bar, nav, button, .belief, .truth")]
	.filter((e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth + 1).map((e) => e.innerText.slice(0, 60))`

func (b browser) inspect(view string) {
	b.t.Helper()
	eval[bool](b, "!scrollTo(0, 0)")
	for _, size := range []screen{largeText, phone, desktop} {
		b.resize(size)
		eval[string](b, fmt.Sprintf("document.documentElement.style.fontSize = %q", map[screen]string{largeText: "200%"}[size]))
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			name := strings.Join([]string{view, size.name, scheme}, "-")
			if texts := eval[[]string](b, overflowing); len(texts) > 0 {
				b.t.Errorf("%s: too wide: %q", name, texts)
			}
			if texts := eval[[]string](b, faintText); len(texts) > 0 {
				b.t.Errorf("%s: too faint: %q", name, texts)
			}
			b.screenshot(name, chromedp.FullScreenshot(100))
		}
	}
	tree, err := chromedp.Call(b.ctx, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	peer.Must(b.t, err)
	needName := []string{`"button"`, `"link"`, `"switch"`, `"textbox"`, `"searchbox"`, `"combobox"`, `"slider"`, `"image"`}
	for _, node := range tree.Nodes {
		if !node.Ignored && slices.Contains(needName, string(node.Role.Value)) && (node.Name == nil || string(node.Name.Value) == `""`) {
			b.t.Errorf("%s: a screen reader has no name for a %s", view, node.Role.Value)
		}
	}
}

// glimpse saves what is on the screen in the midst of a journey.
func (b browser) glimpse(name string) { b.screenshot(name, chromedp.CaptureScreenshot()) }

func (b browser) screenshot(name string, capture chromedp.Action[[]byte]) {
	dir := os.Getenv("READBACK_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, capture)
	peer.Must(b.t, err)
	peer.Must(b.t, os.MkdirAll(dir, 0o755))
	peer.Must(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(name, ".png")), picture, 0o644))
}
