package wait

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// member is a process while it is being read.
type member struct {
	*reading
	process.ID
	// path is its directory in /proc. files is that of a live thread, which differs once the first thread has ended.
	path, files string
	stat        stat
	cpus        *float64
	isHidden    bool
	// descriptors has the target of each. It is nil if they could not be read.
	descriptors map[int]string
	ports       []uint16
	holdsOutput *bool
	nesting     []string

	waits   []Wait
	unknown string
	running []int
	// polled holds the epoll instances that have been read, since many threads may wait in one.
	polled map[int]bool
}

// descriptor is one of a member's.
type descriptor struct {
	*member
	fd int
}

// addMember reads a member's stat and descriptors.
func (r *reading) addMember(id process.ID) {
	m := &member{reading: r, ID: id, path: strconv.Itoa(id.PID) + "/"}
	m.files = m.path
	if abandoned.isBlockedOn(id) {
		r.hasUnread = true
		r.results.set(id, Activity{Unknown: reasonBlocked})
		return
	}
	var err error
	m.stat, err = m.readStat(m.path + "stat")
	switch {
	case r.ctx.Err() != nil:
		return
	case err != nil && id.MayBeAlive():
		r.hasUnread = true
		r.results.set(id, Activity{Unknown: reasonDenied})
		return
	case err != nil || !m.isSameProcess(m.stat):
		r.results.remove(id)
		return
	}
	m.cpus = r.Since.cpusOf(m)
	r.members = append(r.members, m)
	r.byPID[id.PID] = m
	r.children[m.stat.parent] = append(r.children[m.stat.parent], m)
	if m.stat.state == 'Z' {
		m.useLiveThread()
	}
	m.readDescriptors()
	r.hasUnread = r.hasUnread || m.descriptors == nil
}

func (m *member) useLiveThread() {
	_ = m.forEachNumber(m.path+"task", func(_ int, _ string, tid int) {
		if tid != m.PID && m.files == m.path {
			m.files = m.threadPath(tid) + "/"
		}
	}) // If this fails, the process has ended.
}

func (m *member) isSameProcess(s stat) bool {
	return s.startTicks == m.StartTicks && (s.threads > 1 || s.state != 'Z' && s.state != 'X')
}

func (m *member) readDescriptors() {
	if m.isHidden = !m.isOpenToViewer(); m.isHidden {
		return
	}
	targets := map[int]string{}
	var linkErr error
	err := m.forEachNumber(m.files+"fd", func(dir int, name string, fd int) {
		if target, err := m.readLink(dir, name); err == nil {
			targets[fd] = target
		} else if !errors.Is(err, unix.ENOENT) { // That one was closed after the listing.
			linkErr = err
		}
	})
	if m.isHidden = !m.isOpenToViewer(); m.isHidden || err != nil || linkErr != nil {
		return
	}
	m.descriptors = targets
	for fd, target := range targets {
		m.holders[target] = append(m.holders[target], descriptor{m, fd})
	}
}

// readHandles finds the member's ports, and whether it holds one of the outputs.
func (m *member) readHandles() {
	if m.descriptors == nil {
		return
	}
	holdsOutput := false
	ports := []uint16{}
	hasPorts := true
	for fd, target := range m.descriptors {
		s, err := m.socket(target)
		hasPorts = hasPorts && err == nil
		if s != nil && s.Protocol == socket.ProtocolTCP && s.State == socket.Listen {
			ports = append(ports, s.Local.Port())
		}
		holdsOutput = holdsOutput || slices.Contains(m.Outputs, target) && (descriptor{m, fd}).isOpenFor(toWrite)
	}
	if slices.Sort(ports); hasPorts {
		m.ports = slices.Compact(ports)
	}
	if m.Outputs != nil {
		m.holdsOutput = &holdsOutput
	}
}

// stat has the fields of a process's or a thread's stat file that tell what it waits for.
type stat struct {
	state                         byte
	parent, threads               int
	flags, cpuTicks, startTicks   uint64
	stack, exitCode               uint64
	ignoredSignals, caughtSignals uint64
}

func (m *member) readStat(path string) (stat, error) {
	content, err := m.read(m.proc, path)
	if err != nil {
		return stat{}, err
	}
	// The numbers are those of proc_pid_stat(5). The name, which is the second field, may contain anything.
	const first, last = 3, 52
	fields := bytes.Fields(content[bytes.LastIndexByte(content, ')')+1:])
	if len(fields) <= last-first {
		return stat{}, errors.New("stat is malformed")
	}
	field := func(n int) uint64 {
		value, _ := strconv.ParseUint(string(fields[n-first]), 10, 64) // None of these is negative.
		return value
	}
	return stat{
		state: fields[0][0], parent: int(field(4)), flags: field(9), cpuTicks: field(14) + field(15),
		threads: int(field(20)), startTicks: field(22), stack: field(28), exitCode: field(last),
		ignoredSignals: field(33), caughtSignals: field(34),
	}, nil
}

// stopSignal is 0 once the parent has been told of the stop, and before Linux 5.17.
func (s stat) stopSignal() syscall.Signal {
	if signal := syscall.Signal(s.exitCode); signal >= unix.SIGSTOP && signal <= unix.SIGTTOU {
		return signal
	}
	return 0
}

// isCompat reports whether it is a 32-bit program, whose system calls have other numbers.
func (s stat) isCompat() bool { return s.stack != 0 && s.stack < 1<<32 }
