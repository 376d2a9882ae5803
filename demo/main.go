// Demo is a small browser job to try brood on; `make demo` runs it. It takes a
// real Chromium through loopback pages, one of which briefly holds 200 MiB.
//
// Usage:
//
//	demo [-brood PATH]
//	demo -find
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/brood/brood/internal/testkit/chromium"
	"github.com/brood/brood/internal/testkit/devtools"
)

// A step stands for one test of a suite. Its pages are opened one after another.
type step struct {
	name       string
	pages, mib int
	// keepOpen is how long each page stays open.
	keepOpen time.Duration
}

var steps = []step{
	{name: "sign in", pages: 2, mib: 5},
	{name: "page through the catalogue", pages: 6, mib: 10},
	// This page stays open so that brood also sees it when it has to poll /proc.
	{name: "export a large report", pages: 1, mib: 200, keepOpen: 500 * time.Millisecond},
	{name: "check out", pages: 3, mib: 20},
}

func main() {
	brood := flag.String("brood", "", "name each step with `PATH` mark NAME")
	find := flag.Bool("find", false, "only print the browser's path and flags, as Playwright's launch options")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *brood, *find)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, brood string, onlyFind bool) (err error) {
	path, err := chromium.Any.Find()
	if err != nil {
		return err
	}
	if onlyFind {
		options := map[string]any{"executablePath": path, "args": chromium.OfflineFlags(os.Geteuid())}
		return json.NewEncoder(os.Stdout).Encode(options)
	}
	fmt.Println("demo: starting", path)
	browser, err := devtools.Launch(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, browser.Close()) }()

	for _, s := range steps {
		fmt.Println("demo:", s.name)
		if brood != "" {
			if output, err := exec.CommandContext(ctx, brood, "mark", s.name).CombinedOutput(); err != nil {
				return fmt.Errorf("run %s mark: %w\n%s", brood, err, output)
			}
		}
		if err := s.openPages(browser); err != nil {
			return err
		}
	}
	return nil
}

func (s step) openPages(browser *devtools.Browser) error {
	for range s.pages {
		tab, err := browser.Open(s.mib)
		if err != nil {
			return err
		}
		time.Sleep(s.keepOpen)
		// A renderer outlives its tab briefly. Unless it is released, its memory counts for the next step.
		if err := errors.Join(tab.Release(), tab.Close()); err != nil {
			return err
		}
	}
	return nil
}
