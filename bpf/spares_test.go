package bpf

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

// The table is so small that the spares fill it. It then refuses an insert, just as a table without memory does.
func TestSparesAreTakenAndReplaced(t *testing.T) {
	testkit.NeedRoot(t)
	const capacity = 16
	s, err := Open(Options{MaxLive: capacity})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	if s.objects.maps[broodMapSpaces].Flags()&unix.BPF_F_NO_PREALLOC == 0 {
		t.Skip("this kernel's tables are preallocated")
	}

	// The three runs together have more processes than the table has spares.
	const script = "for i in 1 2 3 4 5 6 7 8 9; do sleep 0.1 & done; wait"
	for range 3 {
		for _, e := range run(t, s, testkit.Command(t, "sh", "-c", script)) {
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
