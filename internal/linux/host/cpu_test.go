package host

import (
	"maps"
	"testing"
	"time"
)

func TestCPUTimesAreReadByNumber(t *testing.T) {
	got, err := parseCPUTimes("cpu  9 9 9 9 9 9 9 9 9 9\ncpu0 1 2 3 400 50 6 7 8 0 0\ncpu3 1 2 3 100 0 6 7 0\nintr 1 2\n")
	want := map[int]CPUTime{0: {Idle: 4500 * time.Millisecond, Steal: 80 * time.Millisecond}, 3: {Idle: time.Second}}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v and the error %v, want %v", got, err, want)
	}
	for _, bad := range []string{"", "cpu  1 2 3 4 5 6 7 8\n", "cpu0 1 2 3\n", "cpu0 1 2 3 x 5 6 7 8\n"} {
		if times, err := parseCPUTimes(bad); err == nil {
			t.Errorf("%q gives %v", bad, times)
		}
	}
}
