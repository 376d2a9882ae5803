package program

import (
	"slices"
	"strings"
	"syscall"

	"github.com/brood/brood/internal/linux/process"
)

// StackSignal is a signal at which a runtime prints the stacks of its threads.
type StackSignal struct {
	Number syscall.Signal
	// IsFatal says that the process then exits, with no clean-up.
	IsFatal bool
}

// FindStackSignal knows the HotSpot JVM and Go's test binaries. It returns false unless the runtime's own handler is
// sure to get the signal.
func FindStackSignal(dir process.Dir) (StackSignal, bool) {
	caught, err := dir.CaughtSignals()
	if err != nil || !caught.Has(syscall.SIGQUIT) {
		return StackSignal{}, false
	}
	threads, err := dir.ThreadStatuses()
	switch {
	case err != nil:
	case isHotSpotWithHandler(threads):
		return StackSignal{Number: syscall.SIGQUIT}, true
	case isGoTestBinary(dir):
		number, found := goStackSignal(caught, threads)
		return StackSignal{Number: number, IsFatal: true}, found
	}
	return StackSignal{}, false
}

// isHotSpotWithHandler is false under -Xrs, which leaves out the dispatcher. Without that flag, the JVM refuses a
// program's own handler for SIGQUIT. OpenJ9 has no VM thread, and would write the environment into a file.
func isHotSpotWithHandler(threads []process.ThreadStatus) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(threads, func(t process.ThreadStatus) bool { return t.Name == name })
	}
	return has("VM Thread") && has("Signal Dispatch")
}

func isGoTestBinary(dir process.Dir) bool {
	running, err := ReadDir(dir)
	if err != nil || !running.MayRunGoTests() && !strings.HasSuffix(running.Executable, goTestSuffix) {
		return false
	}
	file, err := dir.Open("exe")
	if err != nil {
		return false
	}
	defer file.Close()
	// The tests of a command have the command's own build information, which lacks the suffix.
	main := mainPackageOf(file)
	return strings.HasSuffix(main, goTestSuffix) || main != "" && running.hasGoTestFlag()
}

// goStackSignal avoids the signals that a program may have taken with signal.Notify. Go catches nearly all in any case,
// so /proc does not show which those are.
func goStackSignal(caught process.SignalSet, threads []process.ThreadStatus) (syscall.Signal, bool) {
	// Go catches this one only on request, as by a Notify for every signal.
	if caught.Has(syscall.SIGTTIN) {
		return 0, false
	}
	// The first Notify starts a thread that blocks the harmless signals which nobody has asked for.
	usesNotify := slices.ContainsFunc(threads, func(t process.ThreadStatus) bool {
		return t.Blocked.Has(syscall.SIGVTALRM) && !t.Blocked.Has(syscall.SIGQUIT)
	})
	if usesNotify {
		return syscall.SIGTRAP, caught.Has(syscall.SIGTRAP) // It prints the same, and programs have no use for it.
	}
	return syscall.SIGQUIT, true
}
