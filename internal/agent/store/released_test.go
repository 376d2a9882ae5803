package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
)

// samplesDir has the state that released agents wrote for the script "generate" in it, by commit.
const samplesDir = "../../../testdata/agent-state"

// sampleJobs lists the jobs of each sample, oldest first.
var sampleJobs = map[string][]string{
	"11a7099": {"0/e2e@1", "0/build@1", "0/build@2", "1000/build@1", "0/interrupted@1"},
	"dbe4e3b": {"0/e2e@1", "0/build@1", "0/build@2", "1000/build@1", "1000/build@1", "0/interrupted@1"},
}

// openSample opens a copy of a sample, because Open changes modes and removes
// files. The copy's files are new, so none of them is past the retention.
func openSample(t *testing.T, commit string) *Store {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(samplesDir, commit))))
	return open(t, dir, ample)
}

func forEachSample(t *testing.T, test func(t *testing.T, commit string, s *Store)) {
	for commit := range sampleJobs {
		t.Run(commit, func(t *testing.T) { test(t, commit, openSample(t, commit)) })
	}
}

func readReport(t *testing.T, s *Store, key Key) *report.Report {
	t.Helper()
	stored, err := s.Read(key)
	must(t, err)
	defer stored.Close()
	r, err := report.Read(stored)
	must(t, err)
	return r
}

// wantValues checks that decoded JSON has every value of want. Its objects may have more fields.
func wantValues(t *testing.T, path string, got, want any) {
	t.Helper()
	gotObject, isObject := got.(map[string]any)
	gotList, isList := got.([]any)
	if fields, ok := want.(map[string]any); ok && isObject {
		for name, value := range fields {
			wantValues(t, path+"."+name, gotObject[name], value)
		}
	} else if elements, ok := want.([]any); ok && isList && len(gotList) == len(elements) {
		for i, value := range elements {
			wantValues(t, fmt.Sprintf("%s[%d]", path, i), gotList[i], value)
		}
	} else if !cmp.Equal(got, want) {
		t.Errorf("%s is %v, want %v", path, got, want)
	}
}

func TestReleasedStateOpensWhole(t *testing.T) {
	forEachSample(t, func(t *testing.T, commit string, s *Store) {
		decode := func(data []byte, err error) (object map[string]any) {
			must(t, err)
			must(t, json.Unmarshal(data, &object))
			return object
		}
		var names []string
		for _, job := range s.List(s.Owners()...) {
			names = append(names, job.Header())
			file := KeyOf(job).file()
			stored := decode(os.ReadFile(filepath.Join(samplesDir, commit, layoutDir, file)))
			wantValues(t, file+": job", decode(json.Marshal(job)), stored["stored"].(map[string]any)["job"])

			delete(stored, "stored")
			var rewritten bytes.Buffer
			err := report.WriteJSON(&rewritten, readReport(t, s, KeyOf(job)))
			wantValues(t, file+": report", decode(rewritten.Bytes(), err), stored)
		}
		if diff := cmp.Diff(sampleJobs[commit], names); diff != "" {
			t.Errorf("jobs (-want +got):\n%s", diff)
		}
	})
}

func TestReleasedStateContinuesEachUsersSerials(t *testing.T) {
	forEachSample(t, func(t *testing.T, _ string, s *Store) {
		for uid, last := range map[uint32]int{0: 2, 1000: 1} {
			if job, _ := s.Find(hostKey(uid, "build", 0)); job.Serial != last {
				t.Errorf("user %d's latest build is %+v, want serial %d", uid, job, last)
			}
			if job, err := s.Begin(agentapi.Job{UID: uid, ID: "build"}, time.Now()); err != nil || job.Serial != last+1 {
				t.Errorf("user %d's next build is %+v with %v, want serial %d", uid, job, err, last+1)
			}
		}
	})
}

func TestReleasedStateKeepsAContainersJobApart(t *testing.T) {
	s := openSample(t, "dbe4e3b")
	const namespace = "ns-69042ef36e7a3029"
	onHost := s.List(Owner{UID: 1000})
	inside := s.List(Owner{1000, namespace})
	if len(onHost) != 1 || len(inside) != 1 || onHost[0].Container != "" || inside[0].Container != namespace {
		t.Fatalf("user 1000 has %+v on the host, and %+v in the container", onHost, inside)
	}
	r := readReport(t, s, KeyOf(inside[0]))
	leak := r.Index().Process(r.Leaks[0].Root)
	if leak.PID != 92 || leak.NamespacePID != 6 || r.Job.Container != namespace {
		t.Errorf("the leak is %+v, in container %q", leak, r.Job.Container)
	}
}
