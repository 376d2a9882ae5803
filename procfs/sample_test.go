package procfs

import (
	"fmt"
	"math"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestSum(t *testing.T) {
	ofSize := func(n int) []Usage {
		set := make([]Usage, n)
		for i := range set {
			set[i] = Usage{i + 1, 2}
		}
		return set
	}
	tests := map[string]struct {
		set  []Usage
		want uint64
		err  error
	}{
		"one":       {set: ofSize(1), want: 2},
		"full":      {set: ofSize(256), want: 512},
		"largest":   {set: []Usage{{1, math.MaxUint64 - 1}, {2, 1}, {3, 0}}, want: math.MaxUint64},
		"overflow":  {set: []Usage{{1, math.MaxUint64}, {2, 1}}, err: &OverflowError{2}},
		"empty":     {err: ErrEmptySet},
		"oversized": {set: ofSize(257), err: &SetTooLargeError{257}},
		"zero":      {set: []Usage{{1, 1}, {0, 1}}, err: &InvalidPIDError{0}},
		"negative":  {set: []Usage{{-1, 1}}, err: &InvalidPIDError{-1}},
		"duplicate": {set: []Usage{{4, 1}, {5, 1}, {4, 1}}, err: &DuplicatePIDError{4}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := Sum(test.set)
			expectError(t, err, test.err)
			expect(t, got, test.want)
		})
	}
}

func TestSampleKeepsOrderAndSums(t *testing.T) {
	got, err := sampleFS.Sample([]Member{{PID: 140}, {110, new(uint64(5100))}}, Options{PSS: true})
	must(t, err)
	expect(t, got, Snapshot{
		Members: []Sample{{
			PID: 140, PPID: 100, StartTicks: new(uint64(5400)), Name: "leaderless",
			Memory: Memory{kib(4096), kib(1024), kib(2048)}, Footprint: Footprint{kib(1024), kib(0), kib(1024)},
		}, {
			PID: 110, PPID: 100, StartTicks: new(uint64(5100)), Name: "chromium",
			Memory: Memory{kib(204800), kib(52224), kib(102400)}, Footprint: Footprint{kib(52224), kib(0), kib(52224)},
		}},
		Total:    Memory{kib(208896), kib(53248), kib(104448)},
		Complete: true,
	})
}

func TestOneBadMemberFailsTheSample(t *testing.T) {
	testkit.NoLeakedDescriptors(t)
	for member, want := range map[Member]error{
		{PID: 999}:            ErrGone,
		{PID: 130}:            &NotResidentError{130},
		{PID: 100}:            &DuplicatePIDError{100},
		{110, new(uint64(0))}: &IdentityError{PID: 110, WantTicks: 0, GotTicks: 5100},
	} {
		got, err := sampleFS.Sample([]Member{{PID: 100}, member}, Options{})
		expectError(t, err, want)
		expect(t, got, Snapshot{})
	}
}

func TestMemoryLines(t *testing.T) {
	bad := func(field, reason string) error { return &MalformedError{7, "status", field, reason} }
	notKB := bad("VmRSS", "is not a number followed by kB")
	tests := []struct {
		status string
		want   Memory
		err    error
	}{
		{status: "VmRSS: 8 kB", want: Memory{RSSBytes: kib(8)}},
		{status: "VmRSS:\t8 kB\nRssAnon:\t2 kB\nVmSwap:\t3 kB\n", want: Memory{RSSBytes: kib(8), PrivateBytes: kib(5)}},
		{status: "VmRSS:\t8 kB\nRssAnon:\t0 kB\nVmSwap:\t0 kB\n", want: Memory{RSSBytes: kib(8), PrivateBytes: kib(0)}},
		{status: "VmRSS:\t8 kB\nRssAnon:\t2 kB\n", want: Memory{RSSBytes: kib(8)}},
		{status: "VmRSS:\t8 kB\nVmSwap:\t3 kB\n", want: Memory{RSSBytes: kib(8)}},
		{status: "Name:\tVmRSS: 9 kB\nVmRSSx: 9 kB\nVmRSS: 8 kB\nVmRSS", want: Memory{RSSBytes: kib(8)}},
		{status: "Uid: ?\nTgid: ?\nVmHWM: ?\nVmHWM: ?\n\xff\nVmRSS: 8 kB\n", want: Memory{RSSBytes: kib(8)}},
		{status: fmt.Sprintf("VmRSS: %d kB", maxKiB), want: Memory{RSSBytes: kib(maxKiB)}},
		{status: "", err: &NotResidentError{7}},
		{status: "VmRSS: 0 kB\n", err: &NotResidentError{7}},
		{status: "VmRSS: 8 kB\nVmRSS: 8 kB\n", err: bad("VmRSS", "occurs more than once")},
		{status: "VmRSS: 0 kB\nVmRSS: 0 kB\n", err: bad("VmRSS", "occurs more than once")},
		{status: "VmRSS:\n8 kB\n", err: notKB},
		{status: "VmRSS: 8\n", err: notKB},
		{status: "VmRSS: 8 KB\n", err: notKB},
		{status: "VmRSS: 8 kB more\n", err: notKB},
		{status: "VmRSS: +8 kB\n", err: bad("VmRSS", "is not a number")},
		{status: "VmRSS: 0x8 kB\n", err: bad("VmRSS", "is not a number")},
		{status: fmt.Sprintf("VmRSS: %d kB", maxKiB+1), err: bad("VmRSS", "overflows")},
		{status: "VmRSS: 8 kB\nRssAnon: x kB\n", err: bad("RssAnon", "is not a number")},
		{status: fmt.Sprintf("VmRSS: 8 kB\nRssAnon: %d kB\nVmSwap: 1 kB", maxKiB),
			err: bad("RssAnon plus VmSwap", "overflows")},
	}
	for _, test := range tests {
		t.Run(test.status, func(t *testing.T) {
			f := makeFS(t, process(7, 1, 1), files{"7/status": test.status})
			got, err := f.Sample([]Member{{PID: 7}}, Options{})
			expectError(t, err, test.err)
			expect(t, got.Total, test.want)
		})
	}
}
