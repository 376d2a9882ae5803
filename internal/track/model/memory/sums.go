package memory

import (
	"cmp"

	"github.com/brood/brood/internal/track/event"
)

// Sums is the memory of a group of processes.
type Sums struct {
	RSS uint64
	// Private counts a page that is shared since a fork once. Upper counts it for each space that holds it.
	Private, Upper uint64
	// Shared is what the members have created in tmpfs. Memory is Private plus Shared.
	Shared, Memory uint64
}

// Peak is the highest value of each sum. The sums may have peaked at different times.
type Peak struct {
	Sums
	// At is when Private peaked, and MemoryAt is when Memory did.
	At, MemoryAt event.Time
	// Known is false if no member was measured, or if a sum overflowed.
	Known bool
}

// Include raises each sum to at least that of other, whose Private and Memory are from the given times.
func (p *Peak) Include(other *Sums, privateAt, memoryAt event.Time) {
	p.RSS = max(p.RSS, other.RSS)
	p.Upper = max(p.Upper, other.Upper)
	p.Shared = max(p.Shared, other.Shared)
	if other.Private > p.Private {
		p.Private, p.At = other.Private, privateAt
	}
	if other.Memory > p.Memory {
		p.Memory, p.MemoryAt = other.Memory, memoryAt
	}
}

// IncludeMember raises the sums to at least the peak of one member. The time of
// that peak is unknown, so at is used only if p has no time yet.
func (p *Peak) IncludeMember(member event.Usage, at event.Time) {
	p.At = cmp.Or(p.At, at)
	p.MemoryAt = cmp.Or(p.MemoryAt, at)
	p.RSS = max(p.RSS, member.RSS)
	p.Private = max(p.Private, member.Private)
	p.Upper = max(p.Upper, member.Private)
	p.Memory = max(p.Memory, member.Private)
}

// Max returns the higher RSS and the higher private memory of a and b.
func Max(a, b event.Usage) event.Usage {
	return event.Usage{RSS: max(a.RSS, b.RSS), Private: max(a.Private, b.Private)}
}
