package memory

import (
	"slices"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// entry is what one address space adds to one ledger. Its methods implement the
// stack model that the package comment describes.
type entry struct {
	ledger *Ledger
	space  *Space
	// holder is the process that the memory is attributed to, and processes counts all that use the space.
	holder    event.ID
	processes int32
	role      browser.Role

	usage event.Usage
	// inherited is the bottom of the stack, which the parent counts. It is at most usage.Private.
	inherited uint64
	// copies is the part of inherited that has been copied since, and so counts here after all.
	copies uint64
	// These are the space's mapped shared memory, its step and its lazily freed pages, as last added to the ledger.
	mapped, step, lazy uint64

	// parent starts as the entry that this one was forked from. It changes when that frees the inherited pages.
	parent   *entry
	children []*entry
	// family is nil until the entry has had a relative.
	family *family
	// These are its positions in parent.children and in family.entries.
	childIndex, familyIndex int32

	// period is used only if the ledger has Periods.
	period entryPeriod
	// label and saved are used only if the ledger has a History.
	label *labelSum
	saved [peakKinds]savedAmount
}

// counted returns what the entry adds to the ledger's Private.
func (e *entry) counted() uint64 { return e.usage.Private - e.inherited + e.copies }

// set changes the entry's amounts, and every sum that includes them.
func (e *entry) set(usage event.Usage, inherited, copies uint64) {
	copies = min(copies, inherited)
	before, after := e.counted(), usage.Private-inherited+copies
	l := e.ledger
	l.replaceTerm(&l.now.RSS, e.usage.RSS, usage.RSS)
	l.replaceTerm(&l.now.Upper, e.usage.Private, usage.Private)
	l.replaceTerm(&l.now.Private, before, after)
	if h := l.History; h != nil {
		h.saveAtPeaks(e, before)
		h.updateBreakdown(e, before, after)
	}
	if p := l.Periods; p != nil {
		p.willChange(e)
		p.lowerFloor(&e.period.floor, after)
	}
	l.margins.copies += copies - e.copies
	if f := e.family; f != nil {
		f.inherited += inherited - e.inherited
		f.copies += copies - e.copies
		f.updateMargins()
	}
	e.usage, e.inherited, e.copies = usage, inherited, copies
	e.updateMargins()
}

func (e *entry) updateMargins() {
	// Inherited lazy pages are in the margin of the relative that counts them. Its own are always in this one, since
	// the division among relatives is only a guess.
	step, lazy := e.space.step, max(e.space.ownLazy, min(e.space.lazy, e.counted()))
	if e.usage == (event.Usage{}) {
		step, lazy = 0, 0
	}
	if p := e.ledger.Periods; p != nil && lazy > e.lazy {
		p.willChange(e)
		e.period.lazy += lazy - e.lazy
	}
	m := &e.ledger.margins
	m.steps += step - e.step
	m.lazy += lazy - e.lazy
	e.step, e.lazy = step, lazy
}

func (e *entry) setCopies(copies uint64) {
	if copies != e.copies {
		e.set(e.usage, e.inherited, copies)
	}
}

func (e *entry) setMapped(bytes uint64) {
	e.ledger.replaceTerm(&e.ledger.now.Shared, e.mapped, bytes)
	e.ledger.margins.mapped += bytes - e.mapped
	e.mapped = bytes
}

func (e *entry) setRole(role browser.Role) {
	h := e.ledger.History
	if h == nil {
		return // Only a History uses the role.
	}
	h.updateBreakdown(e, e.counted(), 0)
	e.role = role
	h.updateBreakdown(e, 0, e.counted())
}

func (e *entry) resize(usage event.Usage) {
	if usage.Private < e.usage.Private {
		e.transferPagesAbove(usage.Private)
	}
	e.set(usage, min(e.inherited, usage.Private), e.copies)
}

// remove takes the entry out of its ledger, its family and its space.
func (e *entry) remove() {
	e.resize(event.Usage{})
	for len(e.children) > 0 {
		e.children[0].unlinkFromParent()
	}
	e.unlinkFromParent()
	e.setMapped(0)
	if e.family != nil {
		e.family.remove(e)
	}
	if h := e.ledger.History; h != nil {
		h.recordRemoval(e)
	}
	if p := e.ledger.Periods; p != nil {
		p.remove(e)
	}
	e.space.removeEntry(e)
}

// transferPagesAbove prepares for the stack to shrink to level. Children may still
// hold the pages above it. The child that inherited the most counts them from now
// on, and becomes the parent of the other children that hold some.
func (e *entry) transferPagesAbove(level uint64) {
	var largest *entry
	for _, child := range e.children {
		if child.inherited > level && (largest == nil || child.inherited >= largest.inherited) {
			largest = child
		}
	}
	if largest == nil {
		return
	}
	// Unlinking moves the last child into the gap, so this must go backward.
	for _, child := range slices.Backward(e.children) {
		if child != largest && child.inherited > level {
			child.unlinkFromParent()
			largest.linkChild(child)
		}
	}
	// The pages that e itself inherited are still counted by its own parent.
	if e.inherited > level {
		largest.unlinkFromParent()
		e.parent.linkChild(largest)
		level = e.inherited
	}
	before := largest.counted()
	largest.set(largest.usage, min(largest.inherited, level), largest.copies)
	if p := e.ledger.Periods; p != nil {
		p.transfer(e, largest, subtract(largest.counted(), before))
	}
}

// addForkChild links a new child that shares these pages.
func (e *entry) addForkChild(child *entry) {
	if e.family == nil {
		f := &family{ledger: e.ledger, partial: e.space.inherited > 0}
		f.add(e)
	}
	e.family.add(child)
	e.linkChild(child)
}

func (e *entry) linkChild(child *entry) {
	child.parent, child.childIndex = e, int32(len(e.children))
	e.children = append(e.children, child)
}

func (e *entry) unlinkFromParent() {
	if e.parent == nil {
		return
	}
	siblings := e.parent.children
	last := len(siblings) - 1
	siblings[last].childIndex = e.childIndex
	siblings[e.childIndex] = siblings[last]
	siblings[last] = nil
	e.parent.children = siblings[:last]
	e.parent = nil
}
