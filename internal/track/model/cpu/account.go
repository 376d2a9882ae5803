package cpu

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Slice is what was used between two moments.
type Slice struct {
	From, To event.Time
	Usage
}

// Length returns the wall time of the slice.
func (s Slice) Length() time.Duration { return time.Duration(s.To - s.From) }

// Merge extends the slice by another. The zero Slice is empty.
func (s *Slice) Merge(other Slice) {
	if *s == (Slice{}) {
		*s = other
		return
	}
	*s = Slice{min(s.From, other.From), max(s.To, other.To), s.Plus(other.Usage)}
}

// Within returns the part of the slice between two moments, supposing that its usage is spread evenly. ok is false if
// there is no such part.
func (s Slice) Within(from, to event.Time) (part Slice, ok bool) {
	if from <= s.From && s.To <= to {
		return s, true
	}
	part = Slice{From: max(s.From, from), To: min(s.To, to)}
	if part.To <= part.From {
		return Slice{}, false
	}
	part.Usage = s.times(float64(part.Length()) / float64(s.Length()))
	return part, true
}

// withWork returns the wall time in which any thread ran or waited, supposing that they took turns.
func (s Slice) withWork() time.Duration { return min(s.Length(), s.Demand()) }

// rate returns how many CPUs a time amounts to in this slice.
func (s Slice) rate(d time.Duration) float64 { return float64(d) / float64(max(s.Length(), 1)) }

// Account adds up the time of a group of threads. The zero value is ready to use.
type Account struct {
	// closed covers the windows before the current one.
	closed   Time
	closedAt event.Time
	window   Slice
}

// Add adds to the current window. A slice that comes late does not stretch that back over an earlier one.
func (a *Account) Add(s Slice) {
	s.From, s.To = max(s.From, a.closedAt), max(s.To, a.closedAt)
	a.window.Merge(s)
}

// Include adds time that belongs to no window, such as a process's from before it joined the group.
func (a *Account) Include(t Time) { a.closed = a.closed.Plus(t) }

// Window returns what has been added since the last call of EndWindow.
func (a *Account) Window() Slice { return a.window }

// EndWindow starts a new window. The supply is that of the one that ends.
func (a *Account) EndWindow(supply *Supply) {
	*a = Account{closed: a.TimeUnder(supply), closedAt: max(a.closedAt, a.window.To)}
}

// Time returns the totals. The current window's waits have cost nothing yet.
func (a *Account) Time() Time { return a.closed.Plus(Time{Usage: a.window.Usage}) }

// TimeUnder returns the totals as they would be after EndWindow.
func (a *Account) TimeUnder(supply *Supply) Time {
	return a.closed.Plus(Time{a.window.Usage, supply.lost(a.window)})
}
