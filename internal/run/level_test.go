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
		wantErr string
	}{
		{given: "400M", room: room, want: 400 << 20},
		{given: "2G", want: 2 << 30},
		{given: "90%", room: room, want: 900 << 20},
		{given: " 12.5 % ", room: room, want: 125 << 20},
		{given: "OFF"},
		{given: "2G", room: room, wantErr: "room for only 1000 MiB; give a lower level, as in: --stop-at 90%"},
		{given: "90%", wantErr: "give a size, as in: --stop-at 2G"},
		{given: "101%", wantErr: "at most 100"},
		{given: "0%", wantErr: "above 0"},
		{given: "NaN%", wantErr: "above 0"},
		{given: "0M", wantErr: "level of 0"},
		{given: "90", wantErr: "has no unit"},
		{given: "", wantErr: "does not start with a number"},
	} {
		var level Level
		var got uint64
		err := level.Set(c.given)
		if err == nil {
			got, err = level.resolve(c.room, "--stop-at")
		}
		if got != c.want || (err == nil) != (c.wantErr == "") ||
			err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%q is %d and %v, want %d and %q", c.given, got, err, c.want, c.wantErr)
		}
	}
}

func TestTheDefaultWarningIsOffIfTheRoomIsUnknown(t *testing.T) {
	if l, err := (Guards{WarnAt: DefaultWarnLevel}).thresholds(nil); err != nil || l.warn != never {
		t.Errorf("levels %+v and %v", l, err)
	}
}
