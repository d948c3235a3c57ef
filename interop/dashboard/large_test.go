//go:build interop

package dashboard

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"readback/internal/front/api"
	"readback/interop/peer"
)

// watchDrawing counts how often the page is drawn, and the tiles that are built again.
const watchDrawing = `(() => {
	const frame = requestAnimationFrame;
	globalThis.draws = 0;
	globalThis.requestAnimationFrame = (draw) => frame(() => draw(draws++));
	globalThis.rebuilt = 0;
	new MutationObserver((changes) => {
		for (const change of changes) rebuilt += [...change.removedNodes].filter((node) => node.matches?.(".tile, .room, .view")).length;
	}).observe(document.body, {subtree: true, childList: true});
	return true;
})()`

// TestLargeHouse checks what keeps 300 devices smooth: news is drawn in few frames, and no tile is built twice.
// The times are only logged, since they depend on the machine.
func TestLargeHouse(t *testing.T) {
	t.Parallel()
	const lights = 300
	var house strings.Builder
	house.WriteString("devices:\n")
	for i := range lights {
		fmt.Fprintf(&house, "  - {id: light_%d, kind: light, area: Room %d, driver: {type: tasmota, topic: light%[1]d}}\n", i, i/10)
	}
	g := startGateway(t, house.String())
	b := newBrowser(t)
	b.resize(phone)
	b.visit(g.link(t))
	lit := func(n int) {
		b.await(fmt.Sprintf("document.querySelectorAll('%s [aria-checked=true]').length === %d", live, n))
	}
	measure := func(what string, work func()) (frames int) {
		frames, before := eval[int](b, "draws"), b.busy()
		work()
		frames, millis := eval[int](b, "draws")-frames, b.busy()-before
		t.Logf("%s: %.0f ms of CPU in %d frames, %.1f ms each", what, millis, frames, millis/float64(frames))
		return frames
	}
	b.await(fmt.Sprintf("document.querySelectorAll('%s .tile').length === %d", live, lights))
	eval[bool](b, watchDrawing)

	_, err := chromedp.Call(b.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
	peer.Must(t, err)

	measure("one light at a time", func() {
		for i := range 10 {
			b.click(tile(fmt.Sprint("light_", i))+" [role=switch]", "")
			lit(i + 1)
		}
	})
	frames := measure("all at once", func() {
		post[api.Receipts](t, g.owner, "/v1/writes", json.RawMessage(`{"kind": "light", "set": {"on": true}}`))
		lit(lights)
	})
	if g.truly(t, "light_299", "on=true"); frames > lights/3 {
		t.Errorf("%d lights took %d frames", lights, frames)
	}
	if rebuilt := eval[int](b, "rebuilt"); rebuilt > 0 {
		t.Errorf("%d tiles or rooms were built again", rebuilt)
	}

	b.click(".search", "")
	b.do(chromedp.KeyEvent("light_299"))
	b.await("document.querySelectorAll('.tile').length === 1")
}

// busy is the page's CPU time so far in scripts, styles and layout, in milliseconds.
func (b browser) busy() (millis float64) {
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	peer.Must(b.t, err)
	for _, metric := range result.Metrics {
		if slices.Contains([]string{"ScriptDuration", "RecalcStyleDuration", "LayoutDuration"}, metric.Name) {
			millis += 1000 * metric.Value
		}
	}
	return millis
}
