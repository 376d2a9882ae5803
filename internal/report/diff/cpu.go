package diff

import (
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// smallChangeMillis is too little CPU time for a percentage to judge. Starting a few programs varies by as much.
const smallChangeMillis = 50

// judgeCPU is the gate --max-cpu-growth. It adds up the shards, so that it does not matter where a test ran.
func (j *Job) judgeCPU(gate *report.Gate, limit Growth) error {
	groups, news := j.sides()
	olds, cpu := slices.Concat(groups...), j.Totals.CPU
	switch {
	case cpu.New == nil:
		gate.MarkUnproven("the CPU time of a new report is unknown")
		return nil
	case olds == nil:
		gate.MarkExcused("the two sides have no shard in common")
		return nil
	case cpu.Old == nil:
		// Otherwise the first run of a brood that measures it could never pass.
		gate.MarkExcused("the baselines have no CPU time")
		return nil
	case !limit.allows(*cpu.Old).IsUint64():
		return limit.errTooLarge()
	}
	gate.Value, gate.Limit = new(*cpu.New-min(*cpu.New, *cpu.Old)), limit.allows(*cpu.Old).Uint64()
	gate.Verdict, gate.Message = report.Passed, cpu.sentence("the CPU time", formatMillis)
	switch {
	case *gate.Value <= gate.Limit:
		gate.Message += ", within the limit of " + limit.given
	case limit.percent != nil && *gate.Value <= smallChangeMillis:
		gate.Message += ", which is too little to judge"
	default:
		gate.Verdict = report.Failed
		gate.Message += ", over the limit of " + limit.given + j.mainCauseOfCPU(*gate.Value)
		if excuse := j.excuseForCPU(olds, news, *gate.Value-gate.Limit); excuse != "" {
			gate.MarkExcused(excuse)
		}
	}
	if gate.Verdict == report.Passed && j.lacksOld {
		gate.MarkExcused("that leaves out the shards without a baseline")
	}
	for _, now := range news {
		doubtEnd(gate, now)
		if how := now.Unfinished(); how != "" && gate.Verdict == report.Passed {
			gate.MarkExcused(now.name + "'s job " + how + ", and may have run fewer tests")
		}
	}
	doubtEvidence(gate, slices.Concat(olds, news), "/proc was polled, which misses brief processes")
	hasUncounted := func(r *report.Report) bool { return r.Job.UncountedWork() != "" }
	if r := firstOf(news, hasUncounted); r != nil && !gate.FailsBuild {
		gate.Message += " (" + r.Job.UncountedDoubt() + ")"
	}
	return nil
}

// excuseForCPU says why the excess over a limit may be none of the job's own, or is empty.
func (j *Job) excuseForCPU(olds, news []*input, excess uint64) string {
	isComplete := func(r *report.Report) bool { return r.Evidence.Complete }
	isCompared := func(old use) bool { return slices.Contains(olds, old.in) }
	mayHaveMoved := func(m *markChange) bool {
		return slices.Contains(news, m.in) && !slices.ContainsFunc(m.olds, isCompared)
	}
	switch model, mostCost := j.otherCPUs(olds, news); {
	case excess <= mostCost:
		return "the rise may come from a CPU that the baselines did not run on: " + model
	case j.Totals.CPU.isWithinNoise():
		took := Named{Change: j.Totals.CPU}.row(formatMillis).Range
		return "the baselines differ too much to judge that: they took " + took
	case !anyOf(olds, isComplete) && (anyOf(news, isComplete) || anyOf(olds, (*report.Report).HasGaps)):
		return "the old evidence is incomplete, and may lack some CPU time"
	case (j.lacksOld || j.lacksNew) && slices.ContainsFunc(j.marks, mayHaveMoved):
		return "tests may have moved in from a shard that is not compared"
	}
	return ""
}

// otherCPUs returns a model of CPU that is new to a shard, and the most milliseconds that such models can have added.
func (j *Job) otherCPUs(olds, news []*input) (model string, mostCost uint64) {
	for _, now := range news {
		before := j.ownBaselines(now)
		if before == nil {
			before = olds
		}
		isOther := func(old *report.Report) bool {
			return old.Host.CPUModel != "" && old.Host.CPUModel != now.Host.CPUModel
		}
		if now.Host.CPUModel != "" && allOf(before, isOther) {
			took := *now.Totals.CPU
			model, mostCost = now.Host.CPUModel, sum(mostCost, uint64(took-took/report.MaxSpeedRatio))
		}
	}
	return model, mostCost
}

// mainCauseOfCPU names the test that accounts for most of a rise, or says that new tests do.
func (j *Job) mainCauseOfCPU(rise uint64) string {
	var added []*markChange
	var addedCPU, mostRise uint64
	var most *markChange
	for _, m := range j.marks {
		switch cpu := m.changes[cpuOfMark]; {
		case cpu.New == nil || !m.now.IsTestOrStep():
		case m.only == "new":
			added, addedCPU = append(added, m), sum(addedCPU, *cpu.New)
		case cpu.Delta != nil && *cpu.Delta > int64(max(rise/2, mostRise)):
			most, mostRise = m, cpu.size()
		}
	}
	switch noun := nounFor(added); {
	case most != nil:
		return ", mostly in " + report.NounFor(most.kind).One + ` "` + most.name + `"`
	case addedCPU > rise/2:
		return ", mostly in " + text.Count(len(added), "new "+noun.One, "new "+noun.Many)
	}
	return ""
}
