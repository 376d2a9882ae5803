package memory

import (
	"time"

	"github.com/brood/brood/internal/track/event"
)

// maxUnread is the longest that a busy worker usually goes without a reading of its waits. An idle one has none.
const maxUnread = event.Time(500 * time.Millisecond)

// workerClock stands still while the worker waits for a CPU, so that a busy machine does not stretch its pauses.
type workerClock struct {
	// waited is the sum of the waits up to readAt.
	waited, readAt event.Time
	// waitShare is how much of the last reading's time it waited. That is taken to go on until the next.
	waitShare float64
}

// WorkerWaited records for how long the worker has waited for a CPU between two readings.
func (l *Ledger) WorkerWaited(from, to event.Time, wait time.Duration) {
	if to <= from {
		return
	}
	waited := min(event.Time(wait), to-from) // Several threads can wait at once.
	c := &l.Periods.worker.clock
	*c = workerClock{waited: c.waited + waited, readAt: to, waitShare: float64(waited) / float64(to-from)}
}

func (c *workerClock) read(at event.Time) event.Time {
	unread := min(at-c.readAt, maxUnread)
	return at - c.waited - event.Time(c.waitShare*float64(unread))
}
