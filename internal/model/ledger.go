package model

import (
	"math/bits"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
)

// Sums is the memory of a group of processes, in bytes.
type Sums struct {
	RSS uint64
	// Private counts a page that is shared since a fork once, and Upper for every sharer.
	Private, Upper uint64
	// Shared is what the members caused to exist in tmpfs and the like. Memory is that and Private.
	Shared, Memory uint64
}

// Peak is the highest that each of a group's sums has been.
type Peak struct {
	Sums
	// At is the moment of the private peak, and MemoryAt that of the peak of Memory.
	At, MemoryAt event.Time
	// Known is false if no member was measured, or if a sum overflowed.
	Known bool
}

func (p *Peak) cover(member event.Usage) {
	p.RSS, p.Private = max(p.RSS, member.RSS), max(p.Private, member.Private)
	p.Upper, p.Memory = max(p.Upper, member.Private), max(p.Memory, member.Private)
}

// ledger sums the memory of a job, a browser or a mark's subtree.
type ledger struct {
	now        Sums
	peak       Peak
	overflowed bool
	// history is kept for jobs only.
	history *history
}

// enter counts a process's space, unless a sharer has brought it in already.
func (l *ledger) enter(p *process) {
	s := p.run.space
	if s == nil || s.ended {
		return
	}
	if sh := s.shareIn(l); sh != nil {
		sh.processes++
		return
	}
	sh := s.newShare()
	*sh = share{ledger: l, space: s, holder: p, role: p.role, processes: 1}
	inherited := uint64(0)
	if donor := s.donorIn(l); donor != nil {
		inherited = min(s.inherited, donor.usage.Private)
		donor.addHeir(sh)
	}
	sh.set(s.now, inherited)
	l.peak.Known = true
}

func (l *ledger) leave(p *process) {
	sh := p.run.space.shareIn(l)
	if sh == nil {
		return
	}
	if sh.processes--; sh.processes == 0 {
		sh.release()
	}
}

// replace changes one term of a sum.
func (l *ledger) replace(sum *uint64, old, next uint64) {
	var carry uint64
	*sum, carry = bits.Add64(*sum-old, next, 0)
	l.overflowed = l.overflowed || carry != 0
}

// settle takes the sums as a state that the group really was in. The steps of
// one event pass through others, which must not count as peaks.
func (l *ledger) settle(at event.Time) {
	l.peak.RSS = max(l.peak.RSS, l.now.RSS)
	l.peak.Memory = max(l.peak.Memory, l.now.Private)
	l.peak.Upper = max(l.peak.Upper, l.now.Upper)
	if l.now.Private > l.peak.Private {
		l.peak.Private, l.peak.At = l.now.Private, at
		if l.history != nil {
			l.history.newPeak()
		}
	}
	if l.history != nil {
		l.history.timeline.add(at, l.history.processes, l.now, &l.history.byRole)
	}
}

func (l *ledger) highest() Peak {
	peak := l.peak
	peak.Known = peak.Known && !l.overflowed
	return peak
}

// Holder is one process's part of a job's private peak.
type Holder struct {
	Process event.ID
	Private uint64
}

// history is what a job remembers beyond its peak.
//
// Peaks are far too frequent to copy every member's figure at each. Instead
// they are numbered, and a share saves its figure when it first changes after one.
type history struct {
	timeline  timeline
	byRole    [browser.Roles]uint64
	processes int
	peaks     uint64
	// departed were there at the peak, and have left since.
	departed []departure
}

type departure struct {
	holder  *process
	private uint64
}

func (h *history) newPeak() {
	h.peaks++
	clear(h.departed)
	h.departed = h.departed[:0]
}
