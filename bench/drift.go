package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit/guest"
)

const (
	// heldMiB makes `loops hold` keep 128 MiB in all, which fits a guest's swap.
	heldMiB         = 64
	heldSharedBytes = heldMiB / 2 << 20
)

// drift plays a trial in a job whose holders outlive it, and compares the last
// sum in brood's timeline with what they hold. They are still by then, so their PSS is exact.
func (l *lab) drift(when string, t trial) ([]figure, error) {
	var held rollups
	t.setUp = fmt.Sprintf("%s hold %d && trap '' USR1", shellWord(l.loops("hold", heldMiB)[0]), heldMiB)
	t.after = func() (err error) { held, err = l.cgroup.sumRollups(); return }
	_, r, err := l.underBroodReport(t)
	if err != nil {
		return nil, err
	}
	if len(r.Timeline) == 0 || r.Totals.Leaked == 0 {
		return nil, errors.New("brood's report has no timeline, or does not know the holders")
	}
	last := r.Timeline[len(r.Timeline)-1]
	sum := last.PrivateBytes
	if last.SharedBytes != nil {
		sum += *last.SharedBytes
	}
	// Shared pages in swap are in no PSS, so their known size stands in for Pss_Shmem.
	truth := held.pssAnon + held.swapPSS + heldSharedBytes
	miss := mebibytes(when+": error of the sum", sum)
	miss.Value -= float64(truth) / (1 << 20)
	return []figure{
		mebibytes(when+": the truth", truth),
		miss.within(max(4, 0.02*float64(truth)/(1<<20))),
	}, nil
}

func driftByChurn(l *lab) ([]figure, error) {
	var (
		lasting []string
		reads   int
	)
	figures, err := l.drift("after the churn", trial{
		job:  l.loops("churn", l.sized(100_000)),
		hold: func() (err error) { lasting, err = l.cgroup.pids(); return },
		// The reader is outside the job, and never pauses.
		sample: func(int) {
			pids, _ := l.cgroup.pids() // A failure shows as no reads.
			for _, pid := range pids {
				if slices.Contains(lasting, pid) {
					continue
				}
				if _, ok := readRollup(pid); ok {
					reads++
				}
			}
		},
	})
	if err == nil && reads == 0 {
		err = errors.New("the reader met none of the short processes, which proves nothing")
	}
	return append(figures, count("reads of a short process's `smaps_rollup`", reads)), err
}

func driftBySwap(l *lab) (figures []figure, err error) {
	if !insideGuest() {
		return nil, errors.New("swap is the whole machine's; this runs only in a guest")
	}
	if err := os.WriteFile("/sys/fs/cgroup/cgroup.subtree_control", []byte("+memory"), 0); err != nil {
		return nil, err
	}
	for _, c := range []struct {
		when  string
		steps []func() error
	}{
		{"before any swapping", nil},
		{"swapped out", []func() error{l.swapOut}},
		{"out and read in, twice", []func() error{l.swapOut, l.swapIn, l.swapOut, l.swapIn}},
		{"out, and in by swapoff", []func() error{l.swapOut, l.swapOff, l.swapOn}},
	} {
		if err := l.swapOn(); err != nil {
			return nil, err
		}
		more, err := l.drift(c.when, trial{job: []string{"true"}, hold: func() error { return inOrder(c.steps) }})
		if err := errors.Join(err, l.swapOff()); err != nil {
			return nil, err
		}
		figures = append(figures, more...)
	}
	return figures, nil
}

func (l *lab) swapOn() error {
	_, _, err := l.timed("sh", "-c", `mkswap "$0" && swapon "$0"`, guest.SwapDevice)
	return err
}

func (l *lab) swapOff() error {
	_, _, err := l.timed("swapoff", guest.SwapDevice)
	return err
}

// swapOut reclaims the job's memory from outside the job.
func (l *lab) swapOut() error {
	return await("the job to be swapped out", 100*time.Millisecond, func() (bool, error) {
		// Asking for more than there is takes all, and then fails with EAGAIN, on
		// which an os.File would wait for ever.
		_, _, err1 := l.timed("sh", "-c", `echo 1G >"$0" || true`, l.cgroup.file("memory.reclaim"))
		sums, err2 := l.cgroup.sumRollups()
		return sums.swapPSS >= heldMiB<<20, errors.Join(err1, err2)
	})
}

// swapIn has the holders read their memory. The job's shell ignores the signal.
func (l *lab) swapIn() error {
	pids, err := l.cgroup.pids()
	if err != nil {
		return err
	}
	for _, pid := range pids {
		number, err := strconv.Atoi(pid)
		if err == nil {
			err = unix.Kill(number, unix.SIGUSR1)
		}
		if err != nil {
			return fmt.Errorf("wake a holder: %w", err)
		}
	}
	return await("the job to be swapped in", 100*time.Millisecond, func() (bool, error) {
		sums, err := l.cgroup.sumRollups()
		return sums.swapPSS < 1<<20, err
	})
}
