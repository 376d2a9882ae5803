package run_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brood/brood/internal/run/relay"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// limitedUser returns a user of whom no other test has a process, since `ulimit -u` counts them all.
func limitedUser(n int) int { return 1_000_000 + os.Getpid()*8 + n }

func underProcessLimit(limit, uid int) broodtest.Options {
	options := from("procfs", "--grace", "100ms", "--kill-leaks")
	options.UID, options.Wrapper = uid, []string{"prlimit", fmt.Sprint("--nproc=", limit)}
	options.Env = []string{"GOMAXPROCS=4"}
	return options
}

func TestAJobMayUseUpItsProcessLimit(t *testing.T) {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "prlimit")
	testkit.NeedProgram(t, "perl")
	if !testkit.InPIDNamespace(t) {
		return
	}
	// The job prints brood's threads before it takes every free place.
	const fill = `my @threads = glob("/proc/" . getppid() . "/task/*"); print scalar(@threads);
		for (1..100) { my $child = fork;
			if (!defined $child) { select(undef, undef, undef, 0.002) } elsif (!$child) { exec "sleep", 60 } }`
	result := broodtest.Run(t, underProcessLimit(50, limitedUser(0)), "perl", "-e", fill)
	var threads int
	_, err := fmt.Sscan(result.Stdout, &threads)
	must(t, err)
	tasks := threads + relay.WitnessCount + 1 + result.Totals.Leaked
	if threads < 15 || tasks != 50 || strings.Contains(result.Stderr, "runtime:") {
		t.Errorf("brood had %d threads, and the job leaked %d processes\n%s", threads, result.Totals.Leaked, result.Stderr)
	}
}

func TestATightProcessLimitLeavesRoomForTheJob(t *testing.T) {
	testkit.NeedRoot(t)
	testkit.NeedProgram(t, "prlimit")
	options := underProcessLimit(18, limitedUser(1))
	options.Env = []string{"GOMAXPROCS=2"}
	if result := broodtest.Run(t, options, "sh", "-c", "echo ran | cat"); result.Stdout != "ran\n" {
		t.Errorf("the command printed %q\n%s", result.Stdout, result.Stderr)
	}
}
