package bpf

import "testing"

func TestBacklogsFallInProportion(t *testing.T) {
	for unread, want := range map[uint64]backlogs{0: {}, 400: {300, 0, 100}, 8000: {3000, 0, 1000}} {
		got := backlogs{3000, 0, 1000}
		got.scaleTo(unread)
		if got != want {
			t.Errorf("with %d bytes unread they are %v, want %v", unread, got[:3], want[:3])
		}
	}
}

func TestALongJobKeepsItsShareToItself(t *testing.T) {
	s := &Source{shares: shareAllocator{zeroTaken: true}}
	long := s.shares.allocate()
	for range 3 * maxShares {
		short := s.shares.allocate()
		if short == long || short == 0 {
			t.Fatalf("a later job got share %d, and the long one has %d", short, long)
		}
		s.EndJob(short)
	}
}
