package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// pinnedTo returns the start of a command line that runs a program on the first n of this program's CPUs.
func pinnedTo(n int) ([]string, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("read the affinity: %w", err)
	}
	if allowed.Count() < n {
		return nil, fmt.Errorf("it needs %d CPUs, and may use %d", n, allowed.Count())
	}
	var cpus []string
	for cpu := 0; len(cpus) < n; cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return []string{"taskset", "-c", strings.Join(cpus, ",")}, nil
}

// hogMillis is the CPU time after which a hog ends by itself.
const hogMillis = 120_000

// besideHogs does the work while n processes compute. pin is from pinnedTo.
func (e *env) besideHogs(n int, pin []string, work func() error) (err error) {
	for range n {
		hog := e.command(slices.Concat(pin, e.loops("burn", hogMillis))...)
		if err := hog.Start(); err != nil {
			return err
		}
		defer func() {
			_, _ = hog.Process.Kill(), hog.Wait() // Its status is checked below.
			if hog.ProcessState.Exited() {
				err = errors.Join(err, errors.New("a hog ended before the work did"))
			}
		}()
	}
	return work()
}
