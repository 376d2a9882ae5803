package digest

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestLeaksThatStillRunComeFirst(t *testing.T) {
	leaks := []report.Leak{
		{Root: "c", Outcome: report.Ended}, {Root: "d", Outcome: report.Ended},
		{Root: "b", Outcome: report.Spared}, {Root: "a", Outcome: report.Survived},
	}
	var order string
	for _, leak := range runningFirst(leaks) {
		order += leak.Root
	}
	if order != "abcd" {
		t.Errorf("got the order %s", order)
	}
}

func TestADeathOutsideAnyMarkAddsNoMark(t *testing.T) {
	r := reporttest.Clean()
	for _, mark := range []string{"pays by card", "logs in", ""} {
		r.Deaths = append(r.Deaths, report.Death{Process: "p5", Cause: report.Killed, Mark: mark})
	}
	if got := New(r, 5).Deaths.Entries[0].Detail; got != `in test "pays by card", the rest in 1 more test` {
		t.Errorf("got %q", got)
	}
}
