package model

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// unknown stands for a figure that is not known, among those in MiB.
const unknown = -1

func (k *fakeKernel) wait(d time.Duration) { k.clock += event.Time(d) }

// suite is a job with one worker, which begins with 10 MiB.
type suite struct {
	*fakeKernel
	job    *Job
	worker event.ID
}

func newSuite() suite {
	k := newFakeKernel()
	job, worker := k.newJob("worker")
	k.resize(worker, 10*mib)
	return suite{k, job, worker}
}

// test runs a test of 100 ms, in which the worker's size changes by each number of MiB in turn.
func (s suite) test(name string, changes ...int) {
	s.during(name, func() { s.change(s.worker, changes...) })
}

func (s suite) during(name string, work func()) {
	s.send(s.worker, event.BeginTest, name)
	work()
	s.wait(100 * time.Millisecond)
	s.send(s.worker, event.End, "")
}

func (s suite) change(p event.ID, changes ...int) {
	for _, change := range changes {
		s.resize(p, s.spaces[p].Now.Private+uint64(change*mib))
	}
}

func (s suite) helper(size int) event.ID {
	helper := s.spawn(s.worker, "helper")
	s.change(helper, size)
	return helper
}

func (s suite) end() []Mark {
	s.exit(s.worker)
	return s.close(s.job).Marks
}

func inMiB(kept Kept) int {
	if !kept.Known {
		return unknown
	}
	return int(kept.Bytes / mib)
}

// keepers leaves out the marks that are known to keep nothing.
func keepers(marks []Mark) map[string]int {
	all := map[string]int{}
	for _, m := range marks {
		if kept := inMiB(m.Kept); kept != 0 {
			all[m.Name] = kept
		}
	}
	return all
}

func TestWhatIsFreedLaterIsNotKept(t *testing.T) {
	for name, c := range map[string]struct {
		// The tests are named a, b and so on. An idle one follows them.
		tests [][]int
		want  map[string]int
	}{
		"brief":                     {[][]int{{50}, {50, -50}, {200, -200}}, map[string]int{"a": 50}},
		"garbage after the keeper":  {[][]int{{50}, {200}, {-200}}, map[string]int{"a": 50}},
		"garbage before the keeper": {[][]int{{200}, {50}, {-200}}, map[string]int{"b": 50}},
		"freed in the keeper":       {[][]int{{200}, {50, -200}}, map[string]int{"b": 50}},
		"freed in two parts":        {[][]int{{200}, {50}, {-80}, {-120}}, map[string]int{"b": 50}},
		"garbage all around":        {[][]int{{20}, {20}, {20}, {50}, {20}, {-80}}, map[string]int{"d": 50}},
		"partly freed":              {[][]int{{200}, {-150}}, map[string]int{"a": 50}},
		"all keep":                  {[][]int{{20}, {20}, {20}}, map[string]int{"a": 20, "b": 20, "c": 20}},
		"one of two alike":          {[][]int{{50}, {50}, {-50}}, map[string]int{"a": unknown, "b": unknown}},
		"nearly all of the later":   {[][]int{{50}, {52}, {-50}}, map[string]int{"a": unknown, "b": unknown}},
		"no size fits":              {[][]int{{200}, {90}, {-240}}, map[string]int{"a": unknown, "b": unknown}},
		"shown to last before":      {[][]int{{50}, {20}, {-20}, {50}, {-50}}, map[string]int{"a": 50}},
	} {
		s := newSuite()
		for i, changes := range c.tests {
			s.test(string(rune('a'+i)), changes...)
		}
		s.test("idle")
		expect(t, name, keepers(s.end()), c.want)
	}
}

func TestARendererThatExitsLateIsNeitherKeptNorHidesGrowth(t *testing.T) {
	s := newSuite()
	var renderer event.ID
	s.during("heavy", func() { renderer = s.helper(200) })
	s.during("leaks", func() {
		previous := renderer
		renderer = s.helper(30)
		s.exit(previous)
		s.change(renderer, 30)
		s.change(s.worker, 40)
	})
	s.during("last", func() {
		s.exit(renderer)
		renderer = s.helper(80)
	})
	s.wait(3 * time.Second) // The machine is busy.
	s.exit(renderer)
	expect(t, "growth", growthByName(s.end()), map[string][2]int{"heavy": {200, 0}, "leaks": {100, 40}, "last": {80, 0}})
}

func TestAProcessThatLastsToTheLastTestIsKept(t *testing.T) {
	s := newSuite()
	var page event.ID
	s.during("leaves a page open", func() { page = s.helper(70) })
	s.during("slow", func() { s.wait(2 * time.Second) })
	s.exit(page) // The worker closes its browser.
	expect(t, "kept", keepers(s.end()), map[string]int{"leaves a page open": 70})
}

func TestAProcessThatLastsThroughAQuickLastTestMayBeKept(t *testing.T) {
	s := newSuite()
	var page event.ID
	s.during("leaves a page open", func() { page = s.helper(70) })
	s.test("quick")
	s.exit(page)
	expect(t, "kept", keepers(s.end()), map[string]int{"leaves a page open": unknown})
}

// The sizes are close to each other, as when several tests load the same data.
func TestALeakIsNeverClearedOrLaidOnGarbageOfItsSize(t *testing.T) {
	for garbage := 45; garbage <= 55; garbage++ {
		for left := range 3 {
			for _, leakFirst := range []bool{true, false} {
				s := newSuite()
				tests := []func(){func() { s.test("leak", 50) }, func() { s.test("garbage", garbage+left) }}
				if !leakFirst {
					slices.Reverse(tests)
				}
				tests[0]()
				tests[1]()
				s.test("collects", -garbage)
				s.test("idle")
				if kept := keepers(s.end()); kept["leak"] == 0 || kept["garbage"] > left {
					t.Errorf("%d MiB of garbage and %d more, the leak first: %v; kept %v", garbage, left, leakFirst, kept)
				}
			}
		}
	}
}

func TestSharedMemoryIsFollowedForEachFile(t *testing.T) {
	s := newSuite()
	s.Charges.Files = true
	write := func(file, size uint64) {
		s.File(event.File{At: s.tick(), ID: file, Adder: s.worker, Added: size * mib, Held: size * mib})
	}
	s.during("closes late", func() { write(1, 100) })
	s.during("leaves a file", func() {
		write(2, 10)
		s.File(event.File{At: s.tick(), ID: 1, Added: 100 * mib, Freed: 100 * mib})
		write(2, 30)
	})
	s.during("ends with the worker", func() { write(3, 60) })
	s.exit(s.worker)
	s.File(event.File{At: s.tick(), ID: 3, Added: 60 * mib, Freed: 60 * mib})
	marks := s.close(s.job).Marks
	expect(t, "growth", marks[1].Grew, 30*mib)
	expect(t, "kept", keepers(marks), map[string]int{"leaves a file": 30})
}

func TestPagesThatAChildTakesOverAreNoGrowth(t *testing.T) {
	s := newSuite()
	parent := s.helper(100)
	s.fork(parent)
	s.during("outlives its parent", func() { s.exit(parent) })
	expect(t, "growth", s.end()[0].Grew, 0)
}

func TestTheLastTest(t *testing.T) {
	for name, c := range map[string]struct {
		then func(s suite)
		want int
	}{
		"the worker exits at once": {func(suite) {}, unknown},
		"only a skipped test follows": {func(s suite) {
			s.test("skipped")
			s.send(s.worker, event.Conclude, "skipped")
		}, unknown},
		"the worker lives on": {func(s suite) { s.wait(2 * time.Second) }, 50},
		"it is freed meanwhile": {func(s suite) {
			s.change(s.worker, -50)
			s.wait(2 * time.Second)
		}, 0},
		"the runtime takes its heap down": {func(s suite) {
			s.wait(2 * time.Second)
			s.change(s.worker, -20, -30)
		}, 50},
		"a collection spares it": {func(s suite) { s.send(s.worker, event.Collected, "0 0") }, 50},
		"a collection frees it": {func(s suite) {
			s.change(s.worker, -50)
			s.send(s.worker, event.Collected, "0 0")
		}, 0},
		"malloc keeps its pages": {func(s suite) { s.send(s.worker, event.Collected, fmt.Sprint("0 ", 50*mib)) }, 0},
	} {
		s := newSuite()
		s.test("last", 50)
		c.then(s)
		expect(t, name, inMiB(s.end()[0].Kept), c.want)
	}
}

func TestWaitsForACPUAreNoPauseInATeardown(t *testing.T) {
	const window = 400 * time.Millisecond
	for name, c := range map[string]struct {
		// After the free come windows in which the worker waits this much, and then a time without a reading.
		waits  []time.Duration
		unread time.Duration
		want   int
	}{
		"it is starved":                {slices.Repeat([]time.Duration{window * 9 / 10}, 5), window, 50},
		"it works on":                  {make([]time.Duration, 5), 0, 0},
		"it is starved and then idles": {[]time.Duration{window}, 3 * window, 0},
		"many threads wait at first":   {[]time.Duration{10 * window, 0, 0}, 0, 0},
	} {
		s := newSuite()
		s.test("leaks", 50)
		s.test("last")
		s.read(s.worker, 0, 0)
		s.change(s.worker, -50)
		var run, waited time.Duration
		for _, wait := range c.waits {
			run, waited = run+max(window-wait, time.Millisecond), waited+wait
			s.wait(window)
			s.read(s.worker, run, waited)
		}
		s.wait(c.unread)
		expect(t, name, keepers(s.end())["leaks"], c.want)
	}
}

func TestASpanThatWasCutShortKeepsAnUnknownAmount(t *testing.T) {
	s := newSuite()
	s.test("retried")
	s.send(s.worker, event.BeginTest, "retried")
	s.change(s.worker, 50)
	mark := s.end()[0]
	expect(t, "a test", []int{inMiB(mark.Spans[0].Kept), inMiB(mark.Spans[1].Kept), inMiB(mark.Kept)}, []int{0, -1, -1})

	for signal, want := range map[syscall.Signal]int{0: 30, syscall.SIGKILL: unknown} {
		s := newSuite()
		s.mark(s.worker, "serve")
		s.helper(30)
		s.die(s.worker, signal)
		expect(t, fmt.Sprint("a step that ends by signal ", int(signal)), inMiB(s.close(s.job).Marks[0].Kept), want)
	}
}

func TestACheckpointWaitsForWhatMayStillGo(t *testing.T) {
	s := newSuite()
	s.test("leaks", 40)
	s.during("closing", func() { s.helper(60) })
	s.send(s.worker, event.BeginTest, "running")
	want := map[string]int{"leaks": 40, "closing": unknown, "running": unknown}
	expect(t, "at first", keepers(s.job.Snapshot(s.tick()).Marks), want)
	s.wait(2 * time.Second)
	want["closing"] = 60
	expect(t, "later", keepers(s.job.Snapshot(s.tick()).Marks), want)
}

func TestLazilyFreedPagesAreNotKept(t *testing.T) {
	s := newSuite()
	giveBack := func(size uint64) {
		space := s.spaces[s.worker]
		space.LazilyFreed += size * mib
		s.spaces[s.worker] = space
		s.change(s.worker, 0)
	}
	s.test("leaks", 40)
	s.during("gives back its own", func() {
		s.change(s.worker, 100)
		giveBack(100)
	})
	s.test("garbage", 60)
	s.during("gives back another's", func() { giveBack(60) })
	expect(t, "kept", keepers(s.end()), map[string]int{"leaks": 40, "garbage": unknown})
}

// nodeTest is a test in a worker that frees nothing until it collects. Its sizes are in MiB.
type nodeTest struct {
	takes, keeps int
	// collects says that a full collection runs once it has allocated. reuses says that it takes no new pages.
	collects, reuses bool
}

// runInNode runs tests named a, b and so on, whose memory is either buffers or small objects.
func runInNode(tests []nodeTest, inBuffers bool) []Mark {
	s := newSuite()
	var kept, garbage int
	report := func() {
		buffers, small := (kept+garbage)*mib, 5*mib
		if !inBuffers {
			buffers, small = 0, small+buffers
		}
		s.send(s.worker, event.Objects, fmt.Sprint(buffers, small, 0, small))
	}
	report()
	for i, test := range tests {
		s.during(string(rune('a'+i)), func() {
			if !test.reuses {
				s.change(s.worker, test.takes+test.keeps)
			}
			if test.collects && i > 0 {
				if !test.reuses {
					s.change(s.worker, -garbage)
				}
				garbage = 0
				s.send(s.worker, event.Collected, "1 0")
			}
			kept += test.keeps
			garbage += test.takes
			report()
		})
	}
	return s.end()
}

func TestOnlyACollectionTellsKeptObjectsFromGarbage(t *testing.T) {
	keeper, idle, collection := nodeTest{keeps: 50}, nodeTest{}, nodeTest{collects: true}
	heavy := func(size int) nodeTest { return nodeTest{takes: size, collects: true} }
	hidden := nodeTest{takes: 20, collects: true, reuses: true}
	for name, c := range map[string]struct {
		tests []nodeTest
		// These are the tests that are said to keep memory, if that is in buffers or in small objects.
		buffers, small string
	}{
		"collected twice":         {[]nodeTest{keeper, collection, collection}, "a 50", "a 50"},
		"never collected":         {[]nodeTest{keeper, idle}, "a 50 or garbage", "a 50 or garbage"},
		"the last test":           {[]nodeTest{idle, keeper}, "", ""},
		"one of two uncollected":  {[]nodeTest{keeper, {takes: 200}, idle}, "", ""},
		"two alike uncollected":   {[]nodeTest{keeper, {takes: 60}, idle}, "", ""},
		"garbage":                 {[]nodeTest{heavy(200), collection, idle}, "", ""},
		"ever new garbage":        {[]nodeTest{heavy(60), heavy(60), heavy(60), heavy(60), idle}, "", ""},
		"garbage in reused pages": {[]nodeTest{{takes: 20}, hidden, idle}, "", ""},
		"a keeper among garbage":  {[]nodeTest{heavy(80), {takes: 20}, keeper, heavy(120), heavy(80), idle}, "c 50", ""},
		"a keeper that collects":  {[]nodeTest{heavy(200), {keeps: 50, collects: true}, heavy(80), idle}, "b 50", ""},
	} {
		for inBuffers, want := range map[bool]string{true: c.buffers, false: c.small} {
			var got string
			for _, m := range runInNode(c.tests, inBuffers) {
				if m.Kept.Bytes > 0 {
					got += fmt.Sprint(m.Name, " ", inMiB(m.Kept))
				}
				if m.Kept.MayBeGarbage {
					got += " or garbage"
				}
			}
			expect(t, fmt.Sprint(name, ", in buffers: ", inBuffers), got, want)
		}
	}
}

func TestPagesWithoutObjectsMayBeALibrarys(t *testing.T) {
	s := newSuite()
	s.send(s.worker, event.Objects, "0 100 0 100")
	s.test("native", 50)
	s.test("idle")
	expect(t, "kept", keepers(s.end()), map[string]int{"native": unknown})
}

func TestMalformedMessagesAreIgnored(t *testing.T) {
	s := newSuite()
	s.test("leaks", 50)
	for _, text := range []string{"", "x", "-1 0", "7 0", "1 2 3", "99999999999999999999 1 1 1"} {
		for _, verb := range []event.Verb{event.Objects, event.Collected, event.Conclude, 'z'} {
			s.send(s.worker, verb, text)
		}
	}
	s.test("idle")
	marks := s.end()
	expect(t, "kept", keepers(marks), map[string]int{"leaks": 50})
	expect(t, "the outcome", marks[0].Spans[0].Outcome, "")
}
