//go:build interop

package dashboard

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"readback/internal/client"
	"readback/internal/front/api"
	"readback/interop/peer"
)

// browser is Debian's Chromium with one tab. It clicks and types as a person does.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(peer.Apt(t, "chromium", "chromium")), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("lang", "en"), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+publicName+" 127.0.0.1, MAP * ~NOTFOUND"))
	ctx, endTest := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, endBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, endTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		endTab()
		endBrowser()
		endTest()
		watching.Wait()
	})
	// An exception, or anything that the content security policy had to block, fails the test.
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || (message.Type == "error" && !strings.HasPrefix(message.Text, "Failed to load resource")) {
				t.Errorf("the page's console: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	b := browser{t, ctx}
	b.resize(desktop)
	return b
}

// step runs a part of a test, and ends the test if that fails.
func (b browser) step(name string, step func(t *testing.T, b browser)) {
	if !b.t.Run(name, func(t *testing.T) { step(t, browser{t, b.ctx}) }) {
		b.t.Fatalf("the page shows:\n%.3000s", eval[string](b, "document.body.innerText"))
	}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	peer.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func eval[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	peer.Must(b.t, err)
	return value
}

type screen struct {
	name          string
	width, height int64
}

var phone, largeText, desktop = screen{"phone", 360, 740}, screen{"large", 360, 740}, screen{"desktop", 1280, 860}

func (b browser) resize(to screen) { b.do(chromedp.EmulateViewport(to.width, to.height)) }

func (b browser) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	peer.Must(b.t, err)
}

func (b browser) visit(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// reload waits until the page has the house again.
func (b browser) reload() {
	b.t.Helper()
	b.do(chromedp.Reload())
	b.sees(live, "")
}

// signIn replaces whoever is signed in.
func (b browser) signIn(c *client.Client) {
	b.t.Helper()
	b.visit(post[api.Link](b.t, c, "/v1/links", struct{}{}).URL)
	b.sees(live, "")
}

func (b browser) show(fragment string) { eval[string](b, fmt.Sprintf("location.hash = %q", fragment)) }

// await waits until a script is true. An error counts as not yet, since the page may be loading.
func (b browser) await(script string) {
	b.t.Helper()
	peer.Eventually(b.t, script, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		time.Sleep(20 * time.Millisecond)
		return err == nil && holds
	})
}

// find is a script for the first element that matches a selector and has a text in it.
func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.innerText.includes(%q))", selector, text)
}

func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.await(find(selector, text))
}

func (b browser) seesNo(selector, text string) {
	b.t.Helper()
	b.await("!" + find(selector, text))
}

// catchMiss cancels the next click if the aimed-at element has moved or been disabled since, as when a result above it expires.
// It also tells aim when the click really came, which on a busy machine is long after the aiming.
const catchMiss = `(globalThis.missed = true, addEventListener("click", globalThis.judge ??= (event) => {
	missed = !aimedAt.contains(event.target) || aimedAt.ariaDisabled === "true";
	tapped.time = Date.now();
	if (missed) event.preventDefault(), event.stopPropagation();
}, {capture: true, once: true}), true)`

// click waits until the element can be used, and until it is what lies under the pointer.
// It returns where and when it hit.
func (b browser) click(selector, text string) (x, y float64, at time.Time) {
	b.t.Helper()
	for range 3 {
		x, y = b.aim(selector, text)
		eval[bool](b, catchMiss)
		at = time.Now()
		b.tap(x, y, at)
		// An error means that the click has led to another page.
		if missed, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("missed")); err != nil || !missed {
			return x, y, at
		}
	}
	b.t.Fatalf("%s keeps moving away", find(selector, text))
	return x, y, at
}

// tap carries its own time, so that a busy machine does not part the halves of a double tap.
func (b browser) tap(x, y float64, at time.Time) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(x, y, func(p *input.DispatchMouseEventParams) {
		p.Timestamp = input.TimeSinceEpoch(float64(at.UnixMilli()) / 1000)
	}))
}

// doubleTap taps the same spot twice, whatever has come to lie there.
func (b browser) doubleTap(selector, text string) {
	b.t.Helper()
	const gap = 150 * time.Millisecond
	x, y, first := b.click(selector, text)
	time.Sleep(gap)
	b.tap(x, y, first.Add(gap))
}

// aim also waits until a tap there would not count as the second half of a double tap.
func (b browser) aim(selector, text string) (x, y float64) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(e => {
		if (!e || e.disabled || e.ariaDisabled === "true") return false;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(), before = String(globalThis.aim);
		globalThis.aimedAt = e;
		globalThis.aim = [box.x + box.width / 2, box.y + box.height / 2];
		const last = globalThis.tapped, spot = {x: aim[0], y: aim[1], time: Date.now()};
		if (last && spot.time - last.time < 1000 && Math.hypot(spot.x - last.x, spot.y - last.y) < 30) return false;
		return String(aim) === before && e.contains(document.elementFromPoint(...aim)) && (globalThis.tapped = spot);
	})(%s)`, find(selector, text)))
	aim := eval[[]float64](b, "aim")
	return aim[0], aim[1]
}

func (b browser) choose(label, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf("(e => e && (e.value = %[1]q) && e.value === %[1]q && e.dispatchEvent(new Event('change')))(%s?.control)", value, find("label", label)))
}

func (b browser) ask(sentence string) {
	b.t.Helper()
	b.click(".ask input", "")
	b.do(chromedp.KeyEvent(sentence + "\r"))
}

func tile(id string) string { return fmt.Sprintf("[data-device=%s]", id) }
