package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/report"
)

const memoryLimitMiB = 128

func scaleSmall(e *env) ([]figure, error) {
	figures, _, err := e.scale(50_000)
	return figures, err
}

func scaleLarge(e *env) ([]figure, error) {
	const few, many = 100_000, 1_000_000
	var (
		fewFigures, manyFigures []figure
		small, large            measurement
	)
	err := e.runRotated(
		func() (err error) { fewFigures, small, err = e.scale(few); return },
		func() (err error) { manyFigures, large, err = e.scale(many); return },
	)
	// Linear growth would give 1, and quadratic growth 10.
	const linear = 1.25
	return append(slices.Concat(fewFigures, manyFigures),
		ratio("time per process, large against small", large.wall, small.wall*(many/few)).atMost(linear),
		ratio("brood's CPU per process, large against small", large.own, small.own*(many/few)).atMost(linear),
	), err
}

// scaleResult is what brood used and counted in one large job.
type scaleResult struct {
	measurement
	totals  report.Totals
	peakRSS uint64
}

func (e *env) trackForks(n int) (s scaleResult, err error) {
	job := e.forks(n)
	job.interval = 2 * time.Millisecond
	job.sample = func(pid int) {
		if now, err := peakRSS(pid); err == nil { // Otherwise brood is ending.
			s.peakRSS = max(s.peakRSS, now)
		}
	}
	s.measurement, s.totals, err = e.underBroodJSON(job)
	if err == nil && s.peakRSS == 0 {
		err = errors.New("brood's VmHWM was never read")
	}
	return s, err
}

func (e *env) scale(n int) ([]figure, measurement, error) {
	s, err := e.trackForks(n)
	label := func(what string) string { return fmt.Sprintf("%s: %s", humanize.Comma(int64(n)), what) }
	return []figure{
		count(label("processes in the totals"), s.totals.Processes).always(n),
		count(label("leaked"), s.totals.Leaked).always(0),
		mebibytes(label("brood's peak RSS"), s.peakRSS).under(memoryLimitMiB),
		timePerItem(label("time per process"), s.wall, uint64(n), time.Microsecond),
		timePerItem(label("brood's userspace CPU per process"), s.own, uint64(n), time.Microsecond),
	}, s.measurement, err
}
