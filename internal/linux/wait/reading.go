package wait

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
)

// reading is one pass over the members. Other goroutines use only its Options, current and steps.
type reading struct {
	Options
	ctx     context.Context
	results *results
	// current is the member whose files are being read, and steps counts the reads.
	current atomic.Pointer[member]
	steps   atomic.Uint64

	self process.Self
	// proc is the descriptor of /proc.
	proc   int
	buffer []byte

	members  []*member
	byPID    map[int]*member
	children map[int][]*member
	// holders lists the descriptors that have each link target.
	holders map[string][]descriptor
	// hasUnread says that some member's descriptors are unknown.
	hasUnread bool
	ends      map[endKey][]int
	masters   map[string][]descriptor
	sockets   socket.Catalog
	locks     lockCache
}

func (r *reading) run(ids []process.ID) {
	var err error
	if r.proc, err = unix.Open("/proc", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
		r.results.giveUp(ids, "open /proc: "+err.Error())
		return
	}
	defer unix.Close(r.proc)
	r.self, _ = process.FindSelf() // If this fails, so does every other read.
	r.buffer = make([]byte, 16<<10)
	r.byPID = make(map[int]*member, len(ids))
	r.children = map[int][]*member{}
	r.holders = map[string][]descriptor{}
	r.ends = map[endKey][]int{}
	for _, id := range ids {
		r.addMember(id)
	}
	if r.afterListing != nil {
		r.current.Store(nil)
		r.afterListing()
	}
	// This comes first so that both ends of a connection between two namespaces are in the catalog.
	for _, m := range r.members {
		m.readHandles()
	}
	for _, m := range r.members {
		m.readThreads()
		m.publish()
	}
	r.confirmRunning()
}

// A thread that is runnable at each of so many looks is busy, however little CPU it gets. A reading without a baseline
// is in a hurry.
const (
	quickLooks, quickPause     = 3, time.Millisecond
	patientLooks, patientPause = 10, 10 * time.Millisecond
)

// confirmRunning looks again at the threads that were running, where their process's CPU time does not settle it.
func (r *reading) confirmRunning() {
	looks, pause := quickLooks, quickPause
	if r.Since != nil {
		looks, pause = patientLooks, patientPause
	}
	isSettled := func(m *member) bool { return len(m.running) == 0 || m.usesCPU() }
	doubtful := slices.DeleteFunc(slices.Clone(r.members), isSettled)
	for ; looks > 0 && len(doubtful) > 0 && r.ctx.Err() == nil; looks-- {
		r.current.Store(nil)
		time.Sleep(pause)
		for _, m := range doubtful {
			running := m.running
			m.running = nil
			for _, tid := range running {
				m.readThread(r.proc, m.threadPath(tid), tid)
			}
			if len(m.running) < len(running) {
				m.publish()
			}
		}
		doubtful = slices.DeleteFunc(doubtful, isSettled)
	}
}

// publish makes what is known of a member the result. Its files were read by its PID, so this first checks that it is
// still the same process, and still open to the viewer.
func (m *member) publish() {
	now, err := m.readStat(m.path + "stat")
	isVisible := !m.isHidden && m.isOpenToViewer()
	switch {
	case m.ctx.Err() != nil:
		return
	case err != nil || !m.isSameProcess(now):
		m.results.remove(m.ID)
		return
	}
	a := Activity{State: Waiting, CPUs: m.cpus}
	switch {
	case m.stat.state == 'T' || m.stat.state == 't' && !m.usesCPU():
		a.State = Suspended
	case m.usesCPU() || len(m.running) > 0:
		a.State = Busy
	}
	switch {
	case !isVisible:
		a.Unknown = reasonHidden
	case m.descriptors == nil:
		a.Unknown = cmp.Or(m.unknown, reasonDenied)
	default:
		m.addDetails(&a)
	}
	m.results.set(m.ID, a)
}

func (m *member) addDetails(a *Activity) {
	a.Ports = m.ports
	a.HoldsOutput = m.holdsOutput
	if a.State == Suspended {
		a.IsTraced = m.stat.state == 't'
		if !a.IsTraced {
			a.StopSignal = m.stat.stopSignal()
		}
		a.Waits = []Wait{}
		return
	}
	var omitted int
	a.Waits, omitted = tidy(m.waits)
	a.Unknown = m.unknown
	if omitted > 0 {
		a.Unknown = reasonOmitted(omitted)
	}
	if len(a.Waits) == 0 && a.Unknown != "" {
		a.Waits = nil
	}
}
