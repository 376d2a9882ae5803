package bpf

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

func TestTheHooksOnRefusalsAreAttachedOnlyOnRequest(t *testing.T) {
	testkit.NeedRoot(t)
	s, err := Open(Options{MaxLive: 1})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	counts := []int{len(s.refusals.links)}
	for _, step := range []func() error{s.WatchRefusals, s.WatchRefusals, s.IgnoreRefusals, s.WatchRefusals} {
		check(t, step())
		counts = append(counts, len(s.refusals.links))
	}
	all := len(s.refusals.hooks)
	if diff := cmp.Diff([]int{0, all, all, 0, all}, counts); diff != "" {
		t.Errorf("the attached hooks (-want +got):\n%s", diff)
	}
}

func TestDecodeThePlaceOfAFullDisk(t *testing.T) {
	for _, c := range []struct {
		base, name, mountPoint, path string
		whole                        uint32
	}{
		{whole: 1, mountPoint: "/"},
		{whole: 1, base: "shm\x00dev\x00", mountPoint: "/dev/shm"},
		{whole: 1, base: "src\x00", name: "../out/", path: "/src/../out"},
		{whole: 1, name: "/tmp/out", path: "/tmp/out"},
		{base: "deep\x00", name: "out"},
	} {
		place := broodPlace{Base: broodReversedPath{Whole: c.whole, Length: uint32(len(c.base))}}
		copy(place.Base.Names[:], c.base)
		copy(place.Name[:], c.name)
		record := broodRefusalRecord{Header: broodHeader{Kind: broodKindKIND_REFUSAL}}
		got := decodeAll(t, encode(record, string(encode(place, ""))))
		want := []any{event.Refusal{At: 100, MountPoint: c.mountPoint, Path: c.path}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the events (-want +got):\n%s", diff)
		}
	}
}
