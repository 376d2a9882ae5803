package main

import "errors"

// maxGrowth is by how many percent brood may cost more than the base.
const maxGrowth = 15

// againstBase takes a measurement of brood and of the binary that -base names.
func againstBase[T any](l *lab, measure func(*lab) (T, error)) (ours, base T, err error) {
	other := *l
	other.binary = l.base
	err = l.inTurn(
		func() (err error) { ours, err = measure(l); return },
		func() (err error) { base, err = measure(&other); return },
	)
	return ours, base, err
}

func startAgainstBase(l *lab) ([]figure, error) {
	ours, base, err := againstBase(l, func(l *lab) (footprint, error) {
		return l.footprintOf(append(l.broodRun(), "/bin/true"))
	})
	return []figure{
		millis("brood: time", ours.wall),
		millis("the base: time", base.wall),
		excess("growth of the time", ours.wall, base.wall).atMost(maxGrowth),
		mebibytes("brood: peak RSS", ours.peakRSS),
		mebibytes("the base: peak RSS", base.peakRSS),
		excess("growth of the peak RSS", ours.peakRSS, base.peakRSS).atMost(maxGrowth),
	}, err
}

func millionAgainstBase(l *lab) ([]figure, error) {
	n := l.sized(1_000_000)
	ours, base, err := againstBase(l, func(l *lab) (scaled, error) { return l.trackForks(n) })
	if err == nil && base.totals.Processes != n {
		err = errors.New("the base missed processes, so it did other work")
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
