package model

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/cpu"
)

// JobCPU is a job's use of CPUs.
type JobCPU struct {
	// Time includes the folded processes.
	Time     cpu.Time
	Timeline []cpu.Sample
	// Incomplete says that the last figures of some thread were lost, or had not come when the job was closed.
	Incomplete bool
	cpu.Verdict
}

// jobCPU is the model's record of a [JobCPU].
type jobCPU struct {
	account  cpu.Account
	timeline cpu.Timeline
	shortage cpu.Shortage
	// supply is the latest, and isNewSupply says that it ends with the current window.
	supply      cpu.Supply
	isNewSupply bool
	windowStart event.Time
	// before and browsersBefore have what the adopted members had used when the job began.
	before         map[*process]cpu.Time
	browsersBefore map[*browserTree]cpu.Time
	// dyingCount is the number of finished members whose last figures are still to come.
	dyingCount  int
	hasLostTime bool
}

func newJobCPU(at event.Time) jobCPU {
	return jobCPU{windowStart: at, before: map[*process]cpu.Time{}, browsersBefore: map[*browserTree]cpu.Time{}}
}

func (c *jobCPU) endWindow(at event.Time) {
	window := c.account.Window()
	c.account.EndWindow(&c.supply)
	c.shortage.AddJob(window, &c.supply)
	window.From, window.To = c.windowStart, max(at, c.windowStart)
	c.timeline.Add(window)
	c.windowStart = window.To
	if c.isNewSupply {
		c.shortage.AddSupply(c.supply)
		c.isNewSupply = false
	}
}

// countTimeFromNow is for a process that the job adopts.
func (j *Job) countTimeFromNow(p *process) {
	p.live.cpu.account.EndWindow(supplyOf(p.live.jobs))
	p.time = p.live.cpu.account.Time()
	j.cpu.before[p] = p.time
	p.live.cpu.meter.Since = j.started
	if p.browser != nil {
		j.cpu.browsersBefore[p.browser] = p.browser.cpu.Time()
	}
}

// timeOf returns what a member has used in the job.
func (j *Job) timeOf(p *process) cpu.Time { return p.time.Minus(j.cpu.before[p]) }

// CPUWait returns how long the open job's threads have waited in the current window.
func (j *Job) CPUWait() time.Duration { return j.cpu.account.Window().Wait }

// CPUDemand returns how long they have run or waited since the last call of [Job.SetSupply].
func (j *Job) CPUDemand() time.Duration {
	return j.cpu.shortage.Demand() + j.cpu.account.Window().Demand()
}

// maxWorkingMembers is enough for workers that are pinned to a CPU each.
const maxWorkingMembers = 64

// WorkingMembers returns the live members of the open job whose limits on CPU apply to its work, the youngest first.
// They are those that have worked since a moment. If none has, the work was that of brief processes, which have
// inherited their limits from the youngest member.
func (j *Job) WorkingMembers(since event.Time) []event.ID {
	members := j.liveMembers()
	slices.Reverse(members)
	working := slices.DeleteFunc(slices.Clone(members), func(p *process) bool { return p.live.workedAt <= since })
	if len(working) == 0 {
		return idsOf(members[:min(len(members), 1)])
	}
	return idsOf(working[:min(len(working), maxWorkingMembers)])
}

// SetSupply says what the open job's CPUs have done since the last call. [Model.EndCPUWindow] must follow.
func (j *Job) SetSupply(supply cpu.Supply) { j.cpu.supply, j.cpu.isNewSupply = supply, true }

// cpuView needs the snapshot's marks and its end.
func (j *Job) cpuView(s *Snapshot) JobCPU {
	isStarved := func(s Span) bool { return s.Time.Pace(s.Duration()) == cpu.Starved }
	hasStarved := slices.ContainsFunc(s.Marks, func(m Mark) bool { return slices.ContainsFunc(m.Spans, isStarved) })
	total := j.cpu.account.Time()
	verdict := j.cpu.shortage.Verdict(total, s.Duration(), hasStarved)
	return JobCPU{
		Time: total, Timeline: j.cpu.timeline.Samples(s.Started, s.Ended, verdict.CPUs), Verdict: verdict,
		Incomplete: j.cpu.hasLostTime,
	}
}
