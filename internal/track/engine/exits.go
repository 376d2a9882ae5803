package engine

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/track/model/cpu"
)

// pendingExit is an exit that has not been passed to [Options.OnExit] yet. The kernel reports an exit before the
// process has stopped running, so it is held until its CPU time is final.
type pendingExit struct {
	process model.Process
	jobs    []model.Membership
	exited  model.Exited
}

// An exit is held for at most maxExitDelay, and looked at again after exitRetryPause.
const maxExitDelay, exitRetryPause = 50 * time.Millisecond, 10 * time.Millisecond

// onExit is the model's callback for a process that has ended.
func (e *Engine) onExit(p model.Process, jobs []*model.Job) {
	if e.opts.OnExit != nil {
		e.exits = append(e.exits, pendingExit{p, model.Memberships(jobs), e.model.Exited(p.ID, jobs)})
	}
	for _, job := range jobs {
		if job.Open() && job.Root() == p.ID {
			close(e.jobs[job].rootEnded)
		}
	}
}

// reportFinalExits reports the exits up to the first that may still be held.
func (e *Engine) reportFinalExits() error {
	isHeld := func(exit pendingExit) bool { return !exit.exited.IsFinal() }
	if slices.ContainsFunc(e.exits, isHeld) {
		if _, err := e.kernel.SampleCPU(e.sink(), nil, true); err != nil {
			return err
		}
	}
	now := process.Now()
	count := slices.IndexFunc(e.exits, func(exit pendingExit) bool {
		return isHeld(exit) && time.Duration(now-exit.process.Exit.At) < maxExitDelay
	})
	if count < 0 {
		count = len(e.exits)
	}
	e.reportExits(count)
	return nil
}

// maxTeardown bounds the wait for a member after its exit event. An exit can hang, as on a dead mount.
const maxTeardown = event.Time(time.Second)

// awaitFinalTimes waits for the members that have exited by now, but still run to free their memory.
func (j *Job) awaitFinalTimes() {
	e := j.engine
	if e.kernel == nil {
		return
	}
	began := process.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, exitRetryPause) {
		isDying := false
		err := j.whileOpen(func() {
			if e.failure != nil {
				return
			}
			_, err := e.kernel.SampleCPU(e.sink(), nil, true)
			e.fail(err)
			isDying = j.job.HasDying(e.now-maxTeardown, began)
		})
		if err != nil || !isDying {
			return
		}
		time.Sleep(pause)
	}
}

// reportExits reports the first pending exits.
func (e *Engine) reportExits(count int) {
	for _, exit := range e.exits[:count] {
		exit.process.Time = exit.exited.Time()
		e.opts.OnExit(exit.process, exit.jobs)
	}
	e.exits = append([]pendingExit(nil), e.exits[count:]...) // A burst leaves no large array behind.
}

// PaceAtExit is like [Snapshot.Pace], for the arguments of [Options.OnExit]. It takes no lock. Only the members of open
// jobs are read often enough to know their pace.
func (e *Engine) PaceAtExit(p *model.Process, jobs []model.Membership) (pace cpu.Pace, known bool) {
	outermost := slices.IndexFunc(jobs, func(job model.Membership) bool { return job.Open })
	if outermost < 0 {
		return "", false
	}
	s := Snapshot{KeepsWaits: e.keepsWaits()}
	s.Started = jobs[outermost].Started
	return s.Pace(p.Time, s.Lifetime(p))
}

// signalEmptyJobs closes [Job.Emptied] for the jobs that have no running member. It must run after a whole batch
// of events and not in onExit, because a poll finds the orphans of a member only after it has reported the exit.
func (e *Engine) signalEmptyJobs() {
	for job, j := range e.jobs {
		if job.Empty() && !j.IsEmpty() {
			e.reportExits(len(e.exits))
			close(j.emptied)
		}
	}
}
