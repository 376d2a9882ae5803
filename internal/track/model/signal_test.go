package model

import (
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func (k *fakeKernel) term(recipient, sender event.ID) {
	k.Kill(event.Kill{
		At: k.tick(), Process: recipient, Signal: syscall.SIGTERM, Sent: true, Sender: event.Sender{ID: sender},
	})
}

func TestWhoseSIGTERMIsADeath(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		k := newFakeKernel()
		runner, watchdog, launcher := k.newID(), k.newID(), k.newID()
		job, root := k.launch(Spec{}, launcher, "/bin/sh")
		job.SetAncestors([]int{launcher.PID, runner.PID})
		end := func(status uint32, senders ...event.ID) event.ID {
			p := k.fork(root)
			for _, sender := range senders {
				if sender == (event.ID{}) {
					sender = p
				}
				k.term(p, sender)
			}
			k.Exit(event.Exit{At: k.tick(), Process: p, WaitStatus: status, Observed: true, Traced: true})
			return p
		}
		const diedOfIt, exited143 = 15, 143 << 8
		end(diedOfIt, runner)
		end(diedOfIt, launcher)
		end(diedOfIt, root)
		end(0, watchdog)
		want := map[event.ID]Cause{
			end(diedOfIt, watchdog):             Killed,
			end(exited143, watchdog):            Killed,
			end(diedOfIt, watchdog, event.ID{}): Killed, // It raised the signal again.
		}
		if cancelled {
			k.term(launcher, watchdog)
			end(diedOfIt, watchdog)
			clear(want)
		}
		s := k.close(job)
		expect(t, "the deaths", causesIn(s), want)
		expect(t, "their count", s.TotalDeaths, len(want))
	}
}

func TestWhichSignalsAJobLists(t *testing.T) {
	k := newFakeKernel()
	runner, launcher := k.newID(), k.newID()
	job, root := k.launch(Spec{}, launcher, "/bin/sh")
	job.SetAncestors([]int{runner.PID})
	first, second := k.fork(root), k.fork(root)
	k.term(first, root)
	k.term(root, launcher)
	k.term(k.newID(), runner)
	for _, recipient := range []event.ID{second, first, root, launcher} {
		k.term(recipient, runner)
	}
	k.term(root, first)
	var got [][2]int
	for _, s := range job.Snapshot(k.tick()).Signals {
		got = append(got, [2]int{int(s.To), int(s.From)})
	}
	expect(t, "the recipients and origins", got, [][2]int{
		{int(ToMember), int(FromAncestor)}, {int(ToRoot), int(FromAncestor)}, {int(ToLauncher), int(FromAncestor)},
		{int(ToRoot), int(FromMember)},
	})
	for range 2 * maxSignals {
		k.term(root, runner)
	}
	expect(t, "the length of the list", len(k.close(job).Signals), maxSignals)
}
