package build

import (
	"testing"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestDockersCountOfRestartsDecidesALeak(t *testing.T) {
	for name, c := range map[string]struct {
		seen       report.Container
		state      docker.State
		justClosed bool
		want       report.Verdict
	}{
		"between two runs":           {report.Container{Started: true, Restarts: 2}, docker.State{Active: true, Restarts: 3}, true, report.Failed},
		"stopped between two runs":   {report.Container{Started: true, Restarts: 2}, docker.State{Restarts: 3}, true, report.Passed},
		"kept":                       {report.Container{Started: true, Kept: true}, docker.State{Active: true, Restarts: 1}, true, report.Passed},
		"only exec'd into":           {report.Container{}, docker.State{Active: true, Restarts: 1}, true, report.Passed},
		"restarted since the job":    {report.Container{Started: true}, docker.State{Active: true, Restarts: 1}, false, report.Unproven},
		"started anew since the job": {report.Container{Started: true}, docker.State{Active: true}, false, report.Passed},
		"started by somebody unseen": {report.Container{Started: true, Leaked: true, Restarts: 1}, docker.State{Active: true}, true, report.Passed},
	} {
		r := reporttest.Clean()
		r.Containers = []report.Container{c.seen}
		AddEngineFacts(r, EngineFacts{States: map[string]docker.State{"": c.state}, JustClosed: c.justClosed})
		if (gate.Limits{FailOnLeak: true}).Judge(r); r.Gates[0].Verdict != c.want {
			t.Errorf("%s: got %+v", name, r.Gates[0])
		}
	}
}

func TestAnEngineOutOfSightLeavesEveryGateUnproven(t *testing.T) {
	for host, want := range map[string]report.Verdict{
		"": report.Passed, "unix:///nonexistent/docker.sock": report.Passed, "unix:///nonexistent/ci.sock": report.Unproven, "tcp://docker:2375": report.Unproven,
	} {
		t.Setenv("DOCKER_HOST", host)
		r := reporttest.Clean()
		r.Job.ContainerTracking = report.Followed
		r.Totals.Deaths = new(0)
		AddEngineFacts(r, EngineFacts{OutOfSight: docker.IsOutOfSight()})
		if (gate.Limits{FailOnCrash: true}).Judge(r); r.Gates[0].Verdict != want || (len(r.Warnings) > 0) != (want == report.Unproven) {
			t.Errorf("%q: got %+v, and the warnings %q", host, r.Gates[0], r.Warnings)
		}
	}
}
