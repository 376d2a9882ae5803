package store

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brood/brood/internal/agentapi"
)

func TestAContainerThatFloodsTheStoreLosesItsOwnReports(t *testing.T) {
	for limit, retention := range map[string]Retention{
		"count": {Age: time.Hour, Bytes: 1 << 30, Reports: 4},
		"size":  {Age: time.Hour, Bytes: 100_000, Reports: 100},
	} {
		t.Run(limit, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir, retention)
			must(t, add(t, s, Owner{UID: 1}, "hosts", 20_000))
			must(t, add(t, s, Owner{1, "ns-quiet"}, "quiet", 20_000))
			_, err := s.Begin(agentapi.Job{Namespace: "ns-busy", ID: "open"}, time.Now())
			must(t, err)
			// Neither new users nor new namespaces inside the container raise its share.
			for i := range 10 {
				must(t, add(t, s, Owner{uint32(i), fmt.Sprint("ns-busy", NestingSeparator, i)}, fmt.Sprint(i), 20_000))
			}
			wantIDs(t, s.List(s.Owners()...), "hosts", "quiet", "open", "7", "8", "9")
			if owners, _ := os.ReadDir(filepath.Join(dir, layoutDir)); len(owners) != 5 {
				t.Errorf("the directories are %v, want one for each stored report", owners)
			}
		})
	}
}

func TestOneHugeReportDisplacesNoOtherContainers(t *testing.T) {
	s := open(t, t.TempDir(), Retention{Age: time.Hour, Bytes: 100_000, Reports: 100})
	must(t, add(t, s, Owner{1, "ns-a"}, "a", 20_000))
	must(t, add(t, s, Owner{1, "ns-b"}, "b", 20_000))
	must(t, add(t, s, Owner{1, "ns-c"}, "huge", 90_000))
	wantIDs(t, s.List(s.Owners()...), "a", "b", "huge")
	must(t, add(t, s, Owner{1, "ns-d"}, "huger", 95_000))
	wantIDs(t, s.List(s.Owners()...), "a", "b", "huger")
	s.Expire()
	wantIDs(t, s.List(s.Owners()...), "a", "b")
}

func TestContainersWithinTheirShareLoseTheOldestFirst(t *testing.T) {
	const room = 1_000_000
	s := open(t, t.TempDir(), Retention{Age: time.Hour, Bytes: room, Reports: 100})
	// As on a runner, each job has a new container. Every report is larger than the one before.
	var ids []string
	for i := range 40 {
		ids = append(ids, fmt.Sprint(i))
		must(t, add(t, s, Owner{1, fmt.Sprint("ns-", i)}, ids[i], 40_000+100*i))
	}
	reports, bytes := s.Usage()
	if bytes > room || bytes < room-50_000 {
		t.Errorf("the store holds %d bytes, and has room for %d", bytes, room)
	}
	wantIDs(t, s.List(s.Owners()...), ids[len(ids)-reports:]...)
}

func TestALowerRetentionAppliesToContainersAfterARestart(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, ample)
	must(t, add(t, s, Owner{1, "ns-quiet"}, "quiet", 0))
	for i, id := range []string{"a", "b", "c"} {
		owner := Owner{uint32(i), "ns-busy"}
		must(t, add(t, s, owner, id, 0))
		// The files are written within one tick of the file system's clock, so their order must be set.
		file := filepath.Join(dir, layoutDir, Key{Owner: owner, ID: id, Serial: 1}.file())
		must(t, os.Chtimes(file, time.Time{}, time.Now().Add(time.Duration(i)*time.Second)))
	}
	must(t, s.Close())

	s = open(t, dir, Retention{Age: time.Hour, Bytes: 1 << 30, Reports: 3})
	wantIDs(t, s.List(s.Owners()...), "quiet", "b", "c")
	if job, _ := s.Find(Key{Owner: Owner{1, "ns-quiet"}, ID: "quiet"}); job.Container != "id-of-ns-quiet" {
		t.Errorf("the job is now %+v", job)
	}
}
