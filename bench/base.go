package main

import "errors"

// maxGrowth is how much more than the base brood may cost, in percent.
const maxGrowth = 15

// These targets are ratios against commit dbe4e3b.
const (
	maxStartCPU = 0.5
	maxCost     = 1.15
)

// againstBase measures both brood and the base, which is the binary that -base names.
func againstBase[T any](e *env, measure func(*env) (T, error)) (ours, base T, err error) {
	other := *e
	other.binary = e.base
	err = e.runRotated(
		func() (err error) { ours, err = measure(e); return },
		func() (err error) { base, err = measure(&other); return },
	)
	return ours, base, err
}

func startAgainstBase(e *env) ([]figure, error) {
	ours, base, err := againstBase(e, func(e *env) (startCost, error) {
		return e.startCostOf(append(e.broodRun(), "/bin/true"))
	})
	return []figure{
		millis("brood: time", ours.wall),
		millis("the base: time", base.wall),
		excess("growth of the time", ours.wall, base.wall).atMost(maxGrowth),
		millis("brood: CPU", ours.cpu),
		millis("the base: CPU", base.cpu),
		ratio("brood's CPU against the base's", ours.cpu, base.cpu).atMost(maxStartCPU),
		mebibytes("brood: peak RSS", ours.peakRSS),
		mebibytes("the base: peak RSS", base.peakRSS),
		excess("growth of the peak RSS", ours.peakRSS, base.peakRSS).atMost(maxGrowth),
	}, err
}

func costAgainstBase(e *env) ([]figure, error) {
	job, err := e.visitPages(e.sized(20))
	if err != nil {
		return nil, err
	}
	ours, base, err := againstBase(e, func(e *env) ([]figure, error) {
		m, p, err := e.profiled(trial{job: job})
		return append([]figure{costShare("whole cost", m, p), percent("own process", m.own, m.jobCPU)}, p.figures()[0]), err
	})
	if err != nil {
		return nil, err
	}
	for i := range base {
		ours[i].Label, base[i].Label = "brood: "+ours[i].Label, "the base: "+base[i].Label
	}
	against := ratio("brood's cost against the base's", ours[0].Value, base[0].Value).atMost(maxCost)
	return append(append(ours, base...), against), nil
}

func millionAgainstBase(e *env) ([]figure, error) {
	n := e.sized(1_000_000)
	ours, base, err := againstBase(e, func(e *env) (scaleResult, error) { return e.trackForks(n) })
	if err == nil && base.totals.Processes != n {
		err = errors.New("the base missed processes, so the two runs are not comparable")
	}
	return []figure{
		count("processes missed", n-ours.totals.Processes).always(0),
		millis("brood: time", ours.wall),
		excess("growth of the time", ours.wall, base.wall).atMost(maxGrowth),
		// The hooks run in the job's processes, so their time is in this figure.
		excess("growth of the job's and brood's CPU", ours.jobCPU+ours.own, base.jobCPU+base.own).atMost(maxGrowth),
		millis("brood: userspace CPU", ours.own),
		excess("growth of the userspace CPU", ours.own, base.own).atMost(maxGrowth),
		mebibytes("brood: peak RSS", ours.peakRSS),
		excess("growth of the peak RSS", ours.peakRSS, base.peakRSS).atMost(maxGrowth),
	}, err
}
