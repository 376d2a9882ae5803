package tracker

import (
	"fmt"
	"sync"

	"github.com/brood/brood/internal/track/model"
)

const maxWaitingExits = 1 << 16

// DroppedError reports exits that were dropped because [Tracker.Next] was not called in time. Snapshots still count
// them.
type DroppedError struct{ Exits int }

func (e *DroppedError) Error() string {
	return fmt.Sprintf("%d exits were dropped, as they were not fetched in time", e.Exits)
}

// exit has the arguments of the engine's OnExit.
type exit struct {
	model.Process
	jobs []model.Membership
}

// exitQueue holds exits until they are fetched. It drops the oldest when it is full, so that a slow reader cannot
// stall the tracking.
type exitQueue struct {
	ready chan struct{}

	mu      sync.Mutex
	waiting []exit
	dropped int
}

func newExitQueue() *exitQueue { return &exitQueue{ready: make(chan struct{}, 1)} }

func (q *exitQueue) push(p model.Process, jobs []model.Membership) {
	if len(jobs) == 0 {
		return // The process ended before Follow had opened the job.
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == maxWaitingExits {
		q.waiting = q.waiting[1:]
		q.dropped++
	}
	q.waiting = append(q.waiting, exit{p, jobs})
	q.signal()
}

// pop returns a DroppedError if exits were dropped, and otherwise the next exit. ok is false if there is neither.
func (q *exitQueue) pop() (e exit, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.dropped > 0:
		err = &DroppedError{Exits: q.dropped}
		q.dropped = 0
	case len(q.waiting) > 0:
		e = q.waiting[0]
		q.waiting = q.waiting[1:]
	default:
		return exit{}, false, nil
	}
	if len(q.waiting) > 0 {
		q.signal() // Another reader may be waiting.
	}
	return e, true, err
}

func (q *exitQueue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}
