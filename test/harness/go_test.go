//go:build browsers

package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// runScript runs a script under brood, in a copy of a folder of testdata.
func runScript(t *testing.T, project, source, script string) broodtest.Result {
	t.Helper()
	if source == "bpf" {
		testkit.NeedRoot(t)
	}
	dir := testkit.TempDir(t)
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", project))))
	path := "PATH=" + filepath.Dir(testkit.Brood(t)) + ":" + os.Getenv("PATH")
	options := broodtest.Options{Dir: dir, Env: []string{path}, Flags: []string{"--source", source}}
	result := broodtest.New(t, options, "sh", "-c", script).Start().Wait()
	t.Log(result.Stdout, result.Stderr)
	return result
}

// triesOf describes a mark's spans and retries, as in "failed passed, 1 retried".
func triesOf(m report.Mark) string {
	if m.Retries == nil || *m.Retries == 0 {
		return outcomesOf(m)
	}
	return fmt.Sprintf("%s, %d retried", outcomesOf(m), *m.Retries)
}

func wantTries(t *testing.T, r *report.Report, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, m := range r.Marks {
		got[m.Name] = triesOf(m)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the marks (-want +got):\n%s", diff)
	}
}

func wantGrowth(t *testing.T, r *report.Report, name string, mib uint64) {
	t.Helper()
	if grew := markNamed(t, r, name).GrewBytes; grew == nil || *grew>>20 < mib-2 || *grew>>20 > mib+10 {
		t.Errorf("%s did not grow by about %d MiB", name, mib)
	}
}

// wantWholeCPU is for a mark that is one process.
func wantWholeCPU(t *testing.T, r *report.Report, name string) {
	t.Helper()
	m := markNamed(t, r, name)
	if want := *r.Index().Process(*m.Spans[0].Process).CPU; *m.CPU < want*0.9 || *m.CPU > want*1.1 {
		t.Errorf("%s has %v ms of CPU, want its process's %v", name, *m.CPU, want)
	}
}

func TestEachGoPackageIsAMark(t *testing.T) {
	t.Parallel()
	result := runScript(t, "go", "bpf", `
		go test -count=1 -parallel=2 ./cart ./a/...
		go test -list=. ./crash
		go test -exec=env ./b/...
		go test -c -o one.test ./a/util && ./one.test
		cp one.test renamed && ./renamed -test.v
		cp /bin/true other.test && ./other.test`)
	wantTries(t, result.Report, map[string]string{
		"example.com/shop/cart":   "failed",
		"example.com/shop/a/util": "passed passed passed",
		"example.com/shop/b/util": "passed",
	})
	wantGrowth(t, result.Report, "example.com/shop/cart", 100)
	wantWholeCPU(t, result.Report, "example.com/shop/b/util")
}

// kernelKeepsStatuses reports whether a pidfd has the status of a process that was reaped.
func kernelKeepsStatuses(t *testing.T) bool {
	var pidfd int
	cmd := testkit.Command(t, "true")
	cmd.SysProcAttr = &syscall.SysProcAttr{PidFD: &pidfd}
	must(t, cmd.Run())
	defer unix.Close(pidfd)
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	return unix.IoctlPidfdInfo(pidfd, &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
}

func TestAPolledGoPackageIsAMark(t *testing.T) {
	t.Parallel()
	result := runScript(t, "go", "procfs", "go test -count=1 -parallel=2 ./cart")
	outcome := "unknown"
	if kernelKeepsStatuses(t) {
		outcome = "failed"
	}
	got := outcomesOf(markNamed(t, result.Report, "example.com/shop/cart"))
	if len(result.Marks) != 1 || got != "failed" && got != outcome {
		t.Errorf("there are %d marks, and the package has the spans %q", len(result.Marks), got)
	}
	wantGrowth(t, result.Report, "example.com/shop/cart", 100)
}

// The subtests run one after another, so that only the first has to build the standard library.
func TestEachOfGosTestsIsAMark(t *testing.T) {
	t.Parallel()
	const (
		cart   = "example.com/shop/cart"
		hooked = `go test -toolexec="brood toolexec" -parallel=2 `
	)
	// On a busy machine, a parallel test can have a further span for what it did before t.Parallel.
	wantOutcomes := func(t *testing.T, r *report.Report, prefix string, want map[string]string) {
		t.Helper()
		for name, outcome := range want {
			if got := triesOf(markNamed(t, r, prefix+name)); got != outcome && got != outcome+" "+outcome {
				t.Errorf("%s has the spans %q, want %q", name, got, outcome)
			}
		}
	}
	for _, source := range []string{"bpf", "procfs"} {
		t.Run(source, func(t *testing.T) {
			result := runScript(t, "go", source, hooked+"./cart")
			want := map[string]string{
				"TestHolds": "passed", "TestFails": "failed", "TestSkips": "skipped", "TestRunsItself": "passed",
				"TestTable": "failed", "TestTable/a_b": "passed", "TestTable/c/d": "failed",
				"TestLeft": "passed", "TestRight": "passed",
				"FuzzNumber": "passed", "FuzzNumber/seed#0": "passed", "Example": "passed",
			}
			wantOutcomes(t, result.Report, cart+" > ", want)
			if len(result.Marks) != len(want)+1 || markNamed(t, result.Report, cart).Kind != report.FileMark {
				t.Errorf("want only those %d tests, and their package as a file", len(want))
			}
			wantGrowth(t, result.Report, cart+" > TestHolds", 100)
			left := markNamed(t, result.Report, cart+" > TestLeft")
			if left.GrewBytes != nil || left.CPU != nil || len(result.Warnings) != 1 {
				t.Errorf("a parallel test has %+v; the warnings are %q", left, result.Warnings)
			}
		})
	}
	t.Run("panics, timeouts and repeats", func(t *testing.T) {
		result := runScript(t, "go", "bpf",
			hooked+"./crash; "+hooked+"-timeout=2s ./late; "+hooked+"-count=3 -run=Fails ./cart")
		wantOutcomes(t, result.Report, "example.com/shop/", map[string]string{
			"crash": "failed", "crash > TestPanics": "failed", "crash > TestPanics/inside": "failed",
			"late": "failed", "late > TestOne": "failed", "late > TestTwo": "failed",
			"cart > TestFails": "failed failed failed",
		})
	})
	t.Run("output and cache", func(t *testing.T) {
		const args = ` -run='Fails|Table|Panics' ./cart ./crash; echo $?; `
		result := runScript(t, "go", "bpf", "go test"+args+"echo HOOKED; "+hooked+args+"echo HOOKED; "+
			hooked+"./a/util; "+hooked+"./a/util")
		varying := regexp.MustCompile(`0x\w+\??|\d+\.\d+s|goroutine \d+`)
		parts := strings.Split(varying.ReplaceAllString(result.Stdout, ""), "HOOKED\n")
		if diff := cmp.Diff(parts[0], parts[1]); diff != "" || !strings.Contains(parts[0], "verbose: false") {
			t.Errorf("the output (-plain +hooked):\n%s", diff)
		}
		if !strings.Contains(parts[2], "(cached)") {
			t.Errorf("a second run printed %q", parts[2])
		}
	})
}
