package model

import (
	"math"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// A task is the least work that a harness can give to a worker: a file or a test. No number of workers ends a suite
// sooner than its longest task does.

// workerTime is how one worker has spent its time.
type workerTime struct {
	account cpu.Account
	// joined is when the worker joined its pool, and demandBefore is the account's demand up to then.
	joined       event.Time
	demandBefore time.Duration
	// demandInMarks is the account's demand up to the worker's last mark.
	demandInMarks time.Duration
	endedInMark   bool

	// pause is the longest time without work since its last real work, and workedUntil the end of the latest work.
	pause       pause
	workedUntil event.Time

	// task is the current one, and tasks adds up those before it.
	task  openTask
	tasks taskTotals
}

// pause is a time without work.
type pause struct {
	length time.Duration
	// runBefore is what the worker had used by then.
	runBefore time.Duration
}

// maxTeardown is more CPU time than a worker uses to exit.
const maxTeardown = 500 * time.Millisecond

// lastPause returns the longest pause after which the worker has done no more than it takes to exit.
func (w *worker) lastPause(now event.Time) pause {
	run := w.account.Time().Run
	current := pause{time.Duration(now - max(w.workedUntil, w.workStart())), run}
	if current.length > w.pause.length || run-w.pause.runBefore > maxTeardown {
		return current
	}
	return w.pause
}

// openTask has the time and the worker's starved time at the start of a task. It is zero if there is none.
type openTask struct {
	started event.Time
	starved time.Duration
}

// taskTotals has times that leave out the starved time.
type taskTotals struct{ sum, longest time.Duration }

func (t *taskTotals) add(other taskTotals) {
	t.sum += other.sum
	t.longest = max(t.longest, other.longest)
}

// includeEarlierTime is for a worker that joins its pool. The job has counted that time as the rest's until now.
func (w *worker) includeEarlierTime() {
	p := w.pool
	earlier := p.job.timeOf(w.caller)
	w.account.Include(earlier)
	w.joined, w.demandBefore = p.job.model.now, earlier.Demand()
	if len(p.live) > 0 {
		p.restUsage.Run = max(p.restUsage.Run-earlier.Run, 0)
		p.restUsage.Wait = max(p.restUsage.Wait-earlier.Wait, 0)
	}
}

// workStart leaves out the time for which the worker slept before it joined its pool. It may have waited for a start-up
// script's processes, whose time its account lacks.
func (w *worker) workStart() event.Time { return max(w.started, w.joined-event.Time(w.demandBefore)) }

// addTime takes a slice of a process with these scopes. It returns the account of its worker, which the caller must
// add the slice to, or nil.
func (ws *workers) addTime(scopes []*scope, s cpu.Slice) *cpu.Account {
	w := ws.find(scopes)
	for _, p := range ws.pools {
		if len(p.live) > 0 && (w == nil || w.pool != p) {
			p.restUsage = p.restUsage.Plus(s.Usage)
		}
	}
	if w == nil {
		return nil
	}
	if early, ok := s.Within(s.From, w.joined); ok {
		w.demandBefore += early.Demand()
	}
	if w.span != nil || s.From < w.lastMarkAt {
		w.demandInMarks = w.account.Time().Demand() + s.Demand()
	}
	if cpu.IsWork(s.Demand(), s.Length()) {
		w.pause, w.workedUntil = w.lastPause(s.From), max(w.workedUntil, s.To)
	}
	return &w.account
}

// beginTask is for a worker that opens a span. Steps are no tasks, since a script can have any work in one.
func (w *worker) beginTask(kind event.MarkKind, at event.Time) {
	if kind == event.StepMark || w.pool.runsWholeFiles && kind != event.LoadMark {
		return
	}
	w.tasks = w.tasksUntil(at)
	w.task = openTask{at, w.account.Time().Starved}
}

func (w *worker) tasksUntil(end event.Time) taskTotals {
	tasks := w.tasks
	if w.task != (openTask{}) {
		took := max(time.Duration(end-w.task.started)-(w.account.Time().Starved-w.task.starved), 0)
		tasks.add(taskTotals{took, took})
	}
	return tasks
}

// timeTotals adds up the time of workers.
type timeTotals struct {
	usage cpu.Usage
	spans int
	// lifetimes has each worker's whole life as one task.
	tasks, lifetimes taskTotals
	// lastPauses is for the workers without marks.
	lastPauses pauseTotals
}

type pauseTotals struct {
	count         int
	sum, shortest time.Duration
}

func (t *pauseTotals) add(length time.Duration) {
	if t.count == 0 || length < t.shortest {
		t.shortest = length
	}
	t.count++
	t.sum += length
}

// forOthers returns how long the workers have waited for the last of them. A pause that all have may be a test's.
func (t *pauseTotals) forOthers() time.Duration { return t.sum - time.Duration(t.count)*t.shortest }

func (t *timeTotals) addTime(w *worker, end event.Time) {
	used := w.account.Time()
	// A worker that has run its last test may only wait for the others to finish.
	workEnd := end
	if w.span == nil && w.spanCount > 0 && !w.endedInMark {
		workEnd = min(w.lastMarkAt+event.Time(used.Demand()-w.demandInMarks), end)
	}
	worked := max(time.Duration(workEnd-w.workStart())-used.Starved, 0)
	t.usage = t.usage.Plus(used.Usage)
	t.spans += w.spanCount
	if w.spanCount == 0 {
		t.lastPauses.add(max(w.lastPause(end).length, 0))
	}
	t.tasks.add(w.tasksUntil(workEnd))
	t.lifetimes.add(taskTotals{worked, worked})
}

// setTime takes whether the harness kept replacing its workers.
func (w *Workers) setTime(p *pool, t *timeTotals, areReplaced bool) {
	w.CPU = t.usage.Run + p.restUsage.Run
	if t.usage.Run > 0 && t.usage.HasWaits() {
		busy := min(t.usage.Run, t.lifetimes.sum)
		idle := t.lifetimes.sum - busy
		if !areReplaced {
			idle = max(idle-t.lastPauses.forOthers(), 0)
		}
		w.Unstarved = busy + idle - heldUp(idle, p.restUsage)
	}
	tasks := t.tasks
	if p.runsWholeFiles && areReplaced {
		tasks = t.lifetimes // Each process runs one file, and its start is a part of that task.
	}
	if tasks.longest > 0 {
		w.Useful = int(math.Ceil(float64(tasks.sum) / float64(tasks.longest)))
	}
}

// heldUp returns how much of the workers' idle time may have come of the waits of the rest of the job. A worker sleeps
// while a starved harness compiles its files, or a starved server answers it.
func heldUp(idle time.Duration, rest cpu.Usage) time.Duration {
	if rest.Wait <= 0 {
		return 0
	}
	return min(time.Duration(float64(idle)*float64(rest.Wait)/float64(rest.Demand())), rest.Wait)
}
