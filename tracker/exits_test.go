package tracker

import (
	"errors"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

func TestAFullQueueSaysWhatItDropped(t *testing.T) {
	q := newExitQueue()
	for pid := 1; pid <= maxWaitingExits+3; pid++ {
		q.push(model.Process{ID: event.ID{PID: pid}, Program: &program.Program{}}, []model.Membership{{}})
	}
	_, _, err := q.pop()
	if dropped, ok := errors.AsType[*DroppedError](err); !ok || dropped.Exits != 3 {
		t.Fatalf("first: %v, want 3 dropped", err)
	}
	if p, ok, err := q.pop(); !ok || err != nil || p.ID.PID != 4 {
		t.Errorf("then: PID %d, %v; want the oldest that was kept", p.ID.PID, err)
	}
}
