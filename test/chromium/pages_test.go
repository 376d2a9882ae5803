//go:build browsers

package chromium_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestTwentyPages(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			// strace and DevTools identify processes only by PID. Outside a PID namespace, other tests'
			// forks could make a PID repeat.
			if !testkit.InPIDNamespace(t) {
				return
			}
			trace := broodtest.Trace(testkit.TempDir(t))
			options := broodtest.Options{
				Wrapper: trace.Wrapper(t),
				Flags:   []string{"--fail-on-leak", "--fail-on-crash", "--require-complete"},
			}
			result := finish(t, s.job(t, options, "pages", testkit.Brood(t)).Start(), 0)

			if result.Source != "bpf" || !result.Evidence.Complete {
				t.Errorf("source %q with evidence %+v; want bpf, complete", result.Source, result.Evidence)
			}
			if result.Totals.Leaked != 0 || result.Totals.Crashed != 0 {
				t.Errorf("a clean run has %d leaks and %d crashes", result.Totals.Leaked, result.Totals.Crashed)
			}
			trace.Check(t, result.Report)
			s.checkBrowser(t, result.Report)
			renderers := listedRenderers(t, result)
			checkRSSAtExit(t, renderers)
			ofPages, othersPeak := splitRenderers(t, renderers, result.Stdout)
			checkHeavyRenderer(t, ofPages)
			checkHeavyMark(t, result.Marks, othersPeak)
			if t.Failed() {
				t.Log(result.Stderr, listing(result.Report))
			}
		})
	}
}

func (s setup) checkBrowser(t *testing.T, r *report.Report) {
	t.Helper()
	browser := onlyBrowser(t, r)
	sandboxed := !slices.Contains(browser.Flags, "--no-sandbox")
	uid := nonNull(t, "the browser's user", browser.UID)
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
			t.Errorf("%s has role %q; inside the browser: %t", p.TitleWithPID(), p.Role, inside)
		}
		if inside {
			members++
		}
	}
	if r.Browsers[0].Processes != members {
		t.Errorf("the browser counts %d processes, but %d name it", r.Browsers[0].Processes, members)
	}
}

func checkRSSAtExit(t *testing.T, renderers []report.Process) {
	t.Helper()
	for _, p := range renderers {
		if atExit := rssAtExit(t, p); atExit < mib {
			t.Errorf("%s had an RSS of %d bytes at exit", p.TitleWithPID(), atExit)
		}
	}
}

func rssAtExit(t *testing.T, p report.Process) uint64 {
	t.Helper()
	return nonNull(t, "a renderer's RSS at exit", nonNull(t, "a renderer's exit", p.Exit).RSSBytes)
}

// splitRenderers returns the renderers of the visited pages, and the sum of the private peaks
// of the others. Those others are long-lived: DevTools listed them for both the second page
// and the last. One draws the browser's own interface, even when it is headless. It grows
// with every tab, and can outgrow the heavy page.
func splitRenderers(t *testing.T, all []report.Process, listings string) (ofPages []report.Process, othersPeak uint64) {
	t.Helper()
	pages := slices.Collect(strings.Lines(listings))
	if len(pages) != 20 {
		t.Fatalf("the job listed the renderers of %d pages, want 20", len(pages))
	}
	early, last := strings.Fields(pages[1]), strings.Fields(pages[19])
	for _, p := range all {
		if pid := strconv.Itoa(p.PID); slices.Contains(early, pid) && slices.Contains(last, pid) {
			othersPeak += nonNull(t, "a renderer's peak", p.PeakPrivateBytes)
		} else {
			ofPages = append(ofPages, p)
		}
	}
	if len(ofPages) < 20 {
		t.Errorf("DevTools listed %d renderers for 20 sites", len(ofPages))
	}
	return ofPages, othersPeak
}

func checkHeavyRenderer(t *testing.T, ofPages []report.Process) {
	t.Helper()
	heavy := slices.DeleteFunc(slices.Clone(ofPages), func(p report.Process) bool {
		return nonNull(t, "a renderer's peak", p.PeakPrivateBytes) < heavyMiB*mib
	})
	if len(heavy) != 1 {
		t.Errorf("the renderers of %d pages peaked above %d MiB, want 1", len(heavy), heavyMiB)
		return
	}
	p := heavy[0]
	peak := nonNull(t, "a renderer's peak RSS", p.PeakRSSBytes)
	if atExit := rssAtExit(t, p); peak < atExit+heavyMiB*mib*3/4 {
		t.Errorf("the heavy renderer peaked at %d MiB and ended with %d, although its page was freed", peak/mib, atExit/mib)
	}
	if mark := nonNull(t, "the mark of the heavy renderer's peak", p.PeakMark); mark != heavyMark {
		t.Errorf("the heavy renderer peaked in %q, want %q", mark, heavyMark)
	}
}

// The browser is older than every mark, so it counts for whichever mark is current. Only its
// long-lived renderers can bring another mark near the heavy one.
func checkHeavyMark(t *testing.T, marks []report.Mark, othersPeak uint64) {
	t.Helper()
	at := slices.IndexFunc(marks, func(m report.Mark) bool { return m.Name == heavyMark })
	if len(marks) != 20 || at < 0 {
		t.Fatalf("%d marks, want 20 with %q among them", len(marks), heavyMark)
	}
	heavy := nonNull(t, "the heavy mark's peak", marks[at].PeakPrivateBytes)
	if heavy < heavyMiB*mib {
		t.Errorf("%q peaked at %d MiB, below what its page held", heavyMark, heavy/mib)
	}
	for i, m := range marks {
		if peak := nonNull(t, "a mark's peak", m.PeakPrivateBytes); i != at && peak+heavyMiB*mib/2 > heavy+othersPeak {
			t.Errorf("%q peaked at %d MiB and %q at %d, though the long-lived renderers explain only %d",
				m.Name, peak/mib, heavyMark, heavy/mib, othersPeak/mib)
		}
	}
}
