package bpf

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// ringWaiter waits for the programs' wake-up through Go's poller. The ring's reader would wait in a system call, which
// Go's runtime watches for 10 ms by waking some fifty times. That costs more than the work after a wait.
type ringWaiter struct {
	file        *os.File
	interrupted atomic.Bool
}

func (w *ringWaiter) open(ring *ebpf.Map) error {
	fd, err := unix.FcntlInt(uintptr(ring.FD()), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true) // Go polls only such a file.
	w.file = os.NewFile(uintptr(fd), "ring")
	return err
}

// wait returns when the time is up, on a call of interrupt, or when wasWoken is true after a wake-up.
func (w *ringWaiter) wait(timeout time.Duration, wasWoken func() bool) error {
	defer w.interrupted.Store(false)
	if timeout <= 0 {
		return nil
	}
	raw, err := w.file.SyscallConn()
	if err == nil {
		err = w.file.SetReadDeadline(time.Now().Add(timeout))
	}
	if err == nil {
		err = raw.Read(func(uintptr) bool { return w.interrupted.Load() || wasWoken() })
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

// interrupt ends the current or the next wait.
func (w *ringWaiter) interrupt() error {
	w.interrupted.Store(true)
	return w.file.SetReadDeadline(time.Unix(0, 1))
}

func (w *ringWaiter) close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}
