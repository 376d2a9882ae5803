package chromium_test

import (
	"slices"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestTwentyPages(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			// strace and DevTools know only PIDs, which other tests' fork storms would make repeat.
			if !testkit.InPIDNamespace(t) {
				return
			}
			witness := trace(testkit.TempDir(t))
			options := broodtest.Options{
				Wrapper: witness.wrapper(t),
				Flags:   []string{"--fail-on-leak", "--fail-on-crash", "--require-complete"},
			}
			result := finish(t, s.job(t, options, "tour", testkit.Brood(t)).Start(), 0)

			if result.Source != "bpf" || !result.Evidence.Complete {
				t.Errorf("source %q with evidence %+v; want bpf, complete", result.Source, result.Evidence)
			}
			if result.Totals.Leaked != 0 || result.Totals.Crashed != 0 {
				t.Errorf("a clean run has %d leaks and %d crashes", result.Totals.Leaked, result.Totals.Crashed)
			}
			witness.check(t, result.Report)
			s.checkBrowser(t, result.Report)
			checkRenderers(t, listedRenderers(t, result))
			checkHeavyMark(t, result.Marks)
			if t.Failed() {
				t.Log(result.Stderr, listing(result.Report))
			}
		})
	}
}

func (s setup) checkBrowser(t *testing.T, r *report.Report) {
	t.Helper()
	browser := theBrowser(t, r)
	sandboxed, uid := !slices.Contains(browser.Flags, "--no-sandbox"), known(t, "the browser's user", browser.UID)
	if sandboxed != (s.uid != 0) || int(uid) != s.uid {
		t.Errorf("the browser ran as user %d with %q", uid, browser.Flags)
	}
	if got := len(withRole(r, "crashpad")); (got > 0) != s.crashpad {
		t.Errorf("%d crashpad handlers; want any: %t", got, s.crashpad)
	}
	for _, role := range []report.Role{"zygote", "gpu", "utility"} {
		if len(withRole(r, role)) == 0 {
			t.Errorf("no process has the role %s", role)
		}
	}
	members := 0
	for _, p := range r.Processes {
		inside := p.Browser != nil && *p.Browser == browser.ID
		if inside != (p.Role != "") {
			t.Errorf("%s has role %q; inside the browser: %t", p.Label(), p.Role, inside)
		}
		if inside {
			members++
		}
	}
	if r.Browsers[0].Processes != members {
		t.Errorf("the browser counts %d processes, but %d name it", r.Browsers[0].Processes, members)
	}
}

func checkRenderers(t *testing.T, renderers []report.Process) {
	t.Helper()
	if len(renderers) < 20 {
		t.Errorf("DevTools listed %d renderers for 20 sites", len(renderers))
	}
	heavy := 0
	for _, p := range renderers {
		atExit := known(t, "a renderer's RSS at exit", known(t, "a renderer's exit", p.Exit).RSSBytes)
		if atExit < mib {
			t.Errorf("%s had an RSS of %d bytes at exit", p.Label(), atExit)
		}
		if known(t, "a renderer's peak", p.PeakPrivateBytes) < heavyMiB*mib {
			continue
		}
		heavy++
		if peak := known(t, "a renderer's peak RSS", p.PeakRSSBytes); peak < atExit+heavyMiB*mib*3/4 {
			t.Errorf("the heavy renderer peaked at %d MiB and ended with %d, although its page was freed", peak/mib, atExit/mib)
		}
	}
	if heavy != 1 {
		t.Errorf("%d renderers peaked above %d MiB, want 1", heavy, heavyMiB)
	}
}

// The browser is older than every mark, and counts for each in its turn.
func checkHeavyMark(t *testing.T, marks []report.Mark) {
	t.Helper()
	if len(marks) != 20 {
		t.Fatalf("%d marks, want 20", len(marks))
	}
	heaviest := slices.MinFunc(marks, func(a, b report.Mark) int {
		return report.HeavierFirst(a.PeakPrivateBytes, b.PeakPrivateBytes)
	})
	if heaviest.Name != heavyMark {
		t.Errorf("the heaviest mark is %q, want %q", heaviest.Name, heavyMark)
	}
}
