package main

import (
	"errors"
	"fmt"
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

// drift runs a trial whose job leaves two processes that hold memory, and compares the last
// sum in brood's timeline with their PSS. They are idle by then, so their PSS is exact.
func (e *env) drift(when string, t trial) ([]figure, error) {
	var held rollups
	t.setUp = fmt.Sprintf("%s hold %d && trap '' USR1", shellQuote(e.loops("hold", heldMiB)[0]), heldMiB)
	t.after = func() (err error) { held, err = e.cgroup.sumRollups(); return }
	_, r, err := e.underBroodReport(t)
	if err != nil {
		return nil, err
	}
	if len(r.Timeline) == 0 || r.Totals.Leaked == 0 {
		return nil, errors.New("brood's report has no timeline, or lacks the processes that hold the memory")
	}
	last := r.Timeline[len(r.Timeline)-1]
	sum := last.PrivateBytes
	if last.SharedBytes != nil {
		sum += *last.SharedBytes
	}
	// Shared pages in swap are in no PSS, so their known size stands in for Pss_Shmem.
	truth := held.pssAnon + held.swapPSS + heldSharedBytes
	sumError := mebibytes(when+": error of the sum", sum)
	sumError.Value -= float64(truth) / (1 << 20)
	return []figure{
		mebibytes(when+": the truth", truth),
		sumError.within(4),
		count(when+": processes", r.Totals.Processes),
		mebibytes(when+": the peak", r.PeakRange().Best),
		widthOf(when+": width of the peak's range", r),
	}, nil
}

func driftByChurn(e *env) ([]figure, error) {
	var (
		longLived []string
		reads     int
	)
	figures, err := e.drift("after the churn", trial{
		job:       e.loops("churn", e.sized(100_000)),
		atBarrier: func() (err error) { longLived, err = e.cgroup.pids(); return },
		// This reader runs outside the job, without a pause.
		sample: func(int) {
			pids, _ := e.cgroup.pids() // A failure shows as no reads.
			for _, pid := range pids {
				if slices.Contains(longLived, pid) {
					continue
				}
				if _, ok := readRollup(pid); ok {
					reads++
				}
			}
		},
	})
	if err == nil && reads == 0 {
		err = errors.New("the reader saw none of the short-lived processes, so the run proves nothing")
	}
	return append(figures, count("reads of a short process's `smaps_rollup`", reads)), err
}

func driftBySuite(e *env) ([]figure, error) {
	suite, err := e.suiteJob()
	if err != nil {
		return nil, err
	}
	const loop = `end=$(($(date +%s) + $0)); while [ "$(date +%s)" -lt $end ]; do "$@" || exit; done`
	job := append([]string{"sh", "-c", loop, strconv.Itoa(e.sized(30 * 60))}, suite...)
	return e.drift("after the suites", trial{job: job})
}

func driftBySwap(e *env) (figures []figure, err error) {
	if !guest.Inside() {
		return nil, errors.New("swap affects the whole machine, so this runs only in a guest")
	}
	if err := enableMemoryController(); err != nil {
		return nil, err
	}
	for _, c := range []struct {
		when  string
		steps []func() error
	}{
		{"before any swapping", nil},
		{"swapped out", []func() error{e.swapOut}},
		{"out and read in, twice", []func() error{e.swapOut, e.swapIn, e.swapOut, e.swapIn}},
		{"out, and in by swapoff", []func() error{e.swapOut, e.swapOff, e.swapOn}},
	} {
		if err := e.swapOn(); err != nil {
			return nil, err
		}
		more, err := e.drift(c.when, trial{job: []string{"true"}, atBarrier: func() error { return runInOrder(c.steps) }})
		if err := errors.Join(err, e.swapOff()); err != nil {
			return nil, err
		}
		figures = append(figures, more...)
	}
	return figures, nil
}

func (e *env) swapOn() error {
	return e.execute("sh", "-c", `mkswap "$0" && swapon "$0"`, guest.SwapDevice)
}

func (e *env) swapOff() error { return e.execute("swapoff", guest.SwapDevice) }

// swapOut reclaims the job's memory from outside the job.
func (e *env) swapOut() error {
	return await("the job to be swapped out", 100*time.Millisecond, func() (bool, error) {
		// A request for more than there is reclaims everything, and then fails with EAGAIN.
		// An os.File would wait for ever on that error, so a shell does the write.
		err1 := e.execute("sh", "-c", `echo 1G >"$0" || true`, e.cgroup.file("memory.reclaim"))
		sums, err2 := e.cgroup.sumRollups()
		return sums.swapPSS >= heldMiB<<20, errors.Join(err1, err2)
	})
}

// swapIn signals the job's processes to read their memory. The job's shell ignores the signal.
func (e *env) swapIn() error {
	pids, err := e.cgroup.pids()
	if err != nil {
		return err
	}
	for _, pid := range pids {
		number, err := strconv.Atoi(pid)
		if err == nil {
			err = unix.Kill(number, unix.SIGUSR1)
		}
		if err != nil {
			return fmt.Errorf("signal a process of the job: %w", err)
		}
	}
	return await("the job to be swapped in", 100*time.Millisecond, func() (bool, error) {
		sums, err := e.cgroup.sumRollups()
		return sums.swapPSS < 1<<20, err
	})
}
