package relay

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// A witness is a fork of brood that never calls exec. That costs a fraction of a millisecond, where starting Go's
// runtime again would cost several, and threads. The fork has no runtime, so its code may only make raw system calls:
// it must not allocate, grow its stack or be instrumented.

// witnessName must not contain "brood". Otherwise `pkill brood` would look like a signal to every process.
const witnessName = "signal-witness"

// ping is the highest signal. A process takes its pending signals from the lowest, so a witness that reports a ping
// has reported all that came before.
const ping = syscall.Signal(64)

// witnessSetup is all that the fork needs. It lies on the stack, since the fork drops its other memory.
type witnessSetup struct {
	parent, pipe, pageSize uintptr
	// signals is the set to report.
	signals uint64
	// arguments is the memory that /proc shows as the command line.
	arguments []byte
	name      [16]byte
	root      [2]byte
}

// forkWitness starts a process that writes the siginfo of each relayed signal to a pipe, and dies with brood.
func forkWitness(pipe int) (pid int, err error) {
	setup := witnessSetup{
		parent: uintptr(os.Getpid()), pipe: uintptr(pipe), pageSize: uintptr(os.Getpagesize()),
		signals: 1 << (ping - 1), arguments: argumentMemory(), root: [2]byte{'/'},
	}
	copy(setup.name[:], witnessName)
	for _, sig := range relayed {
		setup.signals |= 1 << (sig - 1)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	child, errno := cloneWitness(&setup)
	if errno != 0 {
		return 0, os.NewSyscallError("clone", errno)
	}
	return int(child), nil
}

// argumentMemory relies on the strings of os.Args being the kernel's own, which lie one after another.
func argumentMemory() []byte {
	size := 0
	for _, argument := range os.Args {
		size += len(argument) + 1
	}
	if size == 0 || os.Args[0] == "" {
		return nil
	}
	return unsafe.Slice(unsafe.StringData(os.Args[0]), size)
}

//go:nosplit
//go:norace
//go:nocheckptr
func cloneWitness(setup *witnessSetup) (pid uintptr, errno syscall.Errno) {
	// The fork keeps every signal blocked, so none can end or suspend it, or run one of Go's handlers.
	all, before := ^uint64(0), uint64(0)
	call(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&all)), uintptr(unsafe.Pointer(&before)), 8)
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(event.WitnessExitSignal), 0, 0, 0, 0, 0)
	if pid == 0 && errno == 0 {
		setup.detach()
		setup.report()
	}
	call(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&before)), 0, 8)
	return pid, errno
}

// detach gives up what the fork has of brood: its names, descriptors, directory and memory.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (s *witnessSetup) detach() {
	call(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0)
	call(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&s.name)), 0, 0)
	// This hides the executable, by which some versions of killall and pidof would take the fork for brood.
	call(unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 0, 0, 0)
	for i := range s.arguments {
		s.arguments[i] = 0
		if i < len(s.name) && i < len(s.arguments)-1 {
			s.arguments[i] = s.name[i]
		}
	}
	call(unix.SYS_CHDIR, uintptr(unsafe.Pointer(&s.root)), 0, 0, 0)

	const commonLimit = 1024 // Linux has close_range from 5.9.
	last := s.pipe
	if call(unix.SYS_CLOSE_RANGE, s.pipe+1, ^uintptr(0), 0, 0) != 0 {
		last = max(last, commonLimit)
	}
	for fd := range last + 1 {
		if fd != s.pipe {
			call(unix.SYS_CLOSE, fd, 0, 0, 0)
		}
	}

	// The frames in use lie within a page of s. The arguments and the environment lie above all of Go's memory.
	page := uintptr(unsafe.Pointer(s)) &^ (s.pageSize - 1)
	above, top := page+2*s.pageSize, uintptr(unsafe.Pointer(unsafe.SliceData(s.arguments)))&^(s.pageSize-1)
	call(unix.SYS_MADVISE, 0, page-s.pageSize, unix.MADV_DONTNEED, 0)
	call(unix.SYS_MADVISE, above, max(top, above)-above, unix.MADV_DONTNEED, 0)
}

// report does not return.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (s *witnessSetup) report() {
	var info unix.Siginfo
	// brood may have died before the fork asked to die with it.
	for call(unix.SYS_GETPPID, 0, 0, 0, 0) == s.parent {
		got := call(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&s.signals)), uintptr(unsafe.Pointer(&info)), 0, 8)
		if int(got) > 0 {
			call(unix.SYS_WRITE, s.pipe, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(siginfo{}), 0)
		}
	}
	call(unix.SYS_EXIT_GROUP, 0, 0, 0, 0)
}

// call makes a system call, and returns -1 if that fails. No stack can move here, so pointers stay valid.
//
//go:nosplit
//go:norace
func call(number, a, b, c, d uintptr) uintptr {
	result, _, _ := syscall.RawSyscall6(number, a, b, c, d, 0, 0)
	return result
}
