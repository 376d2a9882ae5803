package kernel

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
)

// wantDeaths takes the cause of each death by the label of its process.
func (o outcome) wantDeaths(causes map[string]report.Cause) {
	o.t.Helper()
	want := 0
	for _, w := range o.finalSelfReports() {
		var got report.Cause
		if i := slices.IndexFunc(o.Deaths, func(d report.Death) bool { return d.Process == o.record(w).ID }); i >= 0 {
			got = o.Deaths[i].Cause
		}
		if got != causes[w.Label] {
			o.t.Errorf("%s died of %q, want %q", w.Label, got, causes[w.Label])
		}
		if causes[w.Label] != "" {
			want++
		}
	}
	o.wantCount("deaths", *o.Totals.Deaths, want)
}

func TestEachCauseOfDeath(t *testing.T) {
	p := start(t, withBPF(), "deaths")
	check(t, syscall.Kill(p.awaitNote("waiting").PID, syscall.SIGKILL))
	o := p.finish()
	o.wantDeaths(map[string]report.Cause{
		"fault": report.Fault, "file_limit": report.Limit, "soft_limit": report.Limit, "hard_limit": report.Limit,
		"outsider": report.Killed,
	})
	i := slices.IndexFunc(o.Deaths, func(d report.Death) bool { return d.Sender != nil })
	if i < 0 || o.Deaths[i].Sender.PID != os.Getpid() {
		t.Errorf("the deaths are %+v", o.Deaths)
	}
}

func TestAHandledFaultIsADeathOnlyWithoutRecovery(t *testing.T) {
	o := runScenario(t, "handled_faults")
	o.wantExact()
	o.wantDeaths(map[string]report.Cause{
		"in_handler": report.Fault, "on_own_stack": report.Fault, "aborted": report.Fault,
	})
	for _, d := range o.Deaths {
		want := syscall.SIGSEGV
		if d.Process == o.record(o.selfReport("aborted")).ID {
			want = syscall.SIGABRT
		}
		o.wantCount("the signal of "+d.Process, d.Signal, int(want))
	}
}

func TestAnExitNamesItsSender(t *testing.T) {
	o := runScenario(t, "senders")
	for label, sender := range map[string]string{
		"killed": "root", "user_signal": "root", "raised_again": "root", "handled": "root", "aborted": "aborted",
		"own_code": "", "fault": "", "alarm": "", "broken_pipe": "",
	} {
		got := o.exit(o.selfReport(label)).Sender
		if (got == nil) != (sender == "") || got != nil && got.PID != o.selfReport(sender).PID {
			t.Errorf("the sender of %s is %+v, want %q", label, got, sender)
		}
	}
	o.wantDeaths(map[string]report.Cause{"aborted": report.Fault, "fault": report.Fault})
}
