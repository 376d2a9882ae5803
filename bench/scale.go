package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/brood/brood/internal/report"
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

// scaled is how brood fared with one large job.
type scaled struct {
	outcome
	totals  report.Totals
	peakRSS uint64
}

func (l *lab) trackForks(n int) (s scaled, err error) {
	job := l.forks(n)
	job.interval = 2 * time.Millisecond
	job.sample = func(pid int) {
		if now, err := peakRSS(pid); err == nil { // else it is ending
			s.peakRSS = max(s.peakRSS, now)
		}
	}
	s.outcome, s.totals, err = l.underBroodJSON(job)
	if err == nil && s.peakRSS == 0 {
		err = errors.New("brood's VmHWM was never read")
	}
	return s, err
}

func (l *lab) scale(n int) ([]figure, outcome, error) {
	s, err := l.trackForks(n)
	label := func(what string) string { return fmt.Sprintf("%s: %s", humanize.Comma(int64(n)), what) }
	return []figure{
		count(label("processes in the totals"), s.totals.Processes).always(n),
		count(label("leaked"), s.totals.Leaked).always(0),
		mebibytes(label("brood's peak RSS"), s.peakRSS).under(memoryLimitMiB),
		each(label("time per process"), s.wall, uint64(n), time.Microsecond),
		each(label("brood's userspace CPU per process"), s.own, uint64(n), time.Microsecond),
	}, s.outcome, err
}
