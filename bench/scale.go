package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const memoryLimitMiB = 128

func scaleSmall(l *lab) ([]figure, error) {
	figures, _, err := l.scale(50_000)
	return figures, err
}

func scaleLarge(l *lab) ([]figure, error) {
	const few, many = 100_000, 1_000_000
	var (
		fewFigures, manyFigures []figure
		small, large            outcome
	)
	err := l.inTurn(
		func() (err error) { fewFigures, small, err = l.scale(few); return },
		func() (err error) { manyFigures, large, err = l.scale(many); return },
	)
	// Linear growth would give 1, and quadratic growth 10.
	const linear = 1.25
	return append(append(fewFigures, manyFigures...),
		ratio("time per process, large against small", large.wall, small.wall*(many/few)).atMost(linear),
		ratio("brood's CPU per process, large against small", large.own, small.own*(many/few)).atMost(linear),
	), err
}

func (l *lab) scale(n int) ([]figure, outcome, error) {
	var peak uint64
	job := l.forks(n)
	job.interval = 2 * time.Millisecond
	job.sample = func(pid int) {
		if now, err := peakRSS(pid); err == nil { // else it is ending
			peak = max(peak, now)
		}
	}
	o, totals, err := l.underBroodJSON(job)
	if err == nil && peak == 0 {
		err = errors.New("brood's VmHWM was never read")
	}
	label := func(what string) string { return fmt.Sprintf("%s: %s", humanize.Comma(int64(n)), what) }
	return []figure{
		count(label("processes in the totals"), totals.Processes).always(n),
		count(label("leaked"), totals.Leaked).always(0),
		mebibytes(label("brood's peak RSS"), peak).under(memoryLimitMiB),
		each(label("time per process"), o.wall, uint64(n), time.Microsecond),
		each(label("brood's userspace CPU per process"), o.own, uint64(n), time.Microsecond),
	}, o, err
}
