package wait

import (
	"sync"

	"github.com/brood/brood/internal/linux/process"
)

// maxAbandoned is how many of brood's threads the members of one viewer can keep blocked.
const maxAbandoned = 8

// abandoned holds the readings that nobody waits for, until they return. No other reading touches the member that one
// of them is blocked on, so they do not pile up.
var abandoned = abandonedReadings{readings: map[*reading]bool{}}

type abandonedReadings struct {
	mu       sync.Mutex
	readings map[*reading]bool
}

// add notes a reading, unless it is done.
func (a *abandonedReadings) add(r *reading, done <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-done:
	default:
		a.readings[r] = true
	}
}

func (a *abandonedReadings) remove(r *reading) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.readings, r)
}

func (a *abandonedReadings) hasRoomFor(r *reading) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	count := 0
	for other := range a.readings {
		if other.Viewer == r.Viewer || other.Viewer != nil && r.Viewer != nil && *other.Viewer == *r.Viewer {
			count++
		}
	}
	return count < maxAbandoned
}

// isBlockedOn reports whether an abandoned reading is still at a member's files.
func (a *abandonedReadings) isBlockedOn(id process.ID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for r := range a.readings {
		if m := r.current.Load(); m != nil && m.ID == id {
			return true
		}
	}
	return false
}
