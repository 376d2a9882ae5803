package daemon

import (
	"math"
	"os"
	"testing"

	"github.com/brood/brood/procfs"
)

func TestGrowthWhereRSSDoesNotShowIt(t *testing.T) {
	page := uint64(os.Getpagesize())
	// The sizes are in pages.
	at := func(faults, rss, peak, private uint64) *reading {
		return &reading{
			Stat:   procfs.Stat{Faults: faults},
			Status: procfs.Status{RSSBytes: new(rss * page), PeakRSSBytes: new(peak * page), PrivateBytes: new(private * page)},
		}
	}
	forked := at(80, 100, 100, 100)
	forked.sharesPages = true
	for _, c := range []struct {
		name        string
		before, now *reading
		huge, want  uint64
	}{
		{"copied pages", at(0, 100, 100, 100), forked, 0, 80},
		{"swapped pages", at(0, 100, 100, 100), at(90, 100, 100, 170), 0, 70},
		{"a peak before an exec", at(0, 100, 100, 100), at(90, 5, 5, 5), 0, 90},
		{"a zombie", at(10, 100, 100, 100), &reading{Stat: procfs.Stat{Faults: 90}}, 0, 80},
		{"a huge page", at(0, 1, 1<<20, 1), at(3, 1, 1<<20, 1), 1, 2 + page/8},
		{"a neighbour's huge pages", at(3, 1, 1<<20, 1), at(3, 1, 1<<20, 1), 1000, 0},
	} {
		got := faultBound{huge: c.huge}.growth(tree{{}: c.before}, tree{{}: c.now})
		if got == nil {
			t.Errorf("%s: no bound", c.name)
		} else if *got != c.want*page {
			t.Errorf("%s: %d pages, want %d", c.name, *got/page, c.want)
		}
	}
}

func TestGrowthWithoutABound(t *testing.T) {
	busy := &reading{Stat: procfs.Stat{Faults: 10}}
	if got := (faultBound{}).growth(tree{{}: busy, {PID: 2}: busy}, tree{{}: busy}); got != nil {
		t.Errorf("a child left the tree, and the bound is %d", *got)
	}
	if got := (faultBound{}).growth(nil, tree{{}: {Stat: procfs.Stat{ReapedFaults: math.MaxUint64 / 2}}}); got != nil {
		t.Errorf("the sum overflowed, and the bound is %d", *got)
	}
}
