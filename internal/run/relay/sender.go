package relay

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Only a signal's siginfo says who sent it, and os/signal drops that. So recordSender, a few instructions of
// assembly, is installed as the handler. It stores the sender, and jumps to Go's handler.

var (
	// recordSender writes this, indexed by signal. An entry has si_pid in its upper half, and si_code in the lower.
	lastSenders [32]atomic.Uint64
	goHandler   uintptr //nolint:unused // read in assembly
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

// isIgnored asks the kernel, because signal.Ignored knows nothing of TSTP and CONT.
func isIgnored(sig syscall.Signal) bool {
	const ignore = 1 // SIG_IGN
	var action sigaction
	return swapAction(sig, nil, &action) && action.handler == ignore
}

// watchSender starts to record who sends sig, which must have a Go handler already.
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

// lastReceived describes the last signal of this number that brood has got.
func lastReceived(sig syscall.Signal) Signal {
	sender := lastSenders[sig].Load()
	return siginfo{number: int32(sig), code: int32(sender), pid: int32(sender >> 32)}.signal()
}

// siginfo is the start of the kernel's struct on 64-bit Linux.
type siginfo struct{ number, _, code, _, pid, _ int32 }

func (info siginfo) signal() Signal {
	sig := Signal{Number: syscall.Signal(info.number), fromKernel: info.code > 0, at: time.Now()}
	if !sig.fromKernel {
		sig.Sender = int(info.pid)
	}
	return sig
}
