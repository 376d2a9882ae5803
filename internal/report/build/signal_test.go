package build

import (
	"fmt"
	"testing"

	"github.com/brood/brood/internal/report"
)

func TestWhichSignalStopsAJob(t *testing.T) {
	const end = 100_000
	term := func(to report.Recipient, from report.Origin, at report.Millis) report.Signal {
		return report.Signal{Number: 15, At: at, To: to, From: from, Sender: &report.Sender{PID: 7}}
	}
	toCommand := func(at report.Millis) report.Signal { return term(report.ToCommand, report.FromOutsider, at) }
	byRunner := term(report.ToMember, report.FromAncestor, 99_000)
	byWatchdog := term(report.ToMember, report.FromOutsider, 99_000)
	for name, c := range map[string]struct {
		signals []report.Signal
		status  int
		want    string
	}{
		"handled":                      {[]report.Signal{toCommand(99_000)}, 0, "command at 99000"},
		"a reload":                     {[]report.Signal{toCommand(1000)}, 0, ""},
		"a slow clean-up":              {[]report.Signal{toCommand(1000)}, 143, "command at 1000"},
		"after the end":                {[]report.Signal{term(report.ToBrood, report.FromAncestor, end+1)}, 0, ""},
		"its own":                      {[]report.Signal{term(report.ToCommand, report.FromMember, 99_000)}, 143, ""},
		"children first":               {[]report.Signal{byRunner, toCommand(99_500)}, 143, "command at 99000"},
		"failed on losing a child":     {[]report.Signal{byRunner}, 1, "member at 99000"},
		"ended on losing a child":      {[]report.Signal{byRunner}, 0, "member at 99000"},
		"recovered":                    {[]report.Signal{term(report.ToMember, report.FromAncestor, 1000)}, 0, ""},
		"a watchdog failed a test":     {[]report.Signal{byWatchdog}, 1, ""},
		"a shell passed the signal on": {[]report.Signal{byWatchdog}, 143, "member at 99000"},
	} {
		var got string
		if stopped := stopBySignal(c.signals, c.status, end); stopped != nil {
			got = fmt.Sprint(stopped.To, " at ", float64(stopped.At))
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
