package model

import (
	"slices"
	"syscall"

	"github.com/brood/brood/internal/track/event"
)

// recordKill keeps a signal in case it ends the process. Of several with one number the last counts, since the process
// has survived the others. But nothing survives the first SIGKILL.
func (r *running) recordKill(kill *event.Kill) {
	switch i := slices.IndexFunc(r.kills, func(k *event.Kill) bool { return k.Signal == kill.Signal }); {
	case i < 0:
		r.kills = append(r.kills, kill)
	case kill.Signal != syscall.SIGKILL && !isRaisedAgain(kill, r.kills[i]):
		r.kills[i] = kill
	}
}

// isRaisedAgain reports whether a process has sent itself a signal that it got earlier. A handler that has cleaned up
// often does so, and that does not make the process the sender.
func isRaisedAgain(kill, earlier *event.Kill) bool {
	return kill.Sender.ID == kill.Process && kill.Signal == earlier.Signal
}

// explains reports whether a signal has led to a status. Shells and the JVM turn a request to stop into an exit code of
// 128 plus its number.
func explains(kill *event.Kill, status syscall.WaitStatus) bool {
	return status.Signal() == kill.Signal || event.AsksToStop(kill.Signal) && status.ExitStatus() == 128+int(kill.Signal)
}

// senderOfEnd returns nil unless a signal from a process has led to the exit.
func (r *running) senderOfEnd(e event.Exit) *event.Sender {
	for _, kill := range r.kills {
		isOwnFault := kill.Signal == e.Fault && kill.Signal != syscall.SIGABRT
		if kill.Sent && !isOwnFault && explains(kill, syscall.WaitStatus(e.WaitStatus)) {
			return new(kill.Sender)
		}
	}
	return nil
}
