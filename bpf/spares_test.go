package bpf

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

// A table that is full of spares refuses an insert, as one without memory does.
func TestSparesGiveWayAndAreReplaced(t *testing.T) {
	testkit.NeedRoot(t)
	const capacity = 16
	s, err := Open(Options{MaxLive: capacity})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	if s.objects.maps[broodMapSpaces].Flags()&unix.BPF_F_NO_PREALLOC == 0 {
		t.Skip("this kernel's tables are preallocated")
	}

	// In all there are more processes than spares.
	for range 3 {
		for _, e := range run(t, s, testkit.Command(t, "sh", "-c", "for i in 1 2 3 4 5 6 7 8 9; do sleep 0.1 & done; wait")) {
			if loss, ok := e.(event.Loss); ok {
				t.Errorf("events were lost: %+v", loss)
			}
		}
		var made, taken [len(growingTables)]uint64
		check(t, s.objects.SparesMade.Get(&made))
		check(t, s.objects.SparesTaken.Get(&taken))
		for i, name := range growingTables {
			if taken[i] == 0 || made[i]-taken[i] != capacity {
				t.Errorf("%s: %d spares were made and %d taken, want %d left", name, made[i], taken[i], capacity)
			}
		}
	}
}
