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

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// tab shows one page, and fails its test on any message in the console and on
// any request but the one for the page.
type tab struct {
	testing.TB
	ctx context.Context
}

func launch(t testing.TB) context.Context {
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

func open(t testing.TB, browser context.Context, path string) tab {
	t.Helper()
	return openUnder(t, browser, path, "")
}

func saved(t testing.TB, r *report.Report) string {
	return broodtest.WriteReport(t, r, t.TempDir()+"/r.json")
}

func show(t testing.TB, browser context.Context, r *report.Report) tab {
	t.Helper()
	return open(t, browser, saved(t, r))
}

// openUnder serves the page with a content policy. The browser then logs what that forbids.
func openUnder(t testing.TB, browser context.Context, path, policy string) tab {
	t.Helper()
	html, err := testkit.Command(t, testkit.Brood(t), "report", path, "--quiet", "--html", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, browser, html, policy)
}

func serve(t testing.TB, browser context.Context, html []byte, policy string) tab {
	t.Helper()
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

// helpers are in the scope of every expression.
const helpers = `const $ = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)],
	texts = (s) => all(s).map((node) => node.textContent),
	onScreen = (s) => { const box = $(s).getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight; };`

// evaluate runs statements in the page, and returns the value of the last.
func evaluate[T any](p tab, statements string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T]("{"+helpers+statements+"}"))
	if err != nil {
		p.Fatalf("%s: %v", statements, err)
	}
	return value
}

// expect waits until an expression in the page is true.
func (p tab) expect(condition string) {
	p.Helper()
	testkit.Eventually(p.TB, condition, func() bool { return evaluate[bool](p, "Boolean("+condition+")") })
}

func (p tab) shows(selector, words string) {
	p.Helper()
	var shown string
	defer func() {
		if !strings.Contains(shown, words) {
			p.Logf("%s has %.2000q", selector, shown)
		}
	}()
	testkit.Eventually(p.TB, fmt.Sprintf("%q in %s", words, selector), func() bool {
		shown = evaluate[string](p, "$(`"+selector+"`)?.textContent ?? ''")
		return strings.Contains(shown, words)
	})
}
