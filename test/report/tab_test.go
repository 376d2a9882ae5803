package report

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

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
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(testkit.HeadlessShell(t)), chromedp.Headless, chromedp.DisableGPU, chromedp.WindowSize(1280, 900)}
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

func open(t *testing.T, browser context.Context, path string) tab {
	t.Helper()
	html, err := testkit.Command(t, testkit.Brood(t), "report", path, "--quiet", "--html", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(html) }))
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
			unwanted = append(unwanted, event.Entry.Text)
		case *runtime.EventConsoleAPICalled:
			unwanted = append(unwanted, "console."+string(event.Type))
		case *runtime.EventExceptionThrown:
			unwanted = append(unwanted, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
		}
	}))
	ctx, expire := context.WithTimeout(ctx, 2*testkit.Patience)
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
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
		return err
	})
}
