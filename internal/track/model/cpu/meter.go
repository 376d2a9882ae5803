package cpu

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Meter follows the totals of one process. Each method that takes new totals returns what they add.
//
// Totals can fall for a moment, as when a thread has left its process and its last figures are still to come. So only
// a rise above the highest so far counts.
type Meter struct {
	// Since is when the next slice begins. The caller sets it to the process's start, and to each later moment at
	// which the process is known to have used nothing more.
	Since event.Time

	// counted is the sum of all slices, and children the same for the descendants that were not seen.
	counted  Usage
	children time.Duration
	// ended is the sum of the threads that have ended.
	ended    event.CPUTime
	sleepers sleepers
}

// sleepers follows the threads that sleep while the kernel takes them for waiting.
type sleepers struct {
	at    event.Time
	count int
	slept time.Duration
	// added is what the kernel has added to the waits for those that have woken.
	added time.Duration
}

func (s *sleepers) update(at event.Time, count int, slept time.Duration) {
	elapsed := time.Duration(at - s.at)
	// If none has woken, the two differ only by the lag of the scheduler's clock.
	if missing := s.slept + time.Duration(s.count)*elapsed - slept; count < s.count || missing > elapsed {
		s.added += max(missing, 0)
	}
	s.at, s.count, s.slept = at, count, slept
}

// Read takes a reading. It returns the process's own slice, and the run time of its unseen descendants in that slice.
func (m *Meter) Read(e event.CPU) (own Slice, children time.Duration) {
	m.sleepers.update(e.At, e.FalseWaiters, e.FalseWait)
	own = m.raise(e.At, Usage{max(m.ended.Run, e.Released) + e.Run, m.ended.Wait + e.Wait, e.Unseen})
	m.Since = own.To
	children = max(e.UnseenChildren-m.children, 0)
	m.children += children
	return own, children
}

// EndThread takes the totals of a thread. They count from the next reading or [Meter.Exit] on.
func (m *Meter) EndThread(totals event.CPUTime) {
	m.ended.Run += totals.Run
	m.ended.Wait += totals.Wait
}

// Exit takes the least that the process has used by its exit. It can be called again after more threads have ended,
// and all its slices cover the same time.
func (m *Meter) Exit(at event.Time, least event.CPUTime) Slice {
	m.sleepers.update(at, 0, 0)
	return m.raise(at, Usage{Run: max(m.ended.Run, least.Run), Wait: max(m.ended.Wait, least.Wait)})
}

func (m *Meter) raise(at event.Time, totals Usage) Slice {
	totals.Wait -= m.sleepers.added
	rise := totals.Minus(m.counted)
	rise.Run, rise.Wait = max(rise.Run, 0), max(rise.Wait, 0)
	rise.Unseen = min(max(rise.Unseen, 0), rise.Run)
	m.counted = m.counted.Plus(rise)
	return Slice{From: m.Since, To: max(at, m.Since), Usage: rise}
}
