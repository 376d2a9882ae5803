package bpf

import (
	"errors"
	"testing"

	"github.com/cilium/ebpf"
)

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
		s.EndJob(Share{number: short})
	}
}

func TestALaunchEndsWithItsOwnJob(t *testing.T) {
	s := open(t)
	s.shares.zeroTaken = true
	const idleThread = 1 << 30 // This is above every real ID.
	older, err := s.BeginJob(nil, idleThread)
	check(t, err)
	newer, err := s.BeginJob(nil, idleThread)
	check(t, err)

	var number uint32
	s.EndJob(older)
	if err := s.launches().Lookup(newer.launcher, &number); err != nil || number != newer.number {
		t.Errorf("after the older job the thread launches into share %d (%v), want %d", number, err, newer.number)
	}
	s.EndJob(newer)
	if err := s.launches().Lookup(newer.launcher, &number); !errors.Is(err, ebpf.ErrKeyNotExist) {
		t.Errorf("after both jobs the thread still launches into share %d (%v)", number, err)
	}
}
