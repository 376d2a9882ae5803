package store

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
)

// openSample opens the state that the agent of a commit wrote for
// testdata/agent-state/generate. It opens a copy, because Open changes modes and
// removes files. The copy is new and ours, so no report is too old to keep.
func openSample(t *testing.T, commit string) *Store {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../testdata/agent-state/"+commit)))
	return open(t, dir, ample)
}

func openReleased(t *testing.T) *Store { return openSample(t, "11a7099") }

func readReport(t *testing.T, s *Store, key Key) *report.Report {
	t.Helper()
	stored, err := s.Read(key)
	must(t, err)
	defer stored.Close()
	r, err := report.Read(stored)
	must(t, err)
	return r
}

func TestReleasedStateListsEveryJob(t *testing.T) {
	job := func(uid uint32, id string, serial int, started string, outcome agentapi.Outcome) agentapi.Job {
		at, err := time.Parse(time.RFC3339Nano, "2026-12-25T19:28:"+started+"Z")
		must(t, err)
		return agentapi.Job{ID: id, Serial: serial, UID: uid, State: agentapi.Finished, StartedAt: &at, Outcome: &outcome}
	}
	want := []agentapi.Job{
		job(0, "e2e", 1, "21.643418726", agentapi.Outcome{Complete: true, Processes: 7, Leaked: 1, PeakPrivateBytes: new(uint64(1896448))}),
		job(0, "build", 1, "22.045378338", agentapi.Outcome{Complete: true, Processes: 4, PeakPrivateBytes: new(uint64(1806336))}),
		job(0, "build", 2, "22.141392823", agentapi.Outcome{Complete: true, Processes: 6, PeakPrivateBytes: new(uint64(1736704))}),
		job(1000, "build", 1, "22.238412777", agentapi.Outcome{Complete: true, Processes: 5, PeakPrivateBytes: new(uint64(1822720))}),
		job(0, "interrupted", 1, "22.316072866", agentapi.Outcome{Processes: 1}),
	}
	s := openReleased(t)
	if diff := cmp.Diff(want, s.List(s.Owners()...)); diff != "" {
		t.Errorf("jobs (-want +got):\n%s", diff)
	}
	for _, job := range want {
		r := readReport(t, s, KeyOf(job))
		got := &agentapi.Outcome{
			Complete: r.Evidence.Complete, Processes: len(r.Processes), Leaked: r.Totals.Leaked, PeakPrivateBytes: r.Totals.PeakPrivateBytes,
		}
		if diff := cmp.Diff(job.Outcome, got); diff != "" {
			t.Errorf("the report of %v (-want +got):\n%s", KeyOf(job), diff)
		}
	}
}

func TestReleasedStateContinuesEachUsersSerials(t *testing.T) {
	s := openReleased(t)
	for uid, last := range map[uint32]int{0: 2, 1000: 1} {
		if job, _ := s.Find(Key{Owner{UID: uid}, "build", 0}); job.Serial != last {
			t.Errorf("user %d's latest build is %+v, want serial %d", uid, job, last)
		}
		if job, err := s.Begin(agentapi.Job{UID: uid, ID: "build"}, time.Now()); err != nil || job.Serial != last+1 {
			t.Errorf("user %d's next build is %+v with %v, want serial %d", uid, job, err, last+1)
		}
	}
}

func TestReleasedReportKeepsItsLeakAndMarks(t *testing.T) {
	r := readReport(t, openReleased(t), Key{Owner{UID: 0}, "e2e", 1})
	got := []string{"host " + r.Host.Name}
	for _, m := range r.Marks {
		got = append(got, fmt.Sprintf("mark %s: %d started, %d leaked", m.Name, m.Processes, m.Leaked))
	}
	for _, l := range r.Leaks {
		got = append(got, fmt.Sprintf("leak %s in %s: %s", l.Root, l.Mark, l.Outcome))
	}
	for _, p := range r.Processes {
		if p.Leaked {
			got = append(got, fmt.Sprintf("process %s: %s", p.ID, p.Executable))
		}
	}
	want := []string{
		"host sample-runner",
		"mark login: 1 started, 0 leaked",
		"mark checkout: 2 started, 1 leaked",
		"leak 53-1200371756643 in checkout: left",
		"process 53-1200371756643: /usr/bin/sleep",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the report (-want +got):\n%s", diff)
	}
}

func TestReleasedReportOfAnInterruptedJobSaysWhy(t *testing.T) {
	r := readReport(t, openReleased(t), Key{Owner{UID: 0}, "interrupted", 1})
	want := []string{"the agent ended while the job was open, and what it had seen was lost"}
	if diff := cmp.Diff(want, r.Evidence.Reasons); diff != "" {
		t.Errorf("reasons (-want +got):\n%s", diff)
	}
}

func TestSampleStateKeepsAContainersJobApart(t *testing.T) {
	s := openSample(t, "f03f130")
	for _, job := range s.List(s.Owners()...) {
		readReport(t, s, KeyOf(job))
	}
	const namespace = "ns-bc0295df0337310f"
	hosts, inside := s.List(Owner{UID: 1000}), s.List(Owner{1000, namespace})
	if len(hosts) != 1 || len(inside) != 1 || hosts[0].ID != inside[0].ID || hosts[0].Container != "" || inside[0].Container != namespace {
		t.Fatalf("user 1000 has %+v on the host, and %+v in the container", hosts, inside)
	}
	r := readReport(t, s, KeyOf(inside[0]))
	leak := r.Index().Process(r.Leaks[0].Root)
	if leak.PID != 99 || leak.NamespacePID != 6 || r.Job.Container != namespace {
		t.Errorf("the leak is %+v, in container %q", leak, r.Job.Container)
	}
}
