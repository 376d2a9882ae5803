package run_test

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func warns(r *report.Report, words string) bool {
	return slices.ContainsFunc(r.Warnings, func(warning string) bool { return strings.Contains(warning, words) })
}

func TestWorkInAnOlderTmuxServerIsNotPassed(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	dir := testkit.TempDir(t)
	at := func(socket string) string {
		return testkit.NeedProgram(t, "tmux") + " -f /dev/null -S " + filepath.Join(dir, socket)
	}
	must(t, testkit.Command(t, "sh", "-c", at("older")+" new -d sleep 60").Run())
	own := at("own") + " new -d sleep 60 && " + at("own") + " new-window sleep 60 && " + at("own") + " kill-server"
	gates := from("bpf", "--max-memory", "1G", "--fail-on-crash", "--allow-unproven")

	outside := broodtest.Run(t, gates, "sh", "-c", own+" && "+at("older")+" new-window sleep 60")
	if !warns(outside.Report, "ran tmux") || outside.Gates[0].Verdict != report.Unproven ||
		outside.Gates[1].Verdict != report.Passed {
		t.Errorf("the gates are %+v\n%s", outside.Gates, outside.Stderr)
	}
	wantText(t, outside.Gates[1].Message, "tmux", "not counted")
	inside := broodtest.Run(t, gates, "sh", "-c", own+" && "+at("older")+" ls")
	if len(inside.Warnings) > 0 || inside.Gates[0].Verdict != report.Passed {
		t.Errorf("the gates are %+v\n%s", inside.Gates, inside.Stderr)
	}
	for _, source := range []string{"bpf", "procfs"} {
		left := broodtest.Run(t, from(source, "--grace", "300ms", "--kill-leaks"), "sh", "-c", at(source)+" new -d sleep 60")
		if !warns(left.Report, "--kill-leaks ends tmux") || warns(left.Report, "ran tmux") {
			t.Errorf("%s: the warnings are %q", source, left.Warnings)
		}
	}
}

func TestKillLeaksWarnsOfAClientOutsideTheJob(t *testing.T) {
	t.Parallel()
	for _, network := range []string{"tcp", "unix"} {
		for _, connect := range []bool{true, false} {
			server := strings.Join(broodtest.Helper(t, "serve", network), " ")
			job := broodtest.New(t, from("procfs", "--grace", "0", "--kill-leaks"), "sh", "-c", server+" & read -r _")
			input := onPipe(t, job)
			awaitOutput(t, job.Start(), "\n")
			if connect {
				conn, err := net.Dial(network, strings.TrimSpace(job.Stdout()))
				must(t, err)
				t.Cleanup(func() { _ = conn.Close() })
				awaitOutput(t, job, "accepted")
			}
			send(t, input, "\n")
			result := job.Wait()
			if warns(result.Report, "a client outside the job is connected") != connect ||
				result.Leaks[0].Outcome != report.Ended {
				t.Errorf("%s, with a client: %t\n%s", network, connect, result.Stderr)
			}
		}
	}
}
