package relay

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// dumping lists the signals at which a Go program prints its stacks and exits. Catching them affects only those that
// a process has sent, so a real fault in brood is still reported.
var dumping = []syscall.Signal{
	syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE,
	syscall.SIGSEGV, syscall.SIGSTKFLT, syscall.SIGSYS,
}

// fatal gets those signals while no Relay does. It is nil unless DieWithoutTrace was called.
var fatal chan os.Signal

// DieWithoutTrace makes brood die of SIGABRT and its like as other programs do, without Go's stacks.
func DieWithoutTrace() {
	fatal = make(chan os.Signal, 1)
	notifyFatal()
	go func() {
		sig := (<-fatal).(syscall.Signal)
		raise(sig)
		os.Exit(128 + int(sig))
	}()
}

func notifyFatal() {
	for _, sig := range dumping {
		if fatal != nil {
			signal.Notify(fatal, sig)
		}
	}
}

// DieOfInterrupt kills brood with SIGINT, as Ctrl-C would have. A shell would continue its loop after a mere exit
// status of 130.
func DieOfInterrupt() { raise(syscall.SIGINT) }

// raise gives brood a signal with its default effect. It returns once a suspended brood is continued, and at once if
// brood is a container's first process, on which such a signal has no effect.
func raise(sig syscall.Signal) {
	var handler sigaction
	if swapAction(sig, &sigaction{}, &handler) {
		defer swapAction(sig, &handler, nil)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), sig)
}
