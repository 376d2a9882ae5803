package engine

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// The exit status of a Go test binary or of a process of cargo nextest is a test's outcome. It goes to the parent, but
// from Linux 6.15 a pidfd that was opened before the exit has it too.

// keepStatusOfTest is for a member that runs a new program.
func (p *poller) keepStatusOfTest(m *polledMember, parentPID int) {
	if m.pidfd != nil || p.self.Depth > 0 {
		return
	}
	parent := p.members[parentPID]
	isOfNextest := parent != nil && (&program.Names{Name: parent.image.Name}).IsNextest()
	if invocation := program.Parse(m.image); !isOfNextest && !invocation.MayRunGoTests() {
		return
	}
	fd, err := unix.PidfdOpen(m.id.PID, 0)
	if err != nil {
		return
	}
	m.pidfd = os.NewFile(uintptr(fd), "pidfd")
	// Checking the start time after the open proves that the pidfd refers to this process.
	if _, err := process.Read(process.IDFromEvent(m.id), process.Dir.Stat); err != nil {
		m.closePidfd()
	}
}

// addKeptStatus is for a member that has ended.
func (m *polledMember) addKeptStatus(exit *event.Exit) {
	if m.pidfd != nil && !exit.Observed {
		if status := process.IDFromEvent(m.id).EndedStatus(int(m.pidfd.Fd())); status != nil {
			exit.WaitStatus, exit.Observed = uint32(*status), true
		}
	}
	m.closePidfd()
}

func (m *polledMember) closePidfd() {
	if m.pidfd != nil {
		_ = m.pidfd.Close()
		m.pidfd = nil
	}
}
