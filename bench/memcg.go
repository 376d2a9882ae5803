package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// A memoryCgroup is a new cgroup with the memory controller, of either version.
type memoryCgroup struct {
	cgroup
	// anonKey is a line of memory.stat, and peakFile holds the peak of all charges.
	anonKey, peakFile string
}

func newMemoryCgroup() (memoryCgroup, error) {
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return memoryCgroup{}, err
	}
	groups, err := process.ParseCgroups(string(own))
	if err != nil {
		return memoryCgroup{}, err
	}
	for _, group := range groups {
		if slices.Contains(strings.Split(group.Controllers, ","), "memory") {
			// Below our own cgroup, the job stays within whatever limits we have.
			dir, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup/memory", group.Path), "brood-bench-")
			return memoryCgroup{cgroup(dir), "rss", "memory.max_usage_in_bytes"}, err
		}
	}
	c, err := newCgroup()
	if err != nil {
		return memoryCgroup{}, err
	}
	if _, err := os.Stat(c.file("memory.peak")); err != nil {
		return memoryCgroup{}, errors.Join(fmt.Errorf("a new cgroup needs the memory controller and Linux 5.19: %w", err), c.remove())
	}
	return memoryCgroup{c, "anon", "memory.peak"}, nil
}

// truePeak is the kernel's own account of a job's memory.
type truePeak struct {
	// memory is the highest sum of anon and shmem that was seen, and shared its part of shmem.
	memory, shared uint64
	// step is how much it grew since the reading before. A peak just after the
	// highest reading can be higher by about as much.
	step uint64
	// gap is the longest time between two readings, in which a brief peak can hide.
	gap time.Duration
	// charged is memory.peak, which has the page cache and kernel memory too.
	charged uint64
}

// withTruePeak has run play a trial in a memory cgroup of its own.
func (l *lab) withTruePeak(t trial, run func(*lab, trial) error) (peak truePeak, err error) {
	m, err := newMemoryCgroup()
	if err != nil {
		return peak, err
	}
	// The trial has ended every process by then.
	defer func() { err = errors.Join(err, os.Remove(string(m.cgroup))) }()
	inside := *l
	if m.anonKey == "anon" {
		inside.cgroup = m.cgroup // In version 2 a process is in only one cgroup.
	}
	t.setUp = "echo 0 >" + shellWord(m.file("cgroup.procs"))

	var stop atomic.Bool
	watched := make(chan error)
	go func() { watched <- m.watch(&peak, &stop) }()
	err = run(&inside, t)
	stop.Store(true)
	if err := errors.Join(err, <-watched); err != nil {
		return peak, err
	}
	peak.charged, err = readCharge(m.file(m.peakFile))
	return peak, err
}

// watch reads memory.stat every half millisecond, in which a CPU faults in about
// 1 MiB. The file lags by less than that for each CPU. Unlike a sum of PSS it is
// of one instant, and has the shared pages that no one maps.
func (m memoryCgroup) watch(peak *truePeak, stop *atomic.Bool) error {
	// The job must not keep this thread waiting. It stays locked, so it ends with the goroutine.
	runtime.LockOSThread()
	if err := unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), -20); err != nil {
		return fmt.Errorf("raise the priority of the cgroup's reader: %w", err)
	}
	pause := unix.NsecToTimespec(int64(500 * time.Microsecond))
	last, lastAt := uint64(0), time.Now()
	for ; !stop.Load(); _ = unix.Nanosleep(&pause, nil) {
		stat, err := os.ReadFile(m.file("memory.stat"))
		if err != nil {
			return err
		}
		anon, err1 := findNumber(stat, m.anonKey)
		shared, err2 := findNumber(stat, "shmem")
		if err := errors.Join(err1, err2); err != nil {
			return fmt.Errorf("read memory.stat: %w", err)
		}
		now := anon + shared
		if now > peak.memory {
			peak.memory, peak.shared, peak.step = now, shared, now-last
		}
		peak.gap = max(peak.gap, time.Since(lastAt))
		last, lastAt = now, time.Now()
	}
	return nil
}
