package model

import (
	"cmp"
	"math/bits"

	"github.com/brood/brood/internal/track/event"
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

// include raises each figure to the other's.
func (p *Peak) include(other *Sums, privateAt, memoryAt event.Time) {
	p.RSS, p.Upper, p.Shared = max(p.RSS, other.RSS), max(p.Upper, other.Upper), max(p.Shared, other.Shared)
	if other.Private > p.Private {
		p.Private, p.At = other.Private, privateAt
	}
	if other.Memory > p.Memory {
		p.Memory, p.MemoryAt = other.Memory, memoryAt
	}
}

// cover raises the figures to a member's own. A peak that has no moment yet gets at.
func (p *Peak) cover(member event.Usage, at event.Time) {
	p.At, p.MemoryAt = cmp.Or(p.At, at), cmp.Or(p.MemoryAt, at)
	p.RSS, p.Private = max(p.RSS, member.RSS), max(p.Private, member.Private)
	p.Upper, p.Memory = max(p.Upper, member.Private), max(p.Memory, member.Private)
}

// ledger sums the memory of a job, a browser or a mark's subtree.
type ledger struct {
	now        Sums
	peak       Peak
	overflowed bool
	// made is the shared memory that the members have made and not freed, and
	// within the job that bounds it for a browser or a mark.
	made   uint64
	within *Job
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
	sh := s.newShare(l)
	sh.holder, sh.role, sh.processes = p, p.role, 1
	if l.history != nil {
		sh.label = l.history.labels.enter(p.program.Label())
	}
	inherited := uint64(0)
	if donor := s.donorIn(l); donor != nil {
		inherited = min(s.inherited, donor.usage.Private)
		donor.bequeath(sh)
	}
	sh.set(s.now, inherited, 0)
	sh.setMapped(s.mapped)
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
	l.stayWithinJob()
	l.now.Memory = l.now.Private
	l.replace(&l.now.Memory, 0, l.now.Shared)
	private, memory := l.peak.Private, l.peak.Memory
	l.peak.include(&l.now, at, at)
	h := l.history
	if h == nil {
		return
	}
	sample := h.timeline.add(at, &l.now, h)
	if l.now.Private > private {
		h.peaks[privatePeak].begin()
		h.timeline.privatePeak = *sample
	}
	if l.now.Memory > memory {
		h.peaks[memoryPeak].begin()
		h.sharedAtMemoryPeak = l.now.Shared
	}
}

func (l *ledger) highest() Peak {
	peak := l.peak
	peak.Known = peak.Known && !l.overflowed
	return peak
}
