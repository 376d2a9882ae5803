package digest

import (
	"testing"

	"github.com/brood/brood/internal/report"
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
