package engine

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/procfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func start(t *testing.T, opts Options) *Engine {
	if opts.Source != Procfs {
		testkit.NeedRoot(t)
	}
	e := must(Start(opts))(t)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// shell is a job whose root runs the commands that the test sends it. A command that reads descriptor 3 blocks until
// end is called.
type shell struct {
	*Job
	cmd     *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	release *os.File
}

func newShell(t *testing.T) *shell {
	s := &shell{cmd: testkit.Command(t, "sh")}
	s.input = must(s.cmd.StdinPipe())(t)
	s.output = bufio.NewReader(must(s.cmd.StdoutPipe())(t))
	hold, release, err := os.Pipe()
	must(0, err)(t)
	s.cmd.ExtraFiles = []*os.File{hold}
	s.release = release
	t.Cleanup(func() {
		s.end()
		_ = hold.Close()
	})
	// Go clones a throwaway child when it first needs a pidfd. Trigger that now, or the child would become a root.
	_ = must(os.FindProcess(os.Getpid()))(t).Release()
	return s
}

func launchShell(t *testing.T, e *Engine) *shell {
	s := newShell(t)
	s.Job = must(e.Launch(model.Spec{}, func() (int, error) {
		if err := s.cmd.Start(); err != nil {
			return 0, err
		}
		return s.cmd.Process.Pid, nil
	}))(t)
	s.run(t, ":")
	return s
}

func (s *shell) run(t *testing.T, script string) {
	must(io.WriteString(s.input, script+"\necho done\n"))(t)
	must(s.output.ReadString('\n'))(t)
}

func (s *shell) end() {
	_ = s.release.Close()
	_, _ = io.WriteString(s.input, "wait\n")
	_ = s.input.Close()
	_ = s.cmd.Wait()
}

// stalled runs work while the engine reads no events.
func stalled(t *testing.T, e *Engine, work func()) {
	must(0, e.withLock(func() error {
		work()
		return nil
	}))(t)
}

func running(s *Snapshot) (count int) {
	for _, p := range s.Processes {
		if !p.Ended {
			count++
		}
	}
	return count
}

func expectEmptyKernel(t *testing.T, e *Engine) {
	t.Helper()
	if processes, spaces, err := e.KernelEntries(); processes+spaces > 0 || err != nil {
		t.Errorf("the kernel still holds %d processes and %d spaces (%v)", processes, spaces, err)
	}
}

func TestAFullRingIsCountedAndRepaired(t *testing.T) {
	e := start(t, Options{RingBytes: 64 << 10})
	lossy, bystander := launchShell(t, e), launchShell(t, e)
	lossy.run(t, `sleep 600 & doomed=$!`)
	stalled(t, e, func() {
		lossy.run(t, `i=0; while [ $i -lt 600 ]; do (:); i=$((i+1)); done`)
		lossy.run(t, `kill $doomed; wait $doomed; (read -r _ <&3) &`)
	})

	s := must(lossy.Snapshot())(t)
	if lost := s.Losses[event.RingFull]; lost < 2 || s.Total+int(lost)/2 < 603 {
		t.Errorf("%d processes were seen and %d events counted as lost, of 603 processes", s.Total, lost)
	}
	if doomed := s.Processes[1]; !doomed.Ended || doomed.Exit.Observed || doomed.Exit.Measured {
		t.Errorf("the process whose exit was lost is %+v", doomed)
	}
	unseen := s.Processes[len(s.Processes)-1]
	if running(s) != 2 || unseen.Ended || unseen.Parent != s.Root || unseen.ParentInferred {
		t.Errorf("%d run, and the one whose birth was lost is %+v", running(s), unseen)
	}
	if s := must(bystander.Snapshot())(t); s.Lossy || len(s.Gaps) > 0 {
		t.Errorf("another job is marked too: %v %v", s.Losses, s.Gaps)
	}

	lossy.end()
	bystander.end()
	if s := must(lossy.Close(nil))(t); running(s) > 0 {
		t.Errorf("%d dead processes are reported as alive", running(s))
	}
	expectEmptyKernel(t, e)
}

func TestAFullMapIsCountedAndRepaired(t *testing.T) {
	e := start(t, Options{MaxLive: 8})
	sh := launchShell(t, e)
	sh.run(t, `early=; for i in 1 2 3 4 5 6 7; do (read -r _ <&3) & early="$early $!"; done`)
	sh.run(t, `for i in 1 2 3; do (read -r _ <&3) & done`)
	if s := must(sh.Snapshot())(t); s.Losses[event.MapFull] != 3 || s.Total != 8 {
		t.Errorf("%d processes, and losses %v; want 8, and 3 to the map", s.Total, s.Losses)
	}

	sh.run(t, `kill $early; wait $early`)
	s := must(sh.Snapshot())(t)
	if s.Total != 11 || running(s) != 4 || !s.Processes[10].ParentInferred || s.Processes[10].Adopted {
		t.Errorf("with room again: %d processes, %d running; want 11 and 4", s.Total, running(s))
	}
	sh.end()
	if s := must(sh.Close(nil))(t); running(s) > 0 || !s.Lossy {
		t.Errorf("at the end %d run, and lossy is %t", running(s), s.Lossy)
	}
	expectEmptyKernel(t, e)
}

func TestAHostIsFollowedWithNestedJobs(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	older := newShell(t)
	must(0, older.cmd.Start())(t)
	older.run(t, `(read -r _ <&3) &`)
	e := start(t, Options{Host: true})
	whole := must(e.Adopt(model.Spec{}, procfs.Member{PID: os.Getpid()}))(t)
	inner := launchShell(t, e)
	inner.run(t, `(:); (:)`)
	inner.end()

	if s := must(inner.Close(nil))(t); s.Total != 3 || s.Peak.Private > 4<<20 {
		t.Errorf("the inner job has %d processes and a peak of %d; want 3, and none of the launcher's memory",
			s.Total, s.Peak.Private)
	}
	s := must(whole.Close(nil))(t)
	if s.Total != 6 || len(s.Survivors) > 0 ||
		!s.Processes[2].Adopted || s.Processes[2].Program.Name != "sh" || s.Processes[3].Adopted {
		t.Errorf("the outer job has %d processes and %d leaks: %+v", s.Total, len(s.Survivors), s.Processes)
	}
	pids := must(procfs.Default().PIDs())(t)
	if live := must(e.Live())(t); len(live) != len(pids) {
		t.Errorf("%d processes are followed, of %d in the namespace", len(live), len(pids))
	}
}

func TestAFailedLaunchLeavesTheEngineUsable(t *testing.T) {
	for _, source := range []Source{BPF, Procfs} {
		e := start(t, Options{Source: source})
		missing := testkit.Command(t, "/no/such/program")
		_, err := e.Launch(model.Spec{}, func() (int, error) { return 0, missing.Start() })
		if !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the error is %v", source, err)
		}
		if s := must(launchShell(t, e).Snapshot())(t); s.Total != 1 || len(s.Gaps) > 0 {
			t.Errorf("%s: the next job has %d processes, and gaps %q", source, s.Total, s.Gaps)
		}
	}
}

type panickingSource struct {
	source
	panics atomic.Bool
}

func (s *panickingSource) Collect(sink event.Sink, wait time.Duration) error {
	if s.panics.Load() {
		panic("a bug")
	}
	return s.source.Collect(sink, wait)
}

func TestAPanicLeavesAnIncompleteJobWithNoDeadProcessAlive(t *testing.T) {
	e := start(t, Options{})
	broken := &panickingSource{source: e.source}
	stalled(t, e, func() { e.source = broken })
	sh := launchShell(t, e)
	broken.panics.Store(true)
	must(0, sh.Sync())(t)
	<-e.Failed()
	sh.end()

	s := must(sh.Close(nil))(t)
	if running(s) > 0 || !strings.Contains(strings.Join(s.Gaps, "\n"), "a bug") {
		t.Errorf("%d run, and the gaps are %q", running(s), s.Gaps)
	}
}

// A busy machine can hold the engine up between its reading of the events and its work.
func TestAnUnreadEventKeepsItsTime(t *testing.T) {
	e := start(t, Options{})
	s := launchShell(t, e)
	var ended event.Time
	stalled(t, e, func() {
		s.run(t, "/bin/true")
		ended = process.Now()
		must(e.expect(model.Spec{}, os.Getpid(), nil))(t).close(nil)
	})
	child := must(s.Snapshot())(t).Processes[1]
	if !child.Ended || child.Exit.At > ended {
		t.Errorf("it had ended at %v, and its exit is %+v", ended, child.Exit)
	}
}
