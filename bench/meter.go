package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/child"
)

// usage is the CPU time that a tool has used.
type usage struct {
	// own is the CPU time, user and system, of its process without its children.
	own time.Duration
	// bpf is the time in its BPF hooks, over bpfRuns runs. The kernel counts both
	// only inside [withStats].
	bpf     time.Duration
	bpfRuns uint64
	// socketRuns are those of bpfRuns that look for Docker on a socket.
	socketRuns uint64
}

func (u usage) cost() time.Duration { return u.own + u.bpf }

func (u usage) since(before usage) usage {
	return usage{
		own: u.own - before.own, bpf: u.bpf - before.bpf, bpfRuns: u.bpfRuns - before.bpfRuns,
		socketRuns: u.socketRuns - before.socketRuns,
	}
}

// withStats makes the kernel time BPF programs while f runs. It uses a descriptor, because
// the sysctl would stay on if this program were killed.
func withStats(f func() error) error {
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return fmt.Errorf("enable BPF statistics: %w", err)
	}
	defer stats.Close()
	return f()
}

// A meter reads the usage of a child process, also after its exit, until it is waited for.
// It holds the child's BPF programs open, so that their statistics outlive the child.
type meter struct {
	pid      int
	programs map[uint64]*ebpf.Program
}

var hookLink = regexp.MustCompile(`(?m)^link_type:\s+(raw_tracepoint|tracing)$`)

// isRunByTool reports whether the tool itself runs a program, whose time is then a part of the tool's own. Other types
// of programs can be attached without a link.
func isRunByTool(program *ebpf.Program, id uint64, infos [][]byte) bool {
	isLinked := slices.ContainsFunc(infos, func(info []byte) bool {
		linked, err := findNumber(info, "prog_id:")
		return err == nil && linked == id && hookLink.Match(info)
	})
	return !isLinked && slices.Contains([]ebpf.ProgramType{ebpf.RawTracepoint, ebpf.Tracing}, program.Type())
}

func newMeter(pid int) (*meter, error) {
	m := &meter{pid: pid, programs: map[uint64]*ebpf.Program{}}
	infos := descriptorInfos(pid)
	for _, info := range infos {
		id, err := findNumber(info, "prog_id:")
		if err != nil || m.programs[id] != nil {
			continue // The descriptor belongs to no BPF program, or to one that is already open.
		}
		program, err := ebpf.NewProgramFromID(ebpf.ProgramID(id))
		if err != nil {
			m.close()
			return nil, fmt.Errorf("open BPF program %d: %w", id, err)
		}
		if isRunByTool(program, id, infos) {
			program.Close()
			continue
		}
		m.programs[id] = program
	}
	return m, nil
}

func descriptorInfos(pid int) [][]byte {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid)) // Glob fails only for a bad pattern.
	var infos [][]byte
	for _, path := range paths {
		if info, err := os.ReadFile(path); err == nil { // Otherwise it has been closed since.
			infos = append(infos, info)
		}
	}
	return infos
}

var socketPrograms = []string{"on_send", "on_send_uncast", "on_data_ready", "on_receive", "on_tcp_state"}

func (m *meter) read() (u usage, err error) {
	for _, program := range m.programs {
		stats, err := program.Stats()
		if err != nil {
			return u, fmt.Errorf("read BPF statistics: %w", err)
		}
		u.bpf += stats.Runtime
		u.bpfRuns += stats.RunCount
		if info, err := program.Info(); err == nil && slices.Contains(socketPrograms, info.Name) {
			u.socketRuns += stats.RunCount
		}
	}
	u.own, err = cpuTime(m.pid)
	return u, err
}

func (m *meter) close() {
	for _, program := range m.programs {
		program.Close()
	}
}

// cpuTime reads a process's CPU clock, whose ID it computes as clock_getcpuclockid(3) does.
// Unlike the figures of wait(2) it leaves children out, and unlike those of /proc it is exact.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var now unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &now); err != nil {
		return 0, fmt.Errorf("read the CPU clock of %d: %w", pid, err)
	}
	return time.Duration(now.Nano()), nil
}

// peakRSS reads VmHWM, because a child's ru_maxrss starts at the size of this program.
func peakRSS(pid int) (uint64, error) {
	kib, err := readNumber(fmt.Sprintf("/proc/%d/status", pid), "VmHWM:")
	return kib << 10, err
}

// hasEnded reports whether a child has ended. It leaves the child a zombie, so that a meter
// can still read it. It blocks until the child ends, unless options has WNOHANG.
func hasEnded(pid, options int) (bool, error) {
	ended, _, err := child.Wait(pid, unix.WNOWAIT|options)
	return ended != 0, err
}
