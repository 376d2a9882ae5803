package bpf

import "testing"

func TestBacklogsFallInProportion(t *testing.T) {
	for unread, want := range map[uint64]backlogs{0: {}, 400: {300, 0, 100}, 8000: {3000, 0, 1000}} {
		got := backlogs{3000, 0, 1000}
		if got.scaleTo(unread); got != want {
			t.Errorf("with %d bytes unread they are %v, want %v", unread, got[:3], want[:3])
		}
	}
}

func TestALongJobKeepsItsShareToItself(t *testing.T) {
	s := &Source{shares: shares{begun: true}}
	long := s.shares.take()
	for range 3 * maxShares {
		short := s.shares.take()
		if short == long || short == 0 {
			t.Fatalf("a later job got share %d, and the long one has %d", short, long)
		}
		s.EndJob(short)
	}
}
