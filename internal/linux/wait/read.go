package wait

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// Options adjusts [Read]. The zero value gives all that brood can read, at once.
type Options struct {
	// Since tells busy processes by their CPU time. Without it, the states of their threads decide.
	Since *Baseline
	// Viewer limits the result to what /proc would show that user.
	Viewer *Viewer
	// Outputs holds the link targets of the pipes for [Activity.HoldsOutput].
	Outputs []string

	// denyCalls acts as Yama does, for the tests on a kernel without it.
	denyCalls bool
	// afterListing lets a test change descriptors in the middle of a reading.
	afterListing func()
}

const (
	// maxDuration applies even if the context has a later deadline.
	maxDuration = 5 * time.Second
	// A member is given up once one read of its files has lasted for blockedChecks checks.
	checkEvery    = 100 * time.Millisecond
	blockedChecks = 3
)

// Read returns the activity of each member that is still alive. It returns as soon as ctx ends, and those that it has
// not read by then are unknown. members should be ordered by age.
func Read(ctx context.Context, members []process.ID, opts Options) map[process.ID]Activity {
	if len(members) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	found := results{byID: make(map[process.ID]Activity, len(members))}
	found.giveUp(members, reasonLate)
	for !attempt(ctx, members, opts, &found) {
	}
	found.mu.Lock()
	defer found.mu.Unlock()
	return maps.Clone(found.byID)
}

// attempt reads the members in another goroutine. It returns false if that has blocked on a member, which the next
// attempt will skip.
func attempt(ctx context.Context, members []process.ID, opts Options, found *results) (isOver bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &reading{Options: opts, ctx: ctx, results: found}
	if !abandoned.hasRoomFor(r) {
		found.giveUp(members, reasonBlocked)
		return true
	}
	done := make(chan struct{})
	go func() {
		defer abandoned.remove(r)
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil { // A job must outlive a fault in its explanation.
				found.giveUp(members, fmt.Sprint("brood failed to read it: ", cause))
			}
		}()
		r.run(members)
	}()
	checks := time.NewTicker(checkEvery)
	defer checks.Stop()
	var lastSteps uint64
	for stalled := 0; stalled < blockedChecks; {
		select {
		case <-done:
			return true
		case <-ctx.Done():
			abandoned.add(r, done)
			return true
		case <-checks.C:
			stalled++
			if steps := r.steps.Load(); steps != lastSteps || r.current.Load() == nil {
				stalled = 0
				lastSteps = steps
			}
		}
	}
	abandoned.add(r, done)
	return false
}

// results is shared with goroutines that may outlive the call of Read.
type results struct {
	mu   sync.Mutex
	byID map[process.ID]Activity
}

func (r *results) set(id process.ID, a Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id] = a
}

func (r *results) giveUp(members []process.ID, reason string) {
	for _, id := range members {
		r.set(id, Activity{Unknown: reason})
	}
}

func (r *results) remove(id process.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, id)
}
