package model

import (
	"cmp"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

func (k *fakeKernel) kill(victim, sender event.ID) {
	k.Kill(event.Kill{
		Signal: syscall.SIGKILL, At: k.tick(), Process: victim, Sent: true, Sender: event.Sender{ID: sender},
	})
	k.die(victim, syscall.SIGKILL)
}

func causesIn(s Snapshot) map[event.ID]Cause {
	causes := map[event.ID]Cause{}
	for _, d := range s.Deaths {
		causes[d.Process] = d.Cause
	}
	return causes
}

func TestASIGKILLIsADeathOnlyForJobsThatDidNotSendIt(t *testing.T) {
	k := newFakeKernel()
	launcher, outsider := k.newID(), k.newID()
	outer, shell := k.launch(Spec{}, launcher, "/bin/sh")
	nested := k.spawn(shell, "/bin/brood")
	inner, root := k.launch(Spec{}, nested, "/bin/make")
	byShell, byOutsider, byKernel, bySibling := k.fork(root), k.fork(root), k.fork(root), k.fork(root)
	byLauncher := k.fork(shell)
	k.kill(bySibling, byKernel)
	k.kill(byShell, shell)
	k.kill(byOutsider, outsider)
	k.kill(byLauncher, launcher)
	k.Kill(event.Kill{Signal: syscall.SIGKILL, At: k.tick(), Process: byKernel, Sender: event.Sender{ID: outsider}})
	k.die(byKernel, syscall.SIGKILL)

	expect(t, "the inner job's deaths", causesIn(k.close(inner)), map[event.ID]Cause{byShell: Killed, byOutsider: Killed})
	expect(t, "the outer job's deaths", causesIn(k.close(outer)), map[event.ID]Cause{byOutsider: Killed})
}

func TestAProcessThatEndedBeforeItsSIGKILLWasNotKilled(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	k.Kill(event.Kill{
		Signal: syscall.SIGKILL, At: k.tick(), Process: root, Sent: true, Sender: event.Sender{ID: k.newID()},
	})
	k.exit(root)
	expect(t, "the deaths", k.close(job).TotalDeaths, 0)
}

func TestFoldedDeathsCount(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{MaxProcesses: 10}, event.ID{}, "/bin/sh")
	for range 200 {
		k.exit(k.fork(root))
		k.die(k.fork(root), syscall.SIGSEGV)
	}
	s := k.close(job)
	expect(t, "all deaths and the listed ones", []int{s.TotalDeaths, len(s.Deaths)}, []int{200, 9})
}

func TestADeathHasTheMarkThatIsOpenAtThatTime(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	k.mark(root, "first")
	worker := k.spawn(root, "/bin/node")
	k.mark(root, "second")
	k.die(worker, syscall.SIGABRT)
	expect(t, "the mark", *k.close(job).Deaths[0].Mark, "second")
}

func TestAnotherBroodsCleanUpIsNotADeathWhateverItsName(t *testing.T) {
	for name, want := range map[string]int{"brood": 1, "brood-1.2-amd64": 0} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/sh")
		sender := event.Sender{ID: k.newID(), Name: name}
		k.Kill(event.Kill{
			Signal: syscall.SIGKILL, At: k.tick(), Process: root, Sent: true, Sender: sender, FromBrood: name != "brood",
		})
		k.die(root, syscall.SIGKILL)
		expect(t, "the deaths by "+name, k.close(job).TotalDeaths, want)
	}
}

// markOrNone makes a missing mark comparable with a name.
func markOrNone(name *string) string { return *cmp.Or(name, new("none")) }

func TestADeathOutsideAnInnerMarkHasTheOuterMark(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	k.mark(root, "suite")
	script := k.spawn(root, "/bin/sh")
	k.mark(script, "test")
	k.mark(script, "")
	k.die(k.spawn(script, "/bin/server"), syscall.SIGSEGV)
	k.die(k.spawn(root, jestWorker), syscall.SIGABRT) // A worker has a scope, but this one has set no mark.

	deaths := k.close(job).Deaths
	expect(t, "the mark after --end", markOrNone(deaths[0].Mark), "suite")
	expect(t, "the mark of the worker", markOrNone(deaths[1].Mark), "suite")
}

// A job does not count a mark that is older than itself, so an outer mark can be its innermost.
func TestEachNestedJobHasItsOwnInnermostMark(t *testing.T) {
	k := newFakeKernel()
	older, root := k.newJob("/bin/sh")
	script := k.spawn(root, "/bin/sh")
	k.mark(script, "inner")
	newer := k.Adopt(Spec{}, root, k.tick())
	k.mark(root, "outer")
	newest, victim := k.launch(Spec{}, script, "/bin/server")
	k.resize(victim, mib)
	k.die(victim, syscall.SIGSEGV)

	for job, want := range map[*Job]string{older: "inner", newer: "outer", newest: "none"} {
		s := k.close(job)
		p := processIn(t, s, victim)
		got := []string{markOrNone(p.Mark), markOrNone(p.PeakMark), markOrNone(s.Deaths[0].Mark)}
		expect(t, "the marks at its birth, peak and death", got, []string{want, want, want})
	}
}
