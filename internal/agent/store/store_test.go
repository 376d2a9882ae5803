package store

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/report/reporttest"
)

var ample = Retention{Age: time.Hour, Bytes: 1 << 30, Reports: 100}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, retention Retention) *Store {
	t.Helper()
	s, err := Open(dir, retention, zerolog.Nop())
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// padded returns a report of a little more than the given size.
func padded(size int) *report.Report {
	return build.Placeholder("job", time.Unix(1, 0), nil, strings.Repeat("x", size))
}

// add stores a finished job whose report is a little larger than size.
func add(t *testing.T, s *Store, owner Owner, id string, size int) error {
	t.Helper()
	job := agentapi.Job{ID: id, UID: owner.UID, Namespace: owner.Namespace}
	job.Container = strings.Replace(owner.Namespace, "ns-", "id-of-ns-", 1)
	job, err := s.Begin(job, time.Now())
	must(t, err)
	return s.Finish(job, padded(size))
}

func hostKey(uid uint32, id string, serial int) Key {
	return Key{Owner: Owner{UID: uid}, ID: id, Serial: serial}
}

func wantIDs(t *testing.T, jobs []agentapi.Job, want ...string) {
	t.Helper()
	var got []string
	for _, job := range jobs {
		got = append(got, job.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the jobs are %v, want %v", got, want)
	}
}

func TestAReportComesBackByteForByte(t *testing.T) {
	s := open(t, t.TempDir(), ample)
	must(t, add(t, s, Owner{UID: 1}, "a.json", 200_000))
	stored, err := s.Read(hostKey(1, "a.json", 1))
	must(t, err)
	defer stored.Close()
	got, err := io.ReadAll(stored)
	must(t, err)
	var want bytes.Buffer
	must(t, report.WriteJSON(&want, padded(200_000)))
	if !bytes.Equal(got, want.Bytes()) {
		t.Error("the report has changed")
	}
}

func TestRetentionIsPerUser(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Retention{Age: time.Hour, Bytes: 50_000, Reports: 3})
	must(t, add(t, s, Owner{UID: 2}, "his", 20_000))
	_, err := s.Begin(agentapi.Job{UID: 1, ID: "open"}, time.Now())
	must(t, err)
	for _, id := range []string{"a", "b", "c"} {
		must(t, add(t, s, Owner{UID: 1}, id, 20_000))
	}
	wantIDs(t, s.List(Owner{UID: 1}), "open", "b", "c")

	if err := add(t, s, Owner{UID: 1}, "huge", 60_000); err == nil || !strings.Contains(err.Error(), "--retain-size") {
		t.Errorf("a report above the whole quota: %v", err)
	}
	wantIDs(t, s.List(Owner{UID: 1}), "open", "b", "c", "huge")
	must(t, add(t, s, Owner{UID: 1}, "d", 0))
	wantIDs(t, s.List(Owner{UID: 1}), "open", "c", "huge", "d")
	wantIDs(t, s.List(Owner{UID: 2}), "his")

	must(t, s.Close())
	must(t, os.Chtimes(filepath.Join(dir, "v1/1/c@1.json"), time.Time{}, time.Now().Add(-2*time.Hour)))
	wantIDs(t, open(t, dir, ample).List(Owner{UID: 1}), "d")
	if files, _ := os.ReadDir(filepath.Join(dir, "v1/1")); len(files) != 1 {
		t.Errorf("the files are %v", files)
	}
}

func TestOpenToleratesUnexpectedFiles(t *testing.T) {
	dir := t.TempDir()
	user := filepath.Join(dir, "v1/1")
	must(t, os.MkdirAll(user, 0o700))
	for name, content := range map[string]string{
		"half@1.json.tmp": "{", "notes.txt": "mine", "../stray": "",
		"newer@3.json": `{"stored":{"format":2},` + "\n",
	} {
		must(t, os.WriteFile(filepath.Join(user, name), []byte(content), 0o600))
	}
	s := open(t, dir, ample)
	wantIDs(t, s.List(Owner{UID: 1}), "newer")
	if _, err := s.Read(hostKey(1, "newer", 3)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format: %v", err)
	}
	if job, err := s.Begin(agentapi.Job{UID: 1, ID: "newer"}, time.Now()); err != nil || job.Serial != 4 {
		t.Errorf("the ID's next use is %+v, with %v", job, err)
	}
	_, foreign := os.Stat(filepath.Join(user, "notes.txt"))
	_, half := os.Stat(filepath.Join(user, "half@1.json.tmp"))
	if foreign != nil || !errors.Is(half, os.ErrNotExist) {
		t.Errorf("a foreign file: %v; a half-written one: %v", foreign, half)
	}
}

// outcomeAfterRestart stores a report, and returns what a store that is opened later lists of it.
func outcomeAfterRestart(t *testing.T, r *report.Report) *agentapi.Outcome {
	dir := t.TempDir()
	s := open(t, dir, ample)
	job, err := s.Begin(agentapi.Job{UID: 1, ID: "a"}, time.Now())
	must(t, err)
	must(t, s.Finish(job, r))
	must(t, s.Close())
	return open(t, dir, ample).List(Owner{UID: 1})[0].Outcome
}

func TestTheListKeepsAllThreePeaksOverARestart(t *testing.T) {
	o := outcomeAfterRestart(t, reporttest.Counted())
	got := []uint64{*o.PeakPrivateBytes >> 20, *o.PeakSharedBytes >> 20, *o.PeakMemoryBytes >> 20}
	if !slices.Equal(got, []uint64{400, 400, 600}) {
		t.Errorf("the peaks are %v MiB", got)
	}
}

func TestTheListKeepsTheTimesOverARestart(t *testing.T) {
	o := outcomeAfterRestart(t, reporttest.Starved())
	if *o.CPU != 5300 || *o.CPUWait != 9100 || *o.Starved != 3700 || !o.Is(report.Starved) ||
		*o.Shortage != report.Neighbours {
		t.Errorf("the job is listed as %+v", o)
	}
}
