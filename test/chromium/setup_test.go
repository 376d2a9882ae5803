//go:build browsers

package chromium_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// A setup is a browser and the user who runs it. It is sandboxed unless that is root.
type setup struct {
	name     string
	find     func(testing.TB) string
	uid      int
	crashpad bool
}

var setups = []setup{
	{"chromium as root", testkit.Chromium, 0, true},
	{"chromium sandboxed", testkit.Chromium, testkit.PlainUser, true},
	{"headless shell as root", testkit.HeadlessShell, 0, false},
	{"headless shell sandboxed", testkit.HeadlessShell, testkit.PlainUser, false},
}

// longGrace gives a browser's helpers time to end on a busy machine. brood waits only while some still run.
var longGrace = []string{"--grace", testkit.Timeout.String()}

// job prepares to run a helper of TestMain under a brood that runs as root, with BPF.
func (s setup) job(t *testing.T, options broodtest.Options, helper string, args ...string) *broodtest.Job {
	t.Helper()
	testkit.NeedRoot(t)
	home := testkit.UserTempDir(t, s.uid)
	options.Flags = slices.Concat([]string{"--source", "bpf"}, longGrace, options.Flags)
	options.Env = []string{"HOME=" + home, "TMPDIR=" + home}
	id := strconv.Itoa(s.uid)
	return broodtest.New(t, options, slices.Concat(
		[]string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"},
		broodtest.Helper(t, helper, s.find(t)), args)...)
}

func finish(t *testing.T, job *broodtest.Job, status int) broodtest.Result {
	t.Helper()
	result := job.Wait()
	if result.Status != status {
		t.Fatalf("status %d, want %d\n%s", result.Status, status, result.Stderr)
	}
	return result
}

func withRole(r *report.Report, role report.Role) []report.Process {
	return slices.DeleteFunc(slices.Clone(r.Processes), func(p report.Process) bool { return p.Role != role })
}

// onlyBrowser returns the root of the report's only browser.
func onlyBrowser(t *testing.T, r *report.Report) report.Process {
	t.Helper()
	roots := withRole(r, "browser")
	if len(r.Browsers) != 1 || len(roots) != 1 || r.Browsers[0].Root != roots[0].ID {
		t.Fatalf("%d browsers, and %d processes of that role; want one\n%s", len(r.Browsers), len(roots), listing(r))
	}
	return roots[0]
}

// listedRenderers returns the processes whose PIDs a helper printed, and checks their role.
func listedRenderers(t *testing.T, result broodtest.Result) []report.Process {
	t.Helper()
	pids := strings.Fields(result.Stdout)
	slices.Sort(pids)
	var listed []report.Process
	for _, pid := range slices.Compact(pids) {
		i := slices.IndexFunc(result.Processes, func(p report.Process) bool { return strconv.Itoa(p.PID) == pid })
		if i < 0 {
			t.Errorf("DevTools listed renderer %s, which the report lacks", pid)
			continue
		}
		p := result.Processes[i]
		want := report.Role("renderer")
		if slices.Contains(p.Flags, "--extension-process") {
			want = "extension"
		}
		if p.Role != want {
			t.Errorf("DevTools listed renderer %s, whose role is %q and whose flags are %q", pid, p.Role, p.Flags)
		}
		listed = append(listed, p)
	}
	return listed
}

func listing(r *report.Report) string {
	var b strings.Builder
	for _, p := range r.Processes {
		fmt.Fprintf(&b, "%d\t%s\t%s\tleaked=%t\t%q\n", p.PID, p.Name, p.Role, p.Leaked, p.Flags)
	}
	return b.String()
}

// nonNull returns a figure of the report, and fails the test if it is null.
func nonNull[T any](t *testing.T, what string, figure *T) T {
	t.Helper()
	if figure == nil {
		t.Fatalf("%s is null", what)
	}
	return *figure
}
