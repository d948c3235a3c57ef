//go:build interop

package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/tracing"
	"github.com/chromedp/chromedp"

	"readback/internal/front/api"
	"readback/interop/peer"
)

// watchDrawing counts how often the page is drawn, and the tiles that are built again.
// It lays the page out within each frame, so that the frame's time includes that.
const watchDrawing = `(() => {
	const frame = requestAnimationFrame;
	globalThis.draws = 0;
	globalThis.requestAnimationFrame = (draw) => frame(() => {
		draw(draws++);
		document.body.offsetHeight;
	});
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
		var millis float64
		longest := b.longestFrame(func() {
			drawn, busy := eval[int](b, "draws"), b.busy()
			work()
			frames, millis = eval[int](b, "draws")-drawn, b.busy()-busy
		})
		t.Logf("%s: %.0f ms of CPU in %d frames, %.1f ms each; the longest took %.1f ms", what, millis, frames, millis/float64(frames), longest)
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

// longestFrame is the most CPU time that one frame took during some work, in milliseconds. Unlike the clock, it leaves out other programs.
func (b browser) longestFrame(work func()) (millis float64) {
	ctx, complete := context.WithCancel(b.ctx)
	defer complete()
	peer.Must(b.t, chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *tracing.EventDataCollected:
			for _, raw := range event.Value {
				var span struct {
					Name   string
					Micros float64 `json:"tdur"`
				}
				if json.Unmarshal(raw, &span) == nil && span.Name == "FireAnimationFrame" {
					millis = max(millis, span.Micros/1000)
				}
			}
		case *tracing.EventTracingComplete:
			complete()
		}
	}))
	_, err := chromedp.Call(b.ctx, tracing.Start, tracing.StartParams{TraceConfig: &tracing.TraceConfig{IncludedCategories: []string{"devtools.timeline"}}})
	peer.Must(b.t, err)
	work()
	_, err = chromedp.Call(b.ctx, tracing.End, cdp.Empty{})
	peer.Must(b.t, err)
	<-ctx.Done()
	if millis == 0 {
		b.t.Fatal("the trace has no frame")
	}
	return millis
}
