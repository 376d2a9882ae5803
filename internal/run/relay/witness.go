package relay

import (
	"io"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/child"
)

// WitnessCount is how many processes [StartWitnesses] starts.
const WitnessCount = 2

// answerTimeout is how long a witness may take to answer a ping. One that is suspended never does.
const answerTimeout = time.Second

// Witnesses are idle children of brood that report the signals that they get. One is in brood's process group, and
// stands in for a command that is there too. The other has a group of its own, and stands in for a command that has
// left. The zero value has neither.
type Witnesses struct {
	// A witness is nil if it could not be started.
	inside, outside *witness
	reports         chan testimony
}

type witness struct {
	pid int
	// retired is closed when brood has no more use for it.
	retired chan struct{}
	// ended says that its pipe has closed. Its PID may have been reused then.
	ended bool
}

// testimony is a signal that a witness has got. Its number is 0 if the witness has ended.
type testimony struct {
	Signal
	witness *witness
}

// StartWitnesses is cheapest while brood's heap is small. The result is valid even together with an error.
func StartWitnesses() (*Witnesses, error) {
	w := &Witnesses{reports: make(chan testimony, 64)}
	var err error
	if w.inside, err = w.start(false); err == nil {
		w.outside, err = w.start(true)
	}
	return w, err
}

func (w *Witnesses) start(ownGroup bool) (*witness, error) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, os.NewSyscallError("pipe2", err)
	}
	pid, err := forkWitness(pipe[1])
	_ = unix.Close(pipe[1])
	if err != nil {
		_ = unix.Close(pipe[0])
		return nil, err
	}
	if ownGroup {
		_ = unix.Setpgid(pid, pid) // This cannot fail for a child that has not called exec.
	}
	started := &witness{pid: pid, retired: make(chan struct{})}
	go started.listen(os.NewFile(uintptr(pipe[0]), "witness"), w.reports)
	return started, nil
}

func (w *witness) listen(pipe *os.File, reports chan<- testimony) {
	defer func() { _ = pipe.Close() }()
	for alive := true; alive; {
		var info siginfo
		_, err := io.ReadFull(pipe, unsafe.Slice((*byte)(unsafe.Pointer(&info)), unsafe.Sizeof(info)))
		alive = err == nil
		select {
		case reports <- testimony{info.signal(), w}:
		case <-w.retired:
			return
		}
	}
}

// standIn returns the witness that gets what the command gets, or nil.
func (w *Witnesses) standIn(command int) *witness {
	if inOurGroup(command) {
		return w.inside
	}
	return w.outside
}

func inOurGroup(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == syscall.Getpgrp()
}

// sync passes on all that a witness has got so far. It reports whether the witness answered.
func (w *Witnesses) sync(which *witness, hear func(testimony)) bool {
	if which == nil || which.ended || syscall.Kill(which.pid, ping) != nil {
		return false
	}
	for timeout := time.After(answerTimeout); !which.ended; {
		select {
		case t := <-w.reports:
			if t.witness == which && t.Number == ping {
				return true
			}
			hear(t)
		case <-timeout:
			w.replace(which)
			return false
		}
	}
	return false
}

// replace starts the successor before it ends a witness, so that no signal goes unseen. If no process can be started,
// the witness stays.
func (w *Witnesses) replace(old *witness) {
	for _, place := range []**witness{&w.inside, &w.outside} {
		if *place != old {
			continue
		}
		if successor, err := w.start(place == &w.outside); err == nil {
			*place = successor
			old.kill()
			old.collect()
		}
	}
}

// Close ends the witnesses. It may be called again.
func (w *Witnesses) Close() {
	w.inside.kill()
	w.outside.kill()
	w.inside.collect()
	w.outside.collect()
	w.inside, w.outside = nil, nil
}

func (w *witness) kill() {
	if w == nil {
		return
	}
	close(w.retired)
	// As a container's first process, brood may have collected it along with the orphans.
	if ended, _, err := child.Wait(w.pid, unix.WNOHANG|unix.WNOWAIT); err == nil && ended == 0 && !w.ended {
		_ = syscall.Kill(w.pid, syscall.SIGKILL)
	}
}

func (w *witness) collect() {
	if w != nil {
		_ = child.CollectClone(w.pid) // It fails only if there is nothing left to collect.
	}
}
