package devtools

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// Tab is one open page, in a renderer of its own.
type Tab struct{ ctx context.Context }

// Open opens a tab on a new site, and returns once its page holds mib MiB.
func (b *Browser) Open(mib int) (*Tab, error) {
	url, err := b.sites.Add(mib)
	if err != nil {
		return nil, err
	}
	ctx, _ := chromedp.NewContext(b.ctx) // ended by Close, or with the browser
	if err := chromedp.Do(ctx, chromedp.Navigate(url)); err != nil {
		return nil, fmt.Errorf("open %s: %w", url, err)
	}
	held, err := chromedp.Run(ctx, chromedp.Evaluate[int]("heldMiB()"))
	if err != nil {
		return nil, fmt.Errorf("ask %s what it holds: %w", url, err)
	}
	if held != mib {
		return nil, fmt.Errorf("open %s: the page holds %d MiB", url, held)
	}
	return &Tab{ctx}, nil
}

// Release makes the page free what it holds.
func (t *Tab) Release() error {
	if err := chromedp.Do(t.ctx, chromedp.Evaluate[chromedp.Void]("release()")); err != nil {
		return fmt.Errorf("free a page's memory: %w", err)
	}
	return nil
}

// Crash makes the tab's renderer fault, and waits until the browser has noticed.
func (t *Tab) Crash() error {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	crashes := chromedp.Events(ctx, inspector.TargetCrashed)
	// The navigation fails or never answers.
	go func() { _, _ = chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: "chrome://crash"}) }()
	for _, err := range crashes {
		return err
	}
	return fmt.Errorf("crash a tab: %w", context.Cause(ctx))
}

// Close closes the tab, which ends its renderer.
func (t *Tab) Close() error {
	if err := chromedp.Cancel(t.ctx); err != nil {
		return fmt.Errorf("close a tab: %w", err)
	}
	return nil
}
