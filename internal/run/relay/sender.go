package relay

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Only a signal's si_code tells Ctrl-C, which the command got too, from a kill
// of brood alone, and os/signal drops it. So a few instructions are put before
// Go's handler: they note the code, and jump on.

// Written by noteSender, and read by it.
var (
	lastCodes [4]int32 // by signal, up to SIGQUIT
	goHandler uintptr  //nolint:unused // read in assembly
)

// noteSenderAddress returns the entry of the handler in assembly.
func noteSenderAddress() uintptr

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

// watchSender starts to note who sends SIGINT or SIGQUIT, which Go must be
// handling. If it cannot, every such signal is forwarded.
func watchSender(sig syscall.Signal) (restore func()) {
	var original sigaction
	if !swapAction(sig, nil, &original) {
		return func() {}
	}
	goHandler = original.handler
	noting := original
	noting.handler = noteSenderAddress()
	swapAction(sig, &noting, nil)
	return func() { swapAction(sig, &original, nil) }
}

func cameFromTerminal(sig syscall.Signal) bool {
	const kernel = 0x80 // SI_KERNEL
	return int(sig) < len(lastCodes) && atomic.LoadInt32(&lastCodes[sig]) == kernel
}
