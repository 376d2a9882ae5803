package build

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/model"
)

func TestWhatIsMissedRemovesTheUpperEnd(t *testing.T) {
	fromSnapshot := func(edit func(*engine.Snapshot)) *report.Report {
		s := snapshotWith(nil)
		edit(s)
		return Report(s)
	}
	afterwards := func(edit func(*report.Report)) *report.Report {
		r := reporttest.Counted()
		r.Job.ContainerTracking = report.Followed
		r.Processes[0].Exit = nil
		edit(r)
		return r
	}
	for name, c := range map[string]struct {
		report *report.Report
		words  string
	}{
		"a daemon": {fromSnapshot(func(s *engine.Snapshot) { s.DaemonClients = []string{"gradle"} }), "gradle"},
		"a request to Docker": {fromSnapshot(func(s *engine.Snapshot) {
			s.Unattributed = []model.Unattributed{{Client: "curl", Why: model.NotFollowed}}
		}), "curl"},
		"a refused hook": {fromSnapshot(func(s *engine.Snapshot) {
			s.Containers = true
			s.ContainersUnseen = errors.New("refused")
			s.Unattributed = []model.Unattributed{{Why: model.BeganOnHost}}
		}), "containers"},
		"unknown shared memory": {Report(snapshotWith(&engine.Sampling{})), "shared memory is unknown"},
		"a remote Docker": {fromSnapshot(func(s *engine.Snapshot) {
			s.Containers = true
			s.Unattributed = []model.Unattributed{{Client: "node", Why: model.OverTCP}}
		}), "containers"},
		"an early stop": {afterwards(func(r *report.Report) { AddCommand(r, Command{}) }), "incomplete"},
		"a missed exit": {afterwards(func(r *report.Report) { AddSyncFailure(r, errors.New("late")) }), "incomplete"},
		"a lost agent":  {FromLastSnapshot(reporttest.Counted(), "the agent died"), "incomplete"},
	} {
		totals := c.report.Totals
		mentions := strings.Count(strings.Join(totals.PeakMemoryDoubts, "\n"), c.words)
		if totals.PeakMemoryLowerBytes == nil || totals.PeakMemoryUpperBytes != nil || mentions != 1 {
			t.Errorf("%s: the range is %v, with the doubts %q", name, c.report.PeakRange(), totals.PeakMemoryDoubts)
		}
	}
}

func TestTheLastSnapshotKeepsItsOwnRange(t *testing.T) {
	last := reporttest.Doubted()
	last.Totals.PeakMemoryDoubts = append(make([]string, 0, 2), "a doubt")
	FromLastSnapshot(last, "the agent died")
	if last.Totals.PeakMemoryUpperBytes == nil || last.Totals.PeakMemoryDoubts[:2][1] != "" {
		t.Errorf("the earlier report now has %+v", last.Totals)
	}
}

func TestAContainerThatMayBeAnothersIsNotCertain(t *testing.T) {
	r := reporttest.Counted()
	r.Containers = []report.Container{{
		Name: new("db"), Started: true, Restarts: 1, PeakMemoryBytes: new(uint64(250 * reporttest.MiB)),
	}}
	AddDockerFacts(r, DockerFacts{States: map[string]docker.State{"": {Active: true}}, JustClosed: true})
	got := r.PeakRange()
	doubts := []string{"a run of container db may be another's"}
	if got.String() != "350 MiB to 600 MiB" || !slices.Equal(got.Doubts, doubts) {
		t.Errorf("the range is %v, with the doubts %q", got, got.Doubts)
	}
}
