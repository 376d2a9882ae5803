package relay

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Ctrl-C reaches the command directly and must not be forwarded, while a kill of brood alone must be. Only the
// signal's si_code distinguishes the two, and os/signal drops it. So recordSender, a few instructions of assembly,
// is installed as the handler. It stores the code, and jumps to Go's handler.

var (
	lastCodes [4]int32 // recordSender writes this, indexed by signal up to SIGQUIT.
	goHandler uintptr  //nolint:unused // read in assembly
)

// recordSenderAddress returns the entry point of the handler in assembly.
func recordSenderAddress() uintptr

// sigaction is the kernel's struct on amd64 and arm64.
type sigaction struct {
	handler, flags, restorer uintptr
	mask                     uint64
}

func swapAction(sig syscall.Signal, next, old *sigaction) bool {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(next.mask), 0, 0)
	return errno == 0
}

// watchSender starts to record who sends sig, which is SIGINT or SIGQUIT and must have a Go handler already. If
// that fails, every such signal is forwarded.
func watchSender(sig syscall.Signal) (restore func()) {
	var original sigaction
	if !swapAction(sig, nil, &original) {
		return func() {}
	}
	goHandler = original.handler
	recording := original
	recording.handler = recordSenderAddress()
	swapAction(sig, &recording, nil)
	return func() { swapAction(sig, &original, nil) }
}

func cameFromTerminal(sig syscall.Signal) bool {
	const kernel = 0x80 // SI_KERNEL
	return int(sig) < len(lastCodes) && atomic.LoadInt32(&lastCodes[sig]) == kernel
}
