package run_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/track/event"
)

const mib = 1 << 20

// marked runs a script in the mark "checkout". Its $0 is the program of scenarios.
func marked(t *testing.T, options broodtest.Options, script string) *broodtest.Job {
	t.Helper()
	return broodtest.New(t, options, "sh", "-c", testkit.Brood(t)+" mark checkout; "+script, testkit.Scenario(t))
}

func stillRuns(t *testing.T, id string) bool {
	t.Helper()
	parsed, err := event.ParseID(id)
	must(t, err)
	return process.IDFromEvent(parsed).MayBeAlive()
}

// wantStopped returns the processes that ran when the job was stopped.
func wantStopped(
	t *testing.T, result broodtest.Result, status int, cause report.StopCause,
) (running []*report.Process) {
	t.Helper()
	stopped := result.Job.Stopped
	if result.Status != status || stopped == nil || stopped.Cause != cause || result.Job.Open {
		t.Fatalf("status %d and stopped %+v, want %d and %s\n%s", result.Status, stopped, status, cause, result.Stderr)
	}
	for _, id := range stopped.Running {
		p := result.Index().Process(id)
		if running = append(running, p); !p.Kept && stillRuns(t, id) {
			t.Errorf("%s was not ended", p.TitleWithPID())
		}
	}
	return running
}

func TestStopAtEndsAJobThatIgnoresTERM(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := marked(t, from(source, "--stop-at", "64M"), `trap '' TERM; "$0" grow 400 10; :`).Start().Wait()
		running := wantStopped(t, result, 123, report.StoppedByMemory)
		if len(running) != 2 || *running[1].Now.PrivateBytes < 60*mib {
			t.Fatalf("these ran: %v", result.Job.Stopped.Running)
		}
		// The 5 s after TERM would have let it take all.
		if peak := *result.Totals.PeakMemoryBytes; peak < 64*mib || peak > 300*mib {
			t.Errorf("it was stopped at %d MiB", peak/mib)
		}
		wantText(t, result.Stderr, "stopping the job: memory passed --stop-at 64.0 MiB", running[1].TitleWithPID())
		if marks := result.Job.Stopped.Marks; source == "bpf" && !slices.Equal(marks, []string{"checkout"}) {
			t.Errorf("the open marks were %q", marks)
		}
	})
}

func TestStopAtSeesEveryKindOfMemory(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	file, err := os.CreateTemp("/dev/shm", "brood-test")
	must(t, err)
	must(t, file.Close())
	t.Cleanup(func() { _ = os.Remove(file.Name()) })
	for _, script := range []string{`"$0" grow_forks 200 5`, `"$0" grow_file 200 5 ` + file.Name()} {
		result := marked(t, from("bpf", "--stop-at", "40M"), script).Start().Wait()
		wantStopped(t, result, 123, report.StoppedByMemory)
		if then := *result.Job.Stopped.MemoryBytes; then < 39*mib {
			t.Errorf("%s was stopped at %d MiB", script, then/mib)
		}
	}
}

func TestWarningsComeWhileTheJobRuns(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		job := marked(t, from(source, "--warn-at", "20M"), `exec "$0" grow 40 1`).Start()
		testkit.Eventually(t, "the warning", func() bool { return strings.Contains(job.Stderr(), "warning: the job holds") })
		job.AwaitReport("the open job", func(r *report.Report) bool {
			return r.Job.Open && testkit.AtLeast(r.Totals.PeakPrivateBytes, 20*mib)
		})
		must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
		result := job.Wait()
		if wantText(t, result.Stderr, "scenario (pid"); source == "bpf" {
			wantText(t, result.Stderr, `; in step "checkout"`)
		}
		// The next one is due after 3% of the room, which is more than 20 MiB on any machine that runs these tests.
		if warnings := strings.Count(result.Stderr, "warning: the job holds"); warnings != 1 {
			t.Errorf("%d warnings:\n%s", warnings, result.Stderr)
		}
	})
}

func TestQuietSilencesTheWarning(t *testing.T) {
	t.Parallel()
	job := marked(t, from("procfs", "--warn-at", "20M", "--quiet"), `exec "$0" grow 40 1`).Start()
	job.AwaitReport("the open job", func(r *report.Report) bool { return r.Job.Open })
	must(t, job.Cmd.Process.Signal(syscall.SIGTERM))
	if result := job.Wait(); result.Stderr != "" {
		t.Errorf("brood printed:\n%s", result.Stderr)
	}
}

func TestTimeoutNamesThePortAndThePipe(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		server := broodtest.Helper(t, "serve", "tcp")
		job := marked(t, from(source, "--timeout", "3s"), strings.Join(server, " ")+` >port & sleep 600 >/dev/null 2>&1`)
		reader, writer, err := os.Pipe()
		must(t, err)
		defer reader.Close()
		job.Cmd.Stdout = writer
		job.Start()
		must(t, writer.Close())
		result := job.Wait()

		running := wantStopped(t, result, 124, report.StoppedByTimeout)
		_, port, _ := strings.Cut(strings.TrimSpace(readFile(t, filepath.Join(job.Cmd.Dir, "port"))), ":")
		var listeners, holders []string
		for _, p := range running {
			if len(p.Now.Ports) > 0 {
				listeners = append(listeners, p.Name+" "+strconv.Itoa(int(p.Now.Ports[0])))
			}
			if *p.Now.HoldsOutput {
				holders = append(holders, p.Name)
			}
		}
		if !slices.Equal(listeners, []string{"helper " + port}) || !slices.Equal(holders, []string{"sh"}) {
			t.Errorf("%q listened and %q held the pipe", listeners, holders)
		}
		wantText(t, result.Stderr, "stopping the job: the job ran past --timeout", "listens on port "+port)
	})
}

func TestTimeoutSparesWhatIsKeptAndEndsOrphans(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		daemon := broodtest.Copy(t, testkit.NeedProgram(t, "sleep"), "database")
		result := marked(t, from(source, "--timeout", "3s", "--keep", "database"),
			daemon+` 60 & (setsid sleep 600 &); sleep 600`).Start().Wait()
		running := wantStopped(t, result, 124, report.StoppedByTimeout)
		kept := slices.DeleteFunc(slices.Clone(running), func(p *report.Process) bool { return !p.Kept })
		if len(running) != 4 || len(kept) != 1 || !stillRuns(t, kept[0].ID) || result.Totals.Leaked > 0 {
			t.Fatalf("%d ran, and %d were kept\n%s", len(running), len(kept), result.Stderr)
		}
		must(t, syscall.Kill(kept[0].PID, syscall.SIGKILL))
	})
}

func TestTheCommandIsEndedEvenIfItIsKept(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := broodtest.New(t, from(source, "--timeout", "200ms", "--keep", "sleep"), "sleep", "600").Start().Wait()
		if running := wantStopped(t, result, 124, report.StoppedByTimeout); len(running) != 1 || *result.Job.Status != 143 {
			t.Errorf("%d ran, and the command's status is %d", len(running), *result.Job.Status)
		}
	})
}

func TestGuardsLeaveAHealthyJobAlone(t *testing.T) {
	eachSource(t, func(t *testing.T, source string) {
		result := broodtest.Run(t, from(source, "--timeout", "1h", "--stop-at", "95%", "--checkpoint", "1ms"), "sleep", "0.3")
		if result.Job.Stopped != nil || result.Job.Open || result.Host.RoomBytes == nil ||
			strings.Contains(result.Stderr, "warning") {
			t.Errorf("the job is %+v\n%s", result.Job, result.Stderr)
		}
	})
}

func TestBadGuardsAreRefusedBeforeTheCommandStarts(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--stop-at 900T":           "as in: --stop-at 90%",
		"--warn-at 900T":           "as in: --warn-at 90%",
		"--timeout 30":             "as 30s",
		"--timeout -1s":            "as 30s",
		"--warn-stall 5":           "or off",
		"--warn-stall -1m":         "as 30s",
		"--checkpoint 5":           "as 30s",
		"--checkpoint 5s --json -": "needs a regular file",
	} {
		job := broodtest.New(t, from("procfs", strings.Fields(flags)...), "echo", "started").Start()
		if status := exitStatus(t, job); status != 125 || job.Stdout() != "" {
			t.Errorf("%s: status %d and output %q", flags, status, job.Stdout())
		}
		wantText(t, job.Stderr(), want)
	}
}

func TestAGuardWarnsBeforeItEndsAServerWithAnOutsideClient(t *testing.T) {
	t.Parallel()
	server := strings.Join(broodtest.Helper(t, "serve", "tcp"), " ")
	// brood is suspended until the client has connected.
	job := broodtest.New(t, from("procfs", "--timeout", "1s"), "sh", "-c", "kill -STOP $PPID; "+server+" & wait")
	awaitOutput(t, job.Start(), "\n")
	client, err := net.Dial("tcp", strings.TrimSpace(job.Stdout()))
	must(t, err)
	defer client.Close()
	awaitOutput(t, job, "accepted")
	must(t, job.Cmd.Process.Signal(syscall.SIGCONT))
	_, _ = io.Copy(io.Discard, client) // It returns when the server has ended.
	const warning = "to which a client outside the job is connected; --keep helper would spare it"
	wantText(t, job.Stderr(), "warning: --timeout ends helper (pid", warning)
	wantText(t, strings.Join(job.Wait().Warnings, "\n"), warning)
}
