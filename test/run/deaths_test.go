package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

func TestAHeapLimitIsToldInALine(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	script := "ulimit -c 0; " + testkit.NeedProgram(t, "node") +
		` --max-old-space-size=64 -e 'for (const all = [];;) all.push(new Array(10000).fill(0.5))' 2>/dev/null; true`
	result := marked(t, from("bpf", "--fail-on-crash"), script).Start().Wait()
	if result.Status != 123 || result.Totals.Crashed != 0 || result.Gates[0].Verdict != report.Failed ||
		strings.Contains(result.Stderr, "none crashed") {
		t.Errorf("status %d\n%s", result.Status, result.Stderr)
	}
	wantText(t, strings.Join(strings.Fields(result.Stderr), " "), "1 died", "MiB node (pid", "died of SIGABRT",
		`in step "checkout"`, "ran out of heap")
}

func TestManyDeathsOfOneKindAreGrouped(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	result := broodtest.Run(t, from("bpf"), "sh", "-c",
		`ulimit -c 0; for i in $(seq 30); do sh -c 'kill -SEGV $$'; done 2>/dev/null; true`)
	if len(result.Deaths) != 30 || strings.Count(result.Stderr, "SIGSEGV") != 1 {
		t.Errorf("%d deaths\n%s", len(result.Deaths), result.Stderr)
	}
	wantText(t, result.Stderr, "30 died", "30 × sh")
}

func TestWhatBroodEndsIsNoDeath(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := marked(t, from(source, "--stop-at", "32M"), `trap '' TERM; "$0" grow 400 5; :`).Start().Wait()
		if result.Status != 123 || *result.Job.Status != 137 || *result.Totals.Deaths != 0 {
			t.Errorf("status %d\n%s", result.Status, result.Stderr)
		}
	})
}

func TestAKillFromOutsideNamesItsSender(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	job := broodtest.New(t, from("bpf"), "sh", "-c", "sleep 600 & kill -KILL $!; sleep 600 & echo $!; wait")
	awaitOutput(t, job.Start(), "\n")
	victim, err := strconv.Atoi(strings.TrimSpace(job.Stdout()))
	must(t, err)
	must(t, syscall.Kill(victim, syscall.SIGKILL))
	result := job.Wait()
	if len(result.Deaths) != 1 || result.Index().Process(result.Deaths[0].Process).PID != victim {
		t.Fatalf("the deaths are %+v", result.Deaths)
	}
	wantText(t, strings.Join(strings.Fields(result.Stderr), " "),
		fmt.Sprintf("was killed by run.test (pid %d)", os.Getpid()))
}

// A probe crashes below a script that a start script has exec'd, as under configure.
func TestAllowCrashMatchesAsKeepDoes(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	dir := testkit.TempDir(t)
	probe := broodtest.Copy(t, "/bin/bash", "a-probe-with-a-long-name")
	for name, script := range map[string]string{
		"bootstrap": "exec sh configure",
		"configure": "ulimit -c 0; for i in $(seq 40); do /bin/true; done; (" + probe + " -c 'kill -SEGV $$'; true); true",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o644))
	}
	for name, want := range map[string]int{
		"a-probe-with-a-long-name": 0, "./configure": 0, "bootstrap": 0, "a-probe-with-a-": 123, "true": 123,
	} {
		options := from("bpf", "--fail-on-crash", "--allow-crash", name, "--max-processes", "5")
		options.Dir = dir
		job := broodtest.New(t, options, "sh", "bootstrap").Start()
		if result := job.Wait(); result.Status != want || len(result.Deaths) != 1 {
			t.Errorf("--allow-crash %s: status %d, want %d and the death listed\n%s", name, result.Status, want, result.Stderr)
		}
		stored := testkit.Command(t, testkit.Brood(t), "report", job.ReportPath(), "--fail-on-crash", "--allow-crash", name)
		if output, _ := stored.CombinedOutput(); stored.ProcessState.ExitCode() != want {
			t.Errorf("--allow-crash %s on the stored report: %v\n%s", name, stored.ProcessState, output)
		}
	}
}

func TestAKillByANamesakeOfBroodIsADeath(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	job := broodtest.New(t, from("bpf"), "sh", "-c", "sleep 600 & echo $!; wait")
	awaitOutput(t, job.Start(), "\n")
	namesake := broodtest.Copy(t, "/bin/bash", "brood")
	must(t, testkit.Command(t, namesake, "-c", "kill -KILL "+job.Stdout()).Run())
	if result := job.Wait(); len(result.Deaths) != 1 || result.Deaths[0].Sender.Name != "brood" {
		t.Errorf("the deaths are %+v", result.Deaths)
	}
}

// The test binary stands in for a brood of another name that cleans up beside the job.
func TestAKillByARenamedBroodIsNoDeath(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	job := broodtest.New(t, from("bpf"), "sh", "-c", "trap '' TERM; sleep 600 & echo $!; wait")
	awaitOutput(t, job.Start(), "\n")
	pid, err := strconv.Atoi(strings.TrimSpace(job.Stdout()))
	must(t, err)
	stat, err := procfs.Default().Stat(pid)
	must(t, err)
	reap.Kill(t.Context(), leak.Selection{Targets: []leak.Target{{ID: process.IDFromStat(stat)}}}, nil)
	result := job.Wait()
	if exit := result.Processes[1].Exit; exit.How() != "died of SIGKILL" || len(result.Deaths) > 0 {
		t.Errorf("sleep %s, and the deaths are %+v", exit.How(), result.Deaths)
	}
}
