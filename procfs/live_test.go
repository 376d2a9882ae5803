package procfs

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
)

const leaderlessArgument = "end-the-main-thread"

// Only during init is a goroutine sure to be on the main thread.
func init() {
	if len(os.Args) == 2 && os.Args[1] == leaderlessArgument {
		runtime.LockOSThread()
		go time.Sleep(time.Hour)
		_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	}
}

func start(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(name, args...)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // The test may have ended it already.
		_ = cmd.Wait()
	})
	return cmd
}

func awaitState(t testing.TB, p *Process, state byte) (stat Stat) {
	t.Helper()
	testkit.Eventually(t, "state "+string(state), func() bool {
		var err error
		stat, err = p.Stat()
		must(t, err)
		return stat.State == state
	})
	return stat
}

func TestLifeOfARealProcess(t *testing.T) {
	testkit.NoLeakedDescriptors(t)
	cmd := start(t, "sleep", "600")
	pid := cmd.Process.Pid
	p := open(t, Default(), pid)
	stat := awaitState(t, p, 'S')
	self, err := Default().Self()
	must(t, err)
	expect(t, stat.PPID, self)
	line, err := p.Cmdline()
	must(t, err)
	expect(t, string(line), "sleep\x00600\x00")

	_, err = Default().Open(Member{pid, new(stat.StartTicks + 1)})
	expectError(t, err, &IdentityError{pid, stat.StartTicks + 1, stat.StartTicks})
	live, err := Default().Sample([]Member{{pid, &stat.StartTicks}}, Options{PSS: true})
	must(t, err)
	if m := live.Total; *m.PrivateBytes == 0 || *m.PSSBytes == 0 || *m.PrivateBytes >= *m.RSSBytes {
		t.Errorf("private %d, PSS %d, RSS %d", *m.PrivateBytes, *m.PSSBytes, *m.RSSBytes)
	}

	must(t, unix.PidfdSendSignal(int(p.Fd()), unix.SIGKILL, nil, 0))
	expect(t, awaitState(t, p, 'Z').Ended(), true)
	_, err = Default().Sample([]Member{{PID: pid}}, Options{})
	expectError(t, err, &NotResidentError{pid})
	tree, err := Default().Tree(Member{PID: pid}, Options{PSS: true})
	must(t, err)
	expect(t, tree.Members[0].Memory, Memory{})

	_ = cmd.Wait() // The error only says that it was killed.
	_, statErr := p.Stat()
	_, statusErr := p.Status()
	_, lineErr := p.Cmdline()
	_, exeErr := p.Executable()
	_, pssErr := p.PSS()
	for _, err := range []error{statErr, statusErr, lineErr, exeErr, pssErr} {
		expectError(t, err, ErrGone)
	}
}

func TestMainThreadEndedFirst(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	pid := start(t, self, leaderlessArgument).Process.Pid
	p := open(t, Default(), pid)
	expect(t, awaitState(t, p, 'Z').Ended(), false)

	status, err := p.Status()
	must(t, err)
	if status.RSSBytes == nil || status.NSPIDs[0] != pid {
		t.Errorf("status %+v", status)
	}
	line, err := p.Cmdline()
	must(t, err)
	expect(t, bytes.Contains(line, []byte(leaderlessArgument)), true)
	executable, err := p.Executable()
	must(t, err)
	expect(t, executable, self)
	got, err := Default().Sample([]Member{{PID: pid}}, Options{PSS: true})
	must(t, err)
	expect(t, *got.Total.PSSBytes > 0, true)

	threads, err := listIDs(p.fd, "task")
	must(t, err)
	thread := slices.DeleteFunc(threads, func(tid int) bool { return tid == pid })[0]
	_, err = Default().Sample([]Member{{PID: pid}, {PID: thread}}, Options{})
	expectError(t, err, ErrGone) // Otherwise the same memory would count twice.
}

func TestAnOpenProcessOutlivesItsPID(t *testing.T) {
	if !testkit.InPIDNamespace(t) {
		return
	}
	first := start(t, "sleep", "600")
	pid := first.Process.Pid
	p := open(t, Default(), pid)
	must(t, first.Process.Kill())
	_ = first.Wait() // The error only says that it was killed.
	leaveZombieAt(t, pid)
	_, err := Default().Stat(pid)
	must(t, err)
	_, err = p.Stat()
	expectError(t, err, ErrGone)
}

// leaveZombieAt forks a child with a chosen PID, which exits at once.
func leaveZombieAt(t *testing.T, pid int) {
	wanted := int32(pid)
	args := struct {
		flags, pidfd, childTID, parentTID, exitSignal, stack, stackSize, tls uint64
		setTID                                                               *int32
		setTIDSize                                                           uint64
	}{exitSignal: uint64(unix.SIGCHLD), setTID: &wanted, setTIDSize: 1}
	child, _, errno := unix.RawSyscall(unix.SYS_CLONE3, uintptr(unsafe.Pointer(&args)), unsafe.Sizeof(args), 0)
	if child == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	if errno != 0 {
		t.Fatalf("clone3: %v", errno)
	}
}

func TestExecutableOfARemovedFile(t *testing.T) {
	f := makeFS(t, process(7, 1, 1))
	must(t, os.Symlink("/opt/a b/chrome (deleted)", f.Root()+"/7/exe"))
	p, err := f.Open(Member{PID: 7})
	must(t, err)
	got, err := p.Executable()
	must(t, err)
	expect(t, got, "/opt/a b/chrome")
	must(t, p.Close())
	expectError(t, p.Close(), fs.ErrClosed)
}

func TestTreeNeverFailsWhileProcessesComeAndGo(t *testing.T) {
	shell := start(t, "sh", "-c", `i=0; while [ $i -lt 5000 ]; do sh -c 'sleep 0; :'; i=$((i+1)); done`)
	for range 100 {
		got, err := Default().Tree(Member{PID: shell.Process.Pid}, Options{PSS: true})
		must(t, err)
		expect(t, got.Complete, true)
	}
}
