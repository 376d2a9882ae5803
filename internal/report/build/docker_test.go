package build

import (
	"testing"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestDockersRestartCountDecidesWhetherAContainerLeaked(t *testing.T) {
	type seen = report.Container
	active := func(restarts int) docker.State { return docker.State{Active: true, Restarts: restarts} }
	for name, c := range map[string]struct {
		seen       report.Container
		state      docker.State
		justClosed bool
		want       report.Verdict
	}{
		"between two runs":           {seen{Started: true, Restarts: 2}, active(3), true, report.Failed},
		"stopped between two runs":   {seen{Started: true, Restarts: 2}, docker.State{Restarts: 3}, true, report.Passed},
		"kept":                       {seen{Started: true, Kept: true}, active(1), true, report.Passed},
		"only exec'd into":           {seen{}, active(1), true, report.Passed},
		"restarted since the job":    {seen{Started: true}, active(1), false, report.Unproven},
		"started anew since the job": {seen{Started: true}, active(0), false, report.Passed},
		"started by somebody unseen": {seen{Started: true, Leaked: true, Restarts: 1}, active(0), true, report.Passed},
	} {
		r := reporttest.Clean()
		r.Containers = []report.Container{c.seen}
		AddDockerFacts(r, DockerFacts{States: map[string]docker.State{"": c.state}, JustClosed: c.justClosed})
		gate.Limits{FailOnLeak: true}.Judge(r)
		if r.Gates[0].Verdict != c.want {
			t.Errorf("%s: got %+v", name, r.Gates[0])
		}
	}
}
