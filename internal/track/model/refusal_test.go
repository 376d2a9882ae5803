package model

import (
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/track/event"
)

func (k *fakeKernel) refuse(p event.ID, limit event.Limit, value uint64) {
	k.Refusal(event.Refusal{At: k.tick(), Process: p, Limit: limit, Value: value, Total: 1})
}

func (k *fakeKernel) fail(p event.ID) {
	k.Exit(event.Exit{At: k.tick(), Process: p, Observed: true, Traced: true, WaitStatus: 1 << 8})
}

func TestARoutineRefusalIsListedOnlyRightBeforeAFailure(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	probe := func(limit event.Limit) event.ID {
		p := k.fork(root)
		k.Refusal(event.Refusal{At: k.tick(), Process: p, Limit: limit, Routine: true})
		return p
	}
	k.exit(probe(event.AddressSpaceLimit))
	k.fail(probe(event.OtherMemoryLimit))
	late := probe(event.OtherTasksLimit)
	k.clock += event.Time(time.Minute)
	k.fail(late)
	soon := probe(event.OtherTasksLimit)
	k.fail(soon)

	refusals := k.close(job).Refusals
	if len(refusals) != 1 || refusals[0].Last.Process != soon {
		t.Errorf("the refusals are %+v", refusals)
	}
}

func TestAFullListOfRefusalsKeepsItsFirstAndLast(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	var refused []event.ID
	for i := range maxRefusals + 30 {
		refused = append(refused, k.fork(root))
		k.refuse(refused[i], event.SpaceLimit, 0)
		k.exit(refused[i])
	}
	s := k.close(job)
	expect(t, "the listed and the omitted", []int{len(s.Refusals), s.OmittedRefusals}, []int{maxRefusals, 30})
	expect(t, "the first", s.Refusals[0].Last.Process, refused[0])
	expect(t, "the last", s.Refusals[maxRefusals-1].Last.Process, refused[len(refused)-1])
}

func TestFoldingSparesWhereAFailureMayHaveBegun(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{MaxProcesses: 20}, event.ID{}, "/bin/make")
	runHeavyOnes := func() {
		for range 300 {
			p := k.spawn(root, "/bin/cc1")
			k.resize(p, 100*mib)
			k.exit(p)
		}
	}
	refused := k.spawn(root, "/bin/cp")
	k.refuse(refused, event.SpaceLimit, 0)
	k.exit(refused)
	runHeavyOnes()
	driver := k.spawn(root, "/bin/cc")
	linker := k.spawn(driver, "/bin/ld")
	k.fail(linker)
	k.exit(driver)
	runHeavyOnes()

	s := k.close(job)
	expect(t, "the refused process", s.Refusals[0].Last.Process, processIn(t, s, refused).ID)
	expect(t, "the linker's parent", processIn(t, s, linker).Parent, driver)
}

func TestOnlyAMarkThatHoldsTheMostDescriptorsIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		// counts are those before the marks "first" and "second", and at the refusal.
		counts [3]int
		want   *Use
	}{
		"an earlier test": {[3]int{10, 80, 100}, &Use{"first", 70}},
		"the same test":   {[3]int{10, 12, 100}, &Use{"second", 88}},
		"no test":         {[3]int{90, 98, 100}, nil},
		"too many":        {[3]int{10, 80, 0}, nil},
	} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/node")
		for i, mark := range []string{"first", "second", ""} {
			k.Descriptors(event.Descriptors{At: k.tick(), Process: root, Count: c.counts[i]})
			if mark != "" {
				k.send(root, event.BeginTest, mark)
			}
		}
		k.refuse(root, event.OpenFilesLimit, 100)
		expect(t, name, k.close(job).Refusals[0].UsedMost, c.want)
	}
}

func TestAnOutsidersTERMIsADeathWhateverSymptomCameBefore(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/sh")
	jvm := k.spawn(root, "/bin/java")
	outsider := event.Sender{ID: k.newID(), Name: "earlyoom"}
	k.Kill(event.Kill{At: k.tick(), Process: jvm, Signal: syscall.SIGTERM, Sent: true, Sender: outsider})
	k.Exit(event.Exit{
		At: k.tick(), Process: jvm, Observed: true, WaitStatus: 143 << 8, Symptom: event.NoMemory, OwnExit: true,
	})
	s := k.close(job)
	expect(t, "the deaths", causesIn(s), map[event.ID]Cause{jvm: Killed})
	expect(t, "the sender", processIn(t, s, jvm).Exit.Sender, &outsider)
}
