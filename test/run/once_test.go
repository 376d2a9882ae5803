package run_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// tree returns a process and its descendants, each parent before its children, and the older child first.
func tree(t *testing.T, pid int) []int {
	t.Helper()
	children, _ := process.ReadPID(pid, process.Dir.Children) // A witness may be replaced at any time.
	slices.Sort(children)
	all := []int{pid}
	for _, child := range children {
		all = append(all, tree(t, child)...)
	}
	return all
}

func nameOf(pid int) string {
	stat, _ := process.ReadPID(pid, process.Dir.Stat)
	return stat.Name
}

func named(pids []int, name string) []int {
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return nameOf(pid) != name })
}

func signalEach(sig syscall.Signal, pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig)
	}
}

// signalCounter is a job whose command prints the signals that it gets.
type signalCounter struct {
	*broodtest.Job
	t *testing.T
	// brood is the outermost one.
	brood int
	seen  string
}

// startCounter starts the listener behind a prefix, such as setsid.
func startCounter(t *testing.T, options broodtest.Options, prefix ...string) *signalCounter {
	job := broodtest.New(t, options, append(prefix, broodtest.Helper(t, "listen", "never")...)...)
	onPipe(t, job)
	awaitOutput(t, job.Start(), "ready")
	all := tree(t, job.Cmd.Process.Pid)
	// A brood that outlived its command would write a report into the directory while that is removed.
	started := slices.Concat(named(all, "brood"), named(all, "helper"))
	t.Cleanup(func() { signalEach(syscall.SIGKILL, started...) })
	return &signalCounter{Job: job, t: t, brood: named(all, "brood")[0], seen: "ready\n"}
}

// want checks the signals since the last call. It sends one more through brood, behind any copy that brood holds.
func (c *signalCounter) want(how string, signals ...syscall.Signal) {
	c.t.Helper()
	for _, sig := range signals {
		c.seen += unix.SignalName(sig) + "\n"
	}
	testkit.Eventually(c.t, "the signals to "+how, func() bool { return len(c.Stdout()) >= len(c.seen) })
	signalEach(syscall.SIGPWR, c.brood)
	c.seen += "SIGPWR\n"
	testkit.Eventually(c.t, "the signal after "+how, func() bool {
		return strings.Count(c.Stdout(), "SIGPWR") == strings.Count(c.seen, "SIGPWR")
	})
	if c.Stdout() != c.seen {
		c.t.Fatalf("to %s: the command got %q, want %q", how, c.Stdout(), c.seen)
	}
}

func TestASignalArrivesOnce(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		for name, c := range map[string]struct{ wrapper, prefix []string }{
			"as the leader":       {},
			"below a script":      {wrapper: []string{"sh", "-c", `trap : TERM USR1 INT HUP; "$@"; :`, "sh"}},
			"as PID 1":            {wrapper: []string{"env", "--ignore-signal=TERM,USR1", "unshare", "-pf", "--mount-proc"}},
			"that left its group": {prefix: []string{"setsid"}},
			"in a nested brood":   {prefix: []string{testkit.Brood(t), "run", "--source", source, "--"}},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				if name == "as PID 1" {
					testkit.NeedRoot(t)
				}
				options := from(source)
				options.Wrapper = c.wrapper
				job := startCounter(t, options, c.prefix...)
				for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1} {
					signalEach(sig, -job.Cmd.Process.Pid)
					job.want("the group", sig)
					signalEach(sig, job.brood)
					job.want("brood", sig)
					all := tree(t, job.brood)
					signalEach(sig, all...)
					job.want("all, brood first", sig)
					slices.Reverse(all)
					signalEach(sig, all...)
					job.want("all, brood last", sig)
				}
			})
		}
	})
}

// Jenkins waits for each child to end, and only then goes on to the next and to the parent.
func TestASenderThatWaitsIsNotHeldUpByAWitness(t *testing.T) {
	t.Parallel()
	job := startCounter(t, from("procfs"))
	all := tree(t, job.brood)
	for _, witness := range named(all, "signal-witness") {
		signalEach(syscall.SIGTERM, witness)
		testkit.Eventually(t, "the witness to end", func() bool { return !exists(fmt.Sprint("/proc/", witness)) })
	}
	signalEach(syscall.SIGTERM, named(all, "helper")[0], job.brood)
	job.want("the children first", syscall.SIGTERM)
	signalEach(syscall.SIGINT, -job.brood)
	job.want("the group, with new witnesses", syscall.SIGINT)
}

func TestPickingBroodByNameOrByFileLosesNoSignal(t *testing.T) {
	t.Parallel()
	if !testkit.InPIDNamespace(t) {
		return
	}
	job := startCounter(t, from("bpf"))
	for _, pattern := range [][]string{{"brood"}, {"-f", "brood run"}} {
		must(t, testkit.Command(t, testkit.NeedProgram(t, "pkill"), append([]string{"-USR1"}, pattern...)...).Run())
		job.want(fmt.Sprint("pkill ", pattern), syscall.SIGUSR1)
	}
	all := tree(t, job.brood)
	signalEach(syscall.SIGHUP, append(named(all, "signal-witness"), job.brood)...)
	job.want("all that run brood's file", syscall.SIGHUP)
	signalEach(syscall.SIGTERM, job.brood, named(all, "helper")[0])
	job.want("brood and the command", syscall.SIGTERM)
}

// timeout(1) signals its child and then its group. SIGALRM makes it do so now.
func TestTimeoutsTwoSignalsArriveAsOne(t *testing.T) {
	t.Parallel()
	options := from("procfs")
	options.Wrapper = []string{"timeout", "1h"}
	job := startCounter(t, options)
	signalEach(syscall.SIGALRM, job.Cmd.Process.Pid)
	job.want("timeout", syscall.SIGTERM)
}

func TestSignalsThatWouldMakeGoPrintItsStacks(t *testing.T) {
	t.Parallel()
	job := startCounter(t, from("procfs"))
	for _, sig := range []syscall.Signal{
		syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV,
		syscall.SIGSTKFLT, syscall.SIGSYS,
	} {
		signalEach(sig, job.brood)
		job.want("brood", sig)
	}

	aborted := broodtest.New(t, from("procfs"), "sh", "-c", "ulimit -c 0; kill -ABRT $PPID; exec sleep 600").Start().Wait()
	if aborted.Status != 134 || len(aborted.Deaths) != 1 || strings.Contains(aborted.Stderr, "goroutine") {
		t.Errorf("status %d\n%s", aborted.Status, aborted.Stderr)
	}

	// Opening the FIFO returns once brood has opened it too.
	const script = `ulimit -c 0; mkfifo in; "$0" report in & exec 3>in; kill -SYS $!; wait $!; echo $?`
	other := testkit.Command(t, "sh", "-c", script, testkit.Brood(t))
	other.Dir = testkit.TempDir(t)
	if output, _ := other.CombinedOutput(); !strings.HasSuffix(string(output), "159\n") || len(output) > 100 {
		t.Errorf("brood report printed:\n%s", output)
	}
}

// The kernel would fill a witness's few pages up to a huge one, and charge that to the job's cgroup.
func TestBroodAndItsWitnessesTakeNoHugePages(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := startCounter(t, from(source))
		witnesses := named(tree(t, job.brood), "signal-witness")
		if len(witnesses) == 0 {
			t.Fatal("brood has no witness")
		}
		for _, pid := range append(witnesses, job.brood) {
			// brood allows them for the moment in which it starts the command.
			testkit.Eventually(t, fmt.Sprint("process ", pid, " to refuse huge pages"), func() bool {
				return strings.Contains(read(t, fmt.Sprint("/proc/", pid), "status"), "THP_enabled:\t0")
			})
		}
	})
}

func TestWitnessesAreInNoReportAndEndWithBrood(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := broodtest.Run(t, from(source), testkit.Brood(t), "run", "--source", source, "--", "sleep", "0.3")
		if result.Totals.Processes != 2 {
			t.Errorf("the outer job has %d processes\n%s", result.Totals.Processes, result.Stderr)
		}

		job := startCounter(t, from(source))
		witnesses := named(tree(t, job.brood), "signal-witness")
		if len(witnesses) == 0 {
			t.Fatal("brood has no witness")
		}
		signalEach(syscall.SIGKILL, job.brood)
		testkit.Eventually(t, "the witnesses to end", func() bool {
			return !slices.ContainsFunc(witnesses, func(pid int) bool {
				stat, err := process.ReadPID(pid, process.Dir.Stat)
				return err == nil && !stat.Ended()
			})
		})
	})
}
