package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// withoutBTF hides the kernel's types, in a mount namespace of brood's own.
var withoutBTF = []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none /sys/kernel/btf && exec "$@"`, "sh"}

var obstacles = map[string]struct {
	options    broodtest.Options
	cause, fix string
}{
	"no privilege": {broodtest.Options{UID: testkit.PlainUser}, "no privilege", "--sudo"},
	"no BTF":       {broodtest.Options{Wrapper: withoutBTF}, "BTF", "CONFIG_DEBUG_INFO_BTF"},
}

func TestBPFFailsBeforeTheCommand(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	for name, o := range obstacles {
		o.options.Flags = []string{"--source", "bpf"}
		job := broodtest.New(t, o.options, "echo", "started").Start()
		if status := exitStatus(t, job); status != 125 || job.Stdout() != "" || exists(job.ReportPath()) {
			t.Errorf("%s: status %d and output %q; want 125, no output and no report", name, status, job.Stdout())
		}
		wantText(t, job.Stderr(), o.cause, o.fix)
	}
}

func TestAutoFallsBackWithOneWarning(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	for name, o := range obstacles {
		result := broodtest.Run(t, o.options, "echo", "started")
		if result.Source != "procfs" || result.Stdout != "started\n" || strings.Count(result.Stderr, o.fix) != 1 {
			t.Errorf("%s: source %q and output %q; want procfs, and %q once in:\n%s", name, result.Source, result.Stdout, o.fix,
				result.Stderr)
		}
		wantText(t, result.Stderr, o.cause, "short-lived")
	}
}

func TestForbiddenReportPathFailsBeforeTheCommand(t *testing.T) {
	t.Parallel()
	path := filepath.Join(testkit.TempDir(t), "report.md")
	options := broodtest.Options{UID: testkit.PlainUser, Flags: []string{"--markdown", path}}
	job := broodtest.New(t, options, "echo", "started").Start()
	if status := exitStatus(t, job); status != 125 || job.Stdout() != "" {
		t.Errorf("status %d and output %q; want 125 and none", status, job.Stdout())
	}
	wantText(t, job.Stderr(), path, "permission denied")
}

func TestClosedStderrHarmsNothing(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	// A plain user's brood warns, and so meets the closed pipe before the command starts.
	for _, options := range []broodtest.Options{from("bpf"), from("procfs"), {UID: testkit.PlainUser}} {
		job := broodtest.New(t, options, "sh", "-c", "echo finished; exit 7")
		reader, writer, err := os.Pipe()
		must(t, err)
		must(t, reader.Close())
		job.Cmd.Stderr = writer
		job.Start()
		must(t, writer.Close())
		if result := job.Wait(); result.Status != 7 || result.Stdout != "finished\n" {
			t.Errorf("%+v: status %d and output %q", options, result.Status, result.Stdout)
		}
	}
}
