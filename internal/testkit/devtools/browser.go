// Package devtools drives a real Chromium through pages on loopback. That is
// the job of the demo and of the browser tests.
package devtools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"github.com/brood/brood/internal/testkit/chromium"
)

// Browser is a headless Chromium that can reach only loopback. It is sandboxed
// unless it runs as root. It is not safe for concurrent use.
type Browser struct {
	ctx   context.Context
	kill  context.CancelFunc
	sites *chromium.Sites
	home  string
}

// Launch starts the browser at path, with further flags as "--name=value".
// It is killed when ctx ends. Close must be called even then.
func Launch(ctx context.Context, path string, flags ...string) (*Browser, error) {
	home, err := os.MkdirTemp("", "brood-browse-")
	if err != nil {
		return nil, fmt.Errorf("make a profile: %w", err)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.Headless,
		chromedp.Flag("password-store", "basic"),
		chromedp.UserDataDir(filepath.Join(home, "profile")),
		// Crash reports and caches go here, whatever the profile.
		chromedp.Env("XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home),
	}
	for _, flag := range append(chromium.OfflineFlags(os.Geteuid()), flags...) {
		options = append(options, flagOption(flag))
	}
	b := &Browser{sites: chromium.NewSites(), home: home}
	ctx, b.kill = chromedp.NewExecAllocator(ctx, options...)
	b.ctx, _ = chromedp.NewContext(ctx) // b.kill ends it too
	if err := chromedp.Do(b.ctx); err != nil {
		err = fmt.Errorf("start %s: %w\nTo try another browser, set CHROME to its executable", path, err)
		return nil, errors.Join(err, b.discard())
	}
	return b, nil
}

func flagOption(flag string) chromedp.ExecAllocatorOption {
	name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
	if !hasValue {
		return chromedp.Flag(name, true)
	}
	return chromedp.Flag(name, value)
}

// Renderers returns the PIDs of the renderers that DevTools lists now.
func (b *Browser) Renderers() ([]int, error) {
	list, err := chromedp.CallBrowser(b.ctx, systeminfo.GetProcessInfo, cdp.Empty{})
	if err != nil {
		return nil, fmt.Errorf("list the browser's processes: %w", err)
	}
	var pids []int
	for _, process := range list.ProcessInfo {
		if process.Type == "renderer" {
			pids = append(pids, int(process.ID))
		}
	}
	return pids, nil
}

// Close asks the browser to end, waits for it, and removes its profile.
func (b *Browser) Close() error {
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	var err error
	if ctx.Err() == nil {
		if err = chromedp.Cancel(ctx); err != nil {
			err = fmt.Errorf("close the browser: %w", err)
		}
	}
	return errors.Join(err, b.discard())
}

func (b *Browser) discard() error {
	b.kill()
	return errors.Join(b.sites.Close(), removeWhenQuiet(b.home))
}

// removeWhenQuiet allows for helpers that write for a moment after the browser's end.
func removeWhenQuiet(dir string) (err error) {
	for range 100 {
		if err = os.RemoveAll(dir); err == nil {
			return nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	return fmt.Errorf("remove the profile: %w", err)
}
