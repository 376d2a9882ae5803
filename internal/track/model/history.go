package model

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Holder is one process's private memory at a peak of its job.
type Holder struct {
	Process event.ID
	Private uint64
}

const maxHolders = 200

// history is what a job remembers beyond the heights of its peaks.
type history struct {
	timeline           timeline
	byRole             [browser.Roles]uint64
	labels             labels
	processes          int
	peaks              [peakKinds]moment
	sharedAtMemoryPeak uint64
}

type peakKind int

const (
	privatePeak peakKind = iota
	memoryPeak
	peakKinds
)

// moment is the time of a peak.
//
// Peaks are far too frequent to copy every member's figure at each. Instead
// they are numbered, and a share saves its figure when it first changes after one.
type moment struct {
	number uint64
	// departed were there at the peak, and have left since.
	departed []departure
}

type departure struct {
	holder  *process
	private uint64
}

func (m *moment) begin() {
	m.number++
	clear(m.departed)
	m.departed = m.departed[:0]
}

func (j *Job) holders(kind peakKind, live []*process, listed listing) []Holder {
	held := map[*process]uint64{}
	for _, d := range j.ledger.history.peaks[kind].departed {
		held[d.holder] += d.private
	}
	counted := map[*share]bool{}
	for _, p := range live {
		if sh := p.run.space.shareIn(&j.ledger); sh != nil && !counted[sh] {
			counted[sh] = true
			held[sh.holder] += sh.countedAt(kind)
		}
	}
	var holders []Holder
	for p, private := range held {
		if private > 0 && listed.has(p) {
			holders = append(holders, Holder{p.id, private})
		}
	}
	slices.SortFunc(holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(b.Private, a.Private), cmp.Compare(a.Process.Start, b.Process.Start))
	})
	return slices.Clip(holders[:min(len(holders), maxHolders)])
}
