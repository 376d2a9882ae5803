//go:build browsers

package chromium_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestRolesWithoutPrivilege(t *testing.T) {
	t.Parallel()
	flags := append([]string{"--source", "procfs", "--checkpoint", "100ms"}, longGrace...)
	options := broodtest.Options{UID: testkit.PlainUser, Flags: flags}
	job := broodtest.New(t, options, broodtest.Helper(t, "tabs", testkit.Chromium(t), "3")...)
	release := holdOpen(t, job)
	testkit.Eventually(t, "a poll to see the open tabs", func() bool {
		r, err := report.Load(job.ReportPath())
		return job.Stdout() != "" && err == nil && testkit.AtLeast(r.Totals.PeakPrivateBytes, 3*20*mib) &&
			len(withRole(r, "renderer")) >= 3
	})
	release()
	result := finish(t, job, 0)

	if result.Source != "procfs" || result.Evidence.Complete || len(result.Evidence.Reasons) == 0 {
		t.Errorf("source %q with evidence %+v; want procfs, incomplete with a reason", result.Source, result.Evidence)
	}
	if !strings.Contains(result.Stderr, "procfs") {
		t.Errorf("the summary does not name its source:\n%s", result.Stderr)
	}
	browser := onlyBrowser(t, result.Report)
	for role, least := range map[report.Role]int{"renderer": 3, "zygote": 1, "gpu": 1, "utility": 1, "crashpad": 1} {
		members := withRole(result.Report, role)
		if len(members) < least {
			t.Errorf("%d processes have the role %s, want at least %d", len(members), role, least)
		}
		for _, p := range members {
			if p.Adopted || p.Browser == nil || *p.Browser != browser.ID {
				t.Errorf("%s is not a tracked member of the browser", p.TitleWithPID())
			}
		}
	}
	peak := nonNull(t, "the peak", result.Totals.PeakPrivateBytes)
	if peak < 3*20*mib || result.Totals.Leaked != 0 {
		t.Errorf("a peak of %d MiB, and %d leaks", peak/mib, result.Totals.Leaked)
	}
	if t.Failed() {
		t.Log(listing(result.Report))
	}
}

func TestKilledHarnessLeaksItsBrowser(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	home := testkit.UserTempDir(t, testkit.PlainUser)
	options := broodtest.Options{
		UID:   testkit.PlainUser,
		Flags: []string{"--source", "procfs", "--grace", "500ms", "--kill-leaks"},
		Dir:   home,
		Env:   []string{"NODE_PATH=" + testkit.NodeModules(t), "TMPDIR=" + home},
	}
	harness := []string{testkit.Node(t), testkit.Public(t, "testdata/killed-harness.js"), testkit.Chromium(t)}
	job := broodtest.New(t, options, slices.Concat(harness, testkit.OfflineFlags(testkit.PlainUser))...)
	result := finish(t, job.Start(), 128+9)

	browser := onlyBrowser(t, result.Report)
	hasExited := func(p report.Process) bool { return p.Exit != nil }
	crashpad := slices.DeleteFunc(withRole(result.Report, "crashpad"), hasExited)
	if len(crashpad) == 0 {
		t.Errorf("no crashpad handler is alive\n%s", listing(result.Report))
	}
	for _, p := range append(crashpad, browser) {
		listed := slices.ContainsFunc(result.Leaks, func(l report.Leak) bool { return slices.Contains(l.Members, p.ID) })
		if !p.Leaked || !listed {
			t.Errorf("%s: leaked is %t; among the leaks: %t", p.TitleWithPID(), p.Leaked, listed)
		}
	}
	t.Log(result.Stderr)
}
