//go:build browsers

package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/brood/brood/internal/testkit"
)

// tab shows one page, and fails its test on any message in the console and on
// any request but the one for the page.
type tab struct {
	*testing.T
	ctx context.Context
}

func launch(t *testing.T) context.Context {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testkit.HeadlessShell(t)), chromedp.Headless, chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
	}
	for _, flag := range testkit.OfflineFlags(os.Geteuid()) {
		if name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "--"), "="); hasValue {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(browser) })
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// jenkinsPolicy is what Jenkins sends with an artifact.
const jenkinsPolicy = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"

func open(t *testing.T, browser context.Context, path string) tab {
	t.Helper()
	return openUnder(t, browser, path, "")
}

// openUnder serves the page with a content policy. The browser then logs what that forbids.
func openUnder(t *testing.T, browser context.Context, path, policy string) tab {
	t.Helper()
	html, err := testkit.Command(t, testkit.Brood(t), "report", path, "--quiet", "--html", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		_, _ = w.Write(html)
	}))
	t.Cleanup(server.Close)

	var lock sync.Mutex
	var unwanted []string
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; url != server.URL+"/" && !strings.HasPrefix(url, "data:") {
				unwanted = append(unwanted, "request for "+url)
			}
		case *log.EventEntryAdded:
			if policy == "" {
				unwanted = append(unwanted, event.Entry.Text)
			}
		case *runtime.EventConsoleAPICalled:
			unwanted = append(unwanted, "console."+string(event.Type))
		case *runtime.EventExceptionThrown:
			unwanted = append(unwanted, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
		}
	}))
	ctx, expire := context.WithTimeout(ctx, 2*testkit.Timeout)
	t.Cleanup(func() {
		cancel()
		expire()
		lock.Lock()
		defer lock.Unlock()
		if len(unwanted) > 0 {
			t.Errorf("the page is not quiet: %q", unwanted)
		}
	})
	page := tab{t, ctx}
	page.do(chromedp.Navigate(server.URL))
	return page
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// expect waits until an expression in the page is true.
func (p tab) expect(condition string) {
	p.Helper()
	const helpers = "const $ = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)];"
	testkit.Eventually(p.T, condition, func() bool {
		holds, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("{"+helpers+"Boolean("+condition+")}"))
		if err != nil {
			p.Fatalf("%s: %v", condition, err)
		}
		return holds
	})
}

func (p tab) shows(selector, words string) {
	p.Helper()
	p.expect("$(`" + selector + "`)?.textContent.includes(`" + words + "`)")
}

// slash presses the key as a keyboard does. chromedp.KeyEvent would type its
// character even after the page has taken the key.
func slash() chromedp.Action[chromedp.Void] {
	return send(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
}

// send calls a method of the browser's protocol.
func send[P, R any](method cdp.Command[P, R], params P) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, method, params)
		return err
	})
}

// pointIn returns the point at a fraction of an element's width, which it scrolls into view.
func (p tab) pointIn(selector string, fraction float64) (x, y float64) {
	p.Helper()
	point, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const node = document.querySelector(%q);
		node.scrollIntoView({block: "center"});
		const box = node.getBoundingClientRect();
		[box.left + %v * box.width, box.top + box.height / 2];
	}`, selector, fraction)))
	if err != nil {
		p.Fatal(err)
	}
	return point[0], point[1]
}

// drag moves the mouse across the chart, between two fractions of its width.
func (p tab) drag(from, to float64) {
	p.Helper()
	for _, step := range []struct {
		kind     input.DispatchMouseEventType
		fraction float64
	}{
		{"mouseMoved", from}, {"mousePressed", from}, {"mouseMoved", (from + to) / 2}, {"mouseMoved", to},
		{"mouseReleased", to},
	} {
		x, y := p.pointIn(".u-over", step.fraction)
		event := input.DispatchMouseEventParams{Type: step.kind, X: x, Y: y, Button: "left", ClickCount: 1}
		p.do(send(input.DispatchMouseEvent, event))
	}
}

func (p tab) tap(selector string, fraction float64) {
	p.Helper()
	x, y := p.pointIn(selector, fraction)
	start := input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}}
	end := input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}}
	p.do(send(input.DispatchTouchEvent, start), send(input.DispatchTouchEvent, end))
}
