package run_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestAHeapLimitIsToldInALine(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	script := "ulimit -c 0; " + testkit.NeedProgram(t, "node") + ` --max-old-space-size=64 -e 'for (const all = [];;) all.push(new Array(10000).fill(0.5))' 2>/dev/null; true`
	result := marked(t, from("bpf", "--fail-on-crash", "--fail-on-any-crash"), script).Start().Wait()
	if result.Status != 123 || result.Totals.Crashed != 0 || result.Gates[0].Verdict != report.Passed || strings.Contains(result.Stderr, "none crashed") {
		t.Errorf("status %d\n%s", result.Status, result.Stderr)
	}
	wantText(t, strings.Join(strings.Fields(result.Stderr), " "), "1 died", "MiB node (pid", "died of SIGABRT", `in mark "checkout"`, "likely at its heap limit (a guess)")
}

func TestManyDeathsOfOneKindAreGrouped(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	result := broodtest.Run(t, from("bpf"), "sh", "-c", `ulimit -c 0; for i in $(seq 30); do sh -c 'kill -SEGV $$'; done 2>/dev/null; true`)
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
	wantText(t, strings.Join(strings.Fields(result.Stderr), " "), fmt.Sprintf("was killed by run.test (pid %d)", os.Getpid()))
}
