package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// usage is what a tool has used.
type usage struct {
	// own is the CPU time, user and system, of its process without its children.
	own time.Duration
	// bpf is the time in its programs, over bpfRuns runs. The kernel counts both
	// only inside [withStats].
	bpf     time.Duration
	bpfRuns uint64
}

func (u usage) cost() time.Duration { return u.own + u.bpf }

func (u usage) since(before usage) usage {
	return usage{u.own - before.own, u.bpf - before.bpf, u.bpfRuns - before.bpfRuns}
}

// withStats has the kernel time BPF programs while f runs. Unlike the sysctl,
// the descriptor cannot be left on.
func withStats(f func() error) error {
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return fmt.Errorf("enable BPF statistics: %w", err)
	}
	defer stats.Close()
	return f()
}

// A meter reads the usage of a child, until that is collected. It holds the
// child's programs open, so that their totals outlive it.
type meter struct {
	pid      int
	programs map[uint64]*ebpf.Program
}

func newMeter(pid int) (*meter, error) {
	m := &meter{pid, map[uint64]*ebpf.Program{}}
	for _, info := range descriptorInfos(pid) {
		id, err := findNumber(info, "prog_id:")
		if err != nil || m.programs[id] != nil {
			continue // neither a program nor a link to a new one
		}
		program, err := ebpf.NewProgramFromID(ebpf.ProgramID(id))
		if err != nil {
			m.close()
			return nil, fmt.Errorf("open BPF program %d: %w", id, err)
		}
		m.programs[id] = program
	}
	return m, nil
}

func descriptorInfos(pid int) [][]byte {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid)) // the pattern is sound
	var infos [][]byte
	for _, path := range paths {
		if info, err := os.ReadFile(path); err == nil { // else closed meanwhile
			infos = append(infos, info)
		}
	}
	return infos
}

func (m *meter) read() (u usage, err error) {
	for _, program := range m.programs {
		stats, err := program.Stats()
		if err != nil {
			return u, fmt.Errorf("read BPF statistics: %w", err)
		}
		u.bpf += stats.Runtime
		u.bpfRuns += stats.RunCount
	}
	u.own, err = cpuTime(m.pid)
	return u, err
}

func (m *meter) close() {
	for _, program := range m.programs {
		program.Close()
	}
}

// cpuTime reads a process's CPU clock, as clock_getcpuclockid(3) names it.
// Unlike wait's figures it leaves children out, and unlike /proc it is exact.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("read the CPU clock of %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// peakRSS reads VmHWM. ru_maxrss would start at the size of this program.
func peakRSS(pid int) (uint64, error) {
	kib, err := readNumber(fmt.Sprintf("/proc/%d/status", pid), "VmHWM:")
	return kib << 10, err
}

// hasEnded reports whether a child has ended, and leaves it to be measured and
// collected. It waits for that, unless options has WNOHANG.
func hasEnded(pid, options int) (bool, error) {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOWAIT|options, nil)
		if !errors.Is(err, unix.EINTR) {
			return info.Signo != 0, err
		}
	}
}
