package bpf

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a Source that is closed when the test ends.
func open(t *testing.T) *Source {
	testkit.NeedRoot(t)
	testkit.NoLeakedDescriptors(t)
	s, err := Open(Options{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// run tracks a command and returns the events. It runs untracked commands before and after, which must not show.
func run(t *testing.T, s *Source, cmd *exec.Cmd) []any {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(t, testkit.Command(t, "true").Run())
	check(t, s.Expect(unix.Gettid()))
	check(t, cmd.Run())
	check(t, testkit.Command(t, "true").Run())

	sink := new(recorder)
	check(t, s.Collect(sink, 0))
	if processes, spaces, err := s.Entries(); processes+spaces > 0 || err != nil {
		t.Errorf("the kernel still holds %d processes and %d spaces (%v)", processes, spaces, err)
	}
	return sink.events
}

func only[T any](t *testing.T, events []any) T {
	t.Helper()
	var found []T
	for _, e := range events {
		if e, ok := e.(T); ok {
			found = append(found, e)
		}
	}
	if len(found) != 1 {
		t.Fatalf("%d events of type %T, want 1", len(found), *new(T))
	}
	return found[0]
}

// oneLife checks that the events have one fork, one exec and one exit, all of the same process.
func oneLife(t *testing.T, events []any) (event.Fork, event.Exec) {
	t.Helper()
	fork := only[event.Fork](t, events)
	exec := only[event.Exec](t, events)
	if exit := only[event.Exit](t, events); exec.Process != fork.Process || exit.Process != fork.Process {
		t.Errorf("fork of %v, exec of %v, exit of %v", fork.Process, exec.Process, exit.Process)
	}
	return fork, exec
}

func TestOnlyTheExpectedTreeIsReported(t *testing.T) {
	cmd := testkit.Command(t, "sh", "-c", ":", "two words", "")
	fork, exec := oneLife(t, run(t, open(t), cmd))
	if fork.Process.PID != cmd.Process.Pid || fork.Creator.PID != os.Getpid() {
		t.Errorf("the fork is %+v", fork)
	}
	executable, err := filepath.EvalSymlinks(cmd.Path)
	check(t, err)
	got := exec.Image
	if got.Executable != executable || string(got.Args) != "sh\x00-c\x00:\x00two words\x00\x00" || got.Truncated {
		t.Errorf("the image is %+v", got)
	}
}

func TestLongArgumentsAreWholeOrFlagged(t *testing.T) {
	const most = 32768
	s := open(t)
	for _, total := range []int{256, 257, 2049, 4097, 8193, most, most + 1} {
		filler := strings.Repeat("x", total-len("true\x00\x00"))
		got := only[event.Exec](t, run(t, s, testkit.Command(t, "true", filler))).Image
		want := "true\x00" + filler + "\x00"
		if string(got.Args) != want[:min(total, most)] || got.Truncated != (total > most) {
			t.Errorf("of %d bytes %d came, and truncated is %t", total, len(got.Args), got.Truncated)
		}
	}
}

func TestAPathTooLongToFollowKeepsItsEnd(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat(strings.Repeat("d", 200)+"/", 5))
	check(t, os.MkdirAll(dir, 0o755))
	program, err := os.ReadFile(testkit.NeedProgram(t, "true"))
	check(t, err)
	path := filepath.Join(dir, "true")
	check(t, os.WriteFile(path, program, 0o755))

	got := only[event.Exec](t, run(t, open(t), testkit.Command(t, path))).Image.Executable
	if filepath.IsAbs(got) || !strings.HasSuffix(path, "/"+got) || len(got) < 400 {
		t.Errorf("the executable is %q", got)
	}
}

func TestEveryHookLoads(t *testing.T) {
	testkit.NeedRoot(t)
	for _, status := range Probe() {
		if status.Err != nil {
			t.Errorf("%s: %v", status.Name, status.Err)
		}
	}
}

// detach imitates a kernel that skips every run of some of the tracepoints' hooks.
func detach(t *testing.T, s *Source, hooks ...hook) {
	t.Helper()
	links := s.links[len(s.links)-len(backups)-len(tracepoints):]
	for _, h := range hooks {
		check(t, links[slices.Index(tracepoints[:], h)].Close())
	}
}

func TestTheBackupsMakeUpForSkippedRuns(t *testing.T) {
	s := open(t)
	detach(t, s, tracepoints[:]...)
	oneLife(t, run(t, s, testkit.Command(t, "true")))
}

// Without a tail call, a hook gets one stack for each CPU, and a backup's run could overwrite a preempted one's.
func TestBackedHooksMakeATailCall(t *testing.T) {
	spec, err := loadBrood()
	check(t, err)
	for _, b := range backups {
		if !slices.ContainsFunc(spec.Programs[b.hook.program].Instructions, isTailCall) {
			t.Errorf("%s makes none", b.hook.name)
		}
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	testkit.NeedRoot(b)
	for b.Loop() {
		s, err := Open(Options{})
		check(b, err)
		check(b, s.Close())
	}
}
