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
	memoryNames
}

// memoryNames are the names that differ between the two versions of the memory controller.
type memoryNames struct {
	// anonKey is the line of memory.stat that counts anonymous memory.
	anonKey                          string
	limitFile, currentFile, peakFile string
}

var (
	memoryV1 = memoryNames{
		anonKey: "rss", limitFile: "memory.limit_in_bytes",
		currentFile: "memory.usage_in_bytes", peakFile: "memory.max_usage_in_bytes",
	}
	memoryV2 = memoryNames{
		anonKey: "anon", limitFile: "memory.max",
		currentFile: "memory.current", peakFile: "memory.peak",
	}
)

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
			return memoryCgroup{cgroup(dir), memoryV1}, err
		}
	}
	c, err := newCgroup()
	if err != nil {
		return memoryCgroup{}, err
	}
	if _, err := os.Stat(c.file(memoryV2.peakFile)); err != nil {
		err = fmt.Errorf("a new cgroup needs the memory controller and Linux 5.19: %w", err)
		return memoryCgroup{}, errors.Join(err, c.remove())
	}
	return memoryCgroup{c, memoryV2}, nil
}

// truePeak is the peak of a job's memory as the kernel counts it, in bytes.
type truePeak struct {
	// memory is the highest sum of anon and shmem that was read, and shared is the shmem in it.
	memory, shared uint64
	// step is how much it grew since the reading before. A peak just after the
	// highest reading can be higher by about as much.
	step uint64
	// gap is the longest time between two readings, in which a brief peak can hide.
	gap time.Duration
	// charged is memory.peak, which includes the page cache and kernel memory.
	charged uint64
}

// withTruePeak passes the trial to run, with its job in a new memory cgroup, and samples that cgroup.
func (e *env) withTruePeak(t trial, run func(*env, trial) error) (peak truePeak, err error) {
	m, err := newMemoryCgroup()
	if err != nil {
		return peak, err
	}
	// The cgroup is empty by then, because a trial kills what its job left behind.
	defer func() { err = errors.Join(err, os.Remove(string(m.cgroup))) }()
	inside := *e
	if m.memoryNames == memoryV2 {
		inside.cgroup = m.cgroup // In version 2 a process is in only one cgroup.
	}
	t.setUp = "echo 0 >" + shellQuote(m.file("cgroup.procs"))

	var stop atomic.Bool
	watched := make(chan error)
	go func() { watched <- m.watch(&peak, &stop) }()
	err = run(&inside, t)
	stop.Store(true)
	if err := errors.Join(err, <-watched); err != nil {
		return peak, err
	}
	peak.charged, err = readSingleNumber(m.file(m.peakFile))
	return peak, err
}

// watch reads memory.stat every half millisecond, in which a CPU faults in about 1 MiB.
// The file lags by less than that for each CPU. Unlike a sum of PSS, it describes one
// instant, and it includes shared pages that no process maps.
func (m memoryCgroup) watch(peak *truePeak, stop *atomic.Bool) error {
	// A high priority keeps the job from delaying this thread. The thread is never unlocked,
	// so that it ends with the goroutine.
	runtime.LockOSThread()
	if err := unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), -20); err != nil {
		return fmt.Errorf("raise the priority of the cgroup's reader: %w", err)
	}
	pause := unix.NsecToTimespec(int64(500 * time.Microsecond))
	var last uint64
	lastAt := time.Now()
	for !stop.Load() {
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
			peak.memory = now
			peak.shared = shared
			peak.step = now - last
		}
		peak.gap = max(peak.gap, time.Since(lastAt))
		last = now
		lastAt = time.Now()
		_ = unix.Nanosleep(&pause, nil) // An interrupted sleep only makes the next reading early.
	}
	return nil
}
