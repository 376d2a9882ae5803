package reap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/leak"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/procfs"
)

const (
	termGrace   = 5 * time.Second
	killGrace   = 5 * time.Second
	freezeGrace = time.Second
	longestNap  = 50 * time.Millisecond
)

// Order names the processes to end. Their descendants are ended with them.
type Order struct {
	FS      procfs.FS
	Targets []Target
	// Spared processes get no signal, and nor do their descendants.
	Spared []leak.ID
	// Update, unless nil, is asked again and again for the targets and spared
	// processes that lineage knows now. To be spared outranks being a target.
	Update func(context.Context) (targets []Target, spared []leak.ID)
}

// Target is a process to end.
type Target struct {
	leak.ID
	// Tree is the key under which its fate is told.
	Tree string
	// Depth orders the signals: deepest first.
	Depth int
}

// Toll is what became of one tree's processes, those born meanwhile included.
type Toll struct {
	// Exited counts the exits that were observed, and Killed those of them that
	// followed SIGKILL.
	Exited    int        `json:"exited"`
	Killed    int        `json:"killed"`
	Survivors []Survivor `json:"survivors,omitempty"`
}

// Survivor is a target that still runs.
type Survivor struct {
	leak.ID
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Explain says in one line who survived, and why.
func (t Toll) Explain() string {
	const shown = 3
	var parts []string
	for _, s := range t.Survivors[:min(shown, len(t.Survivors))] {
		parts = append(parts, fmt.Sprintf("%s (%d) %s", s.Name, s.PID, s.Reason))
	}
	if more := len(t.Survivors) - shown; more > 0 {
		parts = append(parts, "and "+text.Count(more, "other", "others"))
	}
	return strings.Join(parts, "; ")
}

// End sends SIGTERM and SIGCONT, waits up to 5 s, and then sends SIGKILL, also
// to children born meanwhile. It returns each tree's toll within about 12 s.
// Cancelling ctx does not cut it short, which could leave processes stopped.
func End(ctx context.Context, order Order) map[string]Toll {
	h := newHunt(context.WithoutCancel(ctx), order)
	h.freeze()
	h.family.brands.apply(h.deepestFirst())
	if !h.pursue(termGrace, h.terminate) {
		h.freeze()
		if !h.pursue(killGrace, h.kill) {
			h.noteRunaways()
		}
	}
	return h.tolls()
}

// freeze stops the victims, so that none can fork and then die unseen, which
// would leave its child to init with no trace of where it came from.
func (h *hunt) freeze() {
	deadline, wasStill := time.Now().Add(freezeGrace), false
	for {
		born := h.look()
		if wasStill && !born || time.Now().After(deadline) {
			return
		}
		wasStill = true
		for _, v := range slices.Backward(h.deepestFirst()) {
			if !v.stopped && h.mayStop(v) {
				v.stopped, wasStill = h.signal(v, unix.SIGSTOP), false
			} else if v.stopped && v.stat.State == 'R' {
				wasStill = false // it may be in the middle of a fork
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// pursue strikes at each victim until a look finds none, and reports whether
// that was in time.
func (h *hunt) pursue(limit time.Duration, strike func(*victim)) bool {
	deadline := time.Now().Add(limit)
	for nap, quiet := time.Millisecond, false; ; nap = min(2*nap, longestNap) {
		victims := h.deepestFirst()
		for _, v := range victims {
			strike(v)
		}
		// The look that saw the last exit may have begun before its last fork.
		if quiet && len(victims) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		if len(victims) > 0 {
			time.Sleep(nap)
		}
		quiet = !h.look() && len(victims) == 0
	}
}

func (h *hunt) terminate(v *victim) {
	if !v.terminated {
		v.terminated, v.stopped = true, false
		h.signal(v, unix.SIGTERM, unix.SIGCONT)
	}
}

func (h *hunt) kill(v *victim) {
	if !v.killed {
		v.killed = h.signal(v, unix.SIGKILL)
	}
}

// deepestFirst lists the live victims that can be signalled.
func (h *hunt) deepestFirst() []*victim {
	var victims []*victim
	for _, v := range h.alive {
		if v.refusal == nil {
			victims = append(victims, v)
		}
	}
	slices.SortFunc(victims, func(a, b *victim) int {
		return cmp.Or(cmp.Compare(b.Depth, a.Depth), cmp.Compare(b.StartTicks, a.StartTicks), cmp.Compare(b.PID, a.PID))
	})
	return victims
}

// signal goes through the process's /proc directory, opened and checked against
// its start time. That is a pidfd for this very process, even where /proc
// belongs to an outer PID namespace and its numbers are not ours.
func (h *hunt) signal(v *victim, signals ...unix.Signal) (sent bool) {
	dir, err := h.FS.Open(v.Member())
	if err == nil {
		defer dir.Close()
	}
	for _, signal := range signals {
		if err == nil {
			err = unix.PidfdSendSignal(int(dir.Fd()), signal, nil, 0)
		}
	}
	switch {
	case errors.Is(err, unix.EINVAL):
		v.refusal = errors.New("could not be signalled: it is outside brood's PID namespace")
	case err != nil && !errors.Is(err, unix.ESRCH) && !procdir.IsGone(err):
		v.refusal = fmt.Errorf("could not be signalled: %w", err)
	}
	return err == nil
}

func (h *hunt) tolls() map[string]Toll {
	for _, v := range h.alive {
		if v.stopped && !v.killed {
			h.signal(v, unix.SIGCONT)
		}
		reason := "outlived SIGKILL"
		switch {
		case v.refusal != nil:
			reason = v.refusal.Error()
		case v.stat.State == 'D':
			reason += ": it waits in the kernel, or is frozen"
		}
		toll := h.toll[v.Tree]
		toll.Survivors = append(toll.Survivors, Survivor{v.ID, v.stat.Name, reason})
		h.toll[v.Tree] = toll
	}
	for _, toll := range h.toll {
		slices.SortFunc(toll.Survivors, func(a, b Survivor) int { return cmp.Compare(a.PID, b.PID) })
	}
	return h.toll
}
