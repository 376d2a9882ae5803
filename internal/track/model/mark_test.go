package model

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// nest starts a chain of scripts that each set a mark, and returns the innermost.
func (k *fakeKernel) nest(depth int, name func(level int) string) (*Job, event.ID) {
	job, script := k.newJob("sh")
	for level := range depth {
		script = k.spawn(script, "sh")
		k.mark(script, name(level))
	}
	return job, script
}

func levelName(level int) string { return fmt.Sprint("level-", level) }

// The depths lie on both sides of 16, beyond which a memory.Space indexes its ledgers.
func TestEveryNestedMarkCountsAProcessOnce(t *testing.T) {
	for _, depth := range []int{2, 15, 16, 48} {
		k := newFakeKernel()
		job, innermost := k.nest(depth, levelName)
		k.resize(innermost, mib)
		for range 3 {
			child := k.fork(innermost)
			k.resize(child, 3*mib)
			k.exit(child)
		}
		marks := k.close(job).Marks
		expect(t, "marks", len(marks), depth)
		for level, mark := range marks {
			expect(t, mark.Name+": processes", mark.Processes, depth-level-1+3)
			expect(t, mark.Name+": private peak", mark.Peak.Private, 3*mib)
		}
	}
}

func TestNestedMarksOfOneNameAreOne(t *testing.T) {
	k := newFakeKernel()
	job, innermost := k.nest(40, func(level int) string { return levelName(level % 2) })
	k.fork(innermost)
	survivors := job.Survivors(nil)
	expect(t, "the leak's marks", survivors[len(survivors)-1].Marks, []string{"level-0", "level-1"})
	expect(t, "processes", k.close(job).Marks[0].Processes, 40)
}

func TestMarksFollowEachCallersSubtree(t *testing.T) {
	k := newFakeKernel()
	job, runner := k.newJob("/bin/node")
	one, two := k.spawn(runner, "/bin/node"), k.spawn(runner, "/bin/node")
	shared := k.spawn(one, "/lib/chromium")
	k.resize(shared, 100*mib)

	k.mark(one, "heavy")
	k.mark(two, "leaky")
	k.mark(runner, "suite")
	tab := k.spawn(shared, "/lib/chromium --type=renderer")
	k.resize(tab, 200*mib)
	leak := k.spawn(two, "/bin/sleep")
	k.resize(leak, mib)
	k.exit(tab)
	k.mark(one, "light")
	k.exit(k.spawn(one, "/bin/git mark secret"))
	for _, p := range []event.ID{shared, one, two, runner} {
		k.exit(p)
	}

	s := k.close(job)
	type figures struct {
		name              string
		processes, leaked int
		peak              uint64
	}
	want := []figures{
		{"heavy", 1, 0, 300 * mib}, {"leaky", 1, 1, mib}, {"suite", 3, 1, 301 * mib}, {"light", 1, 0, 100 * mib},
	}
	expect(t, "the number of marks", len(s.Marks), len(want))
	for i, m := range s.Marks {
		expect(t, "a mark", figures{name: m.Name, processes: m.Processes, leaked: m.Leaked, peak: m.Peak.Private}, want[i])
	}
	expect(t, "the leak's mark", *processIn(t, s, leak).Mark, "leaky")
	expect(t, "the mark at a peak", *processIn(t, s, tab).PeakMark, "heavy")
}

func TestNestedCallersOfOneNameCountAProcessOnce(t *testing.T) {
	k := newFakeKernel()
	job, outer := k.newJob("/bin/sh")
	k.mark(outer, "t")
	inner := k.spawn(outer, "/bin/sh")
	k.mark(inner, "t")
	k.spawn(inner, "/bin/sleep")
	k.exit(inner)
	mark := k.close(job).Marks[0]
	expect(t, "the counts", [2]int{mark.Processes, mark.Leaked}, [2]int{2, 1})
}
