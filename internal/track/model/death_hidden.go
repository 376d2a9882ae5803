package model

import (
	"path"
	"syscall"
	"time"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Hidden is what a wait status does not say about a death.
type Hidden struct {
	// Signal is the fault that a runtime has turned into an exit code, or 0.
	Signal syscall.Signal
	// IsHeapFull says that a runtime has ended at its heap limit.
	IsHeapFull bool
}

// The exit codes of a Go program that panics, and of a JVM under -XX:+ExitOnOutOfMemoryError.
const (
	goPanicCode    = 2
	javaMemoryCode = 3
)

// hiddenDeath returns the cause for which an exited process has given a symptom, or 0. A symptom counts only if the
// process has then ended in the way that belongs to it.
func (p *process) hiddenDeath(e event.Exit) (Cause, Hidden) {
	status := p.exit.Status
	code := 0
	if e.OwnExit && status.Exited() {
		code = status.ExitStatus()
	}
	hasCrashed := browser.IsCrash(status, p.role)
	// A heap that the kernel does not let grow is full too, but its own limit is then not to blame.
	wasRefused := p.live.wasJustRefusedMemory(e.At)

	switch e.Symptom {
	case event.NoSymptom:
	case event.InHandler:
		if code != 0 && !hasCrashed {
			return Fault, Hidden{Signal: e.Fault}
		}
	case event.GoFault:
		if code == goPanicCode {
			return Fault, Hidden{Signal: e.Fault}
		}
	case event.NoMemory:
		if code != 0 || hasCrashed {
			return OutOfMemory, Hidden{}
		}
	case event.NodeHeap, event.NodeGivesUp:
		switch {
		case p.wasEndedBeforeItsAbort(e), hasCrashed && wasRefused:
			return OutOfMemory, Hidden{IsHeapFull: !wasRefused}
		case hasCrashed && e.Symptom == event.NodeHeap:
			return Fault, Hidden{IsHeapFull: true}
		}
	case event.JavaHeap, event.JavaMemory:
		// A script can print a JVM's output and pass its status on. So can a JVM, but another thread would exit.
		if path.Base(p.program.Executable) == "java" && (code == javaMemoryCode || hasCrashed) {
			return OutOfMemory, Hidden{IsHeapFull: e.Symptom == event.JavaHeap && !wasRefused}
		}
	}
	return 0, Hidden{}
}

// wasEndedBeforeItsAbort reports whether Node.js had run out of memory when its parent ended it. Jest does that as soon
// as a worker prints the message.
func (p *process) wasEndedBeforeItsAbort(e event.Exit) bool {
	hasSaidSo := (e.Symptom == event.NodeHeap || e.Symptom == event.NodeGivesUp) && !p.live.childRanOutOfMemory
	return hasSaidSo && p.exit.Sender != nil && p.parent != nil && p.exit.Sender.ID == p.parent.id
}

// wasJustRefusedMemory reports whether a refusal came just before the process's end. A core dump can delay an exit for
// long, so an abort counts as that end.
func (r *running) wasJustRefusedMemory(end event.Time) bool {
	for _, kill := range r.kills {
		if kill.Signal == syscall.SIGABRT {
			end = kill.At
		}
	}
	return r.refusedMemoryAt != 0 && time.Duration(end-min(r.refusedMemoryAt, end)) < time.Second
}
