package run

import (
	"strings"
	"testing"
)

func TestLevels(t *testing.T) {
	room := new(uint64(1000 << 20))
	for _, c := range []struct {
		given   string
		room    *uint64
		want    uint64
		refusal string
	}{
		{given: "400M", room: room, want: 400 << 20},
		{given: "2G", want: 2 << 30},
		{given: "90%", room: room, want: 900 << 20},
		{given: " 12.5 % ", room: room, want: 125 << 20},
		{given: "OFF"},
		{given: "2G", room: room, refusal: "room for only 1000 MiB; give a lower level, as in: --stop-at 90%"},
		{given: "90%", refusal: "give a size, as in: --stop-at 2G"},
		{given: "101%", refusal: "at most 100"},
		{given: "0%", refusal: "above 0"},
		{given: "NaN%", refusal: "above 0"},
		{given: "0M", refusal: "level of 0"},
		{given: "90", refusal: "has no unit"},
		{given: "", refusal: "does not start with a number"},
	} {
		var (
			level Level
			got   uint64
		)
		err := level.Set(c.given)
		if err == nil {
			got, err = level.within(c.room, "--stop-at")
		}
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q is %d and %v, want %d and %q", c.given, got, err, c.want, c.refusal)
		}
	}
}

func TestTheDefaultWarningGivesWayWithoutARoom(t *testing.T) {
	if l, err := (Guards{WarnAt: DefaultWarning}).thresholds(nil); err != nil || l.warn != never {
		t.Errorf("levels %+v and %v", l, err)
	}
}
