package wait

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const anyChild = -1

// childPIDs lists the member's live children that match.
func (m *member) childPIDs(matches func(*member) bool) (pids []int) {
	for _, child := range m.children[m.PID] {
		if matches == nil || matches(child) {
			pids = append(pids, child.PID)
		}
	}
	slices.Sort(pids)
	return pids
}

// waitForChild takes a PID of the thread's own namespace. A process group counts as any child.
func (t *thread) waitForChild(pid int) {
	if pid <= 0 {
		t.add(Wait{On: Child, PIDs: t.childPIDs(t.awaitedChildren())})
		return
	}
	depth := len(t.namespacePIDs()) - 1
	if depth <= 0 {
		t.addChild(pid)
		return
	}
	t.add(Wait{On: Child, PIDs: t.childPIDs(func(child *member) bool {
		pids := child.namespacePIDs()
		return depth < len(pids) && pids[depth] == strconv.Itoa(pid)
	})})
}

// awaitedChildren matches the children that a wait for any of them is about, or is nil for all. A script starts the
// command for which it waits last, and has those in the background ignore the keyboard's signals.
func (t *thread) awaitedChildren() func(*member) bool {
	const interrupt, quit = 1 << (unix.SIGINT - 1), 1 << (unix.SIGQUIT - 1)
	isInForeground := func(m *member) bool { return m.stat.ignoredSignals&(interrupt|quit) != interrupt|quit }
	children := t.children[t.PID]
	if len(children) < 2 || t.flags.Polled || t.stat.threads > 1 || t.stat.ignoredSignals&interrupt != 0 {
		return nil
	}
	newest := slices.MaxFunc(children, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.StartTicks, b.StartTicks), cmp.Compare(a.PID, b.PID))
	})
	if isInForeground(newest) {
		return isInForeground
	}
	return nil
}

// addChild adds a wait for the end of one process, which is named only if it is a member.
func (t *thread) addChild(pid int) {
	w := Wait{On: Child}
	if t.byPID[pid] != nil {
		w.PIDs = []int{pid}
	}
	t.add(w)
}

// namespacePIDs returns the member's PID in each namespace, from that of /proc inwards.
func (m *member) namespacePIDs() []string {
	if m.nesting == nil {
		status, _ := m.read(m.proc, m.path+"status") // If this fails, the process has ended.
		m.nesting = strings.Fields(valueOf(status, "NSpid:"))
	}
	return m.nesting
}

func (t *thread) waitID() {
	switch t.integer(0) {
	case unix.P_PID:
		t.waitForChild(t.integer(1))
	case unix.P_PIDFD:
		t.waitForPidfd(t.follow(t.integer(1)))
	default:
		t.waitForChild(anyChild)
	}
}

func (t *thread) waitForPidfd(d descriptor) {
	if pid, _ := strconv.Atoi(valueOf(d.info(), "Pid:")); pid > 0 || !t.flags.Polled {
		t.addChild(pid)
	}
}

// waitForExec explains a vfork, which returns when the child has exec'd.
func (t *thread) waitForExec() {
	const pfForkNoExec = 0x40 // PF_FORKNOEXEC
	if pids := t.childPIDs(func(child *member) bool { return child.stat.flags&pfForkNoExec != 0 }); pids != nil {
		t.add(Wait{On: Child, PIDs: pids})
	} else {
		t.otherCall()
	}
}

const childSignalBit = 1 << (unix.SIGCHLD - 1)

func (m *member) catchesChildren() bool { return m.stat.caughtSignals&childSignalBit != 0 }

// waitForSignal explains a sleep that only a signal ends. That is how a shell or an init waits for its children.
func (t *thread) waitForSignal(wakesForChildren bool) {
	if wakesForChildren && len(t.children[t.PID]) > 0 {
		t.waitForChild(anyChild)
	} else {
		t.add(Wait{On: Timer, Detail: "signal"})
	}
}

func (t *thread) timedWaitForSignal() {
	t.flags.HasTimeout = t.args[2] != 0
	set, _ := t.argument(0, 8)
	t.waitForSignal(len(set) == 8 && binary.NativeEndian.Uint64(set)&childSignalBit != 0)
}

func (d descriptor) reportsChildren() bool {
	mask, _ := strconv.ParseUint(valueOf(d.info(), "sigmask:"), 16, 64)
	return mask&childSignalBit != 0
}
