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
