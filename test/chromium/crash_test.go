//go:build browsers

package chromium_test

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestCrashedRenderer(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			options := broodtest.Options{Flags: []string{"--fail-on-crash"}}
			result := finish(t, s.job(t, options, "crash", "").Start(), 123)

			crashed := slices.DeleteFunc(slices.Clone(result.Processes), func(p report.Process) bool { return !p.Crashed })
			if len(crashed) != 1 || result.Totals.Crashed != 1 || result.Totals.Leaked != 0 {
				t.Fatalf("want one crash and no leak:\n%s", result.Stderr)
			}
			p := crashed[0]
			signal := syscall.Signal(nonNull(t, "the signal", p.Exit.Signal))
			held := nonNull(t, "private memory at exit", p.Exit.PrivateBytes)
			if p.Role != "renderer" || signal != syscall.SIGSEGV || held < 100*mib {
				t.Errorf("a %s of %d MiB ended by %q; want the renderer of 100 MiB, by SIGSEGV", p.Role, held/mib, signal)
			}
			if !strings.Contains(result.Stderr, strconv.Itoa(p.PID)) {
				t.Errorf("the summary does not name process %d:\n%s", p.PID, result.Stderr)
			}
		})
	}
}
