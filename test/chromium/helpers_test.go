//go:build browsers

package chromium_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/devtools"
)

const (
	mib       = 1 << 20
	heavyMiB  = 200
	heavyMark = "the heavy page"
)

// TestMain lets the test binary serve as a job's command, which drives a browser.
func TestMain(m *testing.M) {
	broodtest.Main(m, map[string]func([]string) error{
		"pages": withBrowser(visitPages),
		"tabs":  withBrowser(holdTabs),
		"crash": withBrowser(crashTab),
	})
}

// withBrowser makes a helper whose arguments are BROWSER ARGUMENT [FLAG...].
func withBrowser(drive func(b *devtools.Browser, argument string) error) func([]string) error {
	return func(args []string) error {
		ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
		defer cancel()
		b, err := devtools.Launch(ctx, args[0], args[2:]...)
		if err != nil {
			return err
		}
		return errors.Join(drive(b, args[1]), b.Close())
	}
}

// visitPages visits 20 pages, one of them heavy, and prints the renderers that
// DevTools lists while each is open.
func visitPages(b *devtools.Browser, brood string) error {
	for page := range 20 {
		name := fmt.Sprint("page ", page)
		size := 1
		if page == 10 {
			name = heavyMark
			size = heavyMiB
		}
		if err := exec.Command(brood, "mark", name).Run(); err != nil {
			return err
		}
		tab, err := b.Open(size)
		if err != nil {
			return err
		}
		if err := errors.Join(tab.Release(), printRenderers(b), tab.Close()); err != nil {
			return err
		}
	}
	return nil
}

// holdTabs keeps a number of tabs of 20 MiB open, prints the renderers, and then
// waits for the end of its input.
func holdTabs(b *devtools.Browser, count string) error {
	n, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	for range n {
		if _, err := b.Open(20); err != nil {
			return err
		}
	}
	if err := printRenderers(b); err != nil {
		return err
	}
	_, _ = os.Stdin.Read(make([]byte, 1))
	return nil
}

// crashTab crashes a tab of 100 MiB, and opens another to check that the browser still works.
func crashTab(b *devtools.Browser, _ string) error {
	tab, err := b.Open(100)
	if err != nil {
		return err
	}
	if err := tab.Crash(); err != nil {
		return err
	}
	_, err = b.Open(1)
	return err
}

func printRenderers(b *devtools.Browser) error {
	pids, err := b.Renderers()
	fmt.Println(strings.Trim(fmt.Sprint(pids), "[]"))
	return err
}
