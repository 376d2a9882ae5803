// Package store keeps the agent's jobs, as an index in memory and a file for each job. The files are at
// v1/UID/ID@SERIAL.json below the state directory. For a user of a container, UID@NAMESPACE replaces UID.
//
// While a job is open, its file holds a placeholder report that says that the agent
// died. Closing the job replaces it, so a restart after a crash has nothing to repair.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
)

// ErrStillOpen means that the owner has an open job with that ID.
var ErrStillOpen = errors.New("the job is still open")

// Owner is a user in a PID namespace. Each owner has its own job IDs. Namespace is empty for the agent's namespace.
type Owner struct {
	UID       uint32
	Namespace string
}

// NestingSeparator joins the name of a container's namespace to the name of a namespace inside it.
const NestingSeparator = "."

// Key identifies a job.
type Key struct {
	Owner
	ID     string
	Serial int
}

// KeyOf returns a job's key.
func KeyOf(job agentapi.Job) Key {
	return Key{Owner: Owner{job.UID, job.Namespace}, ID: job.ID, Serial: job.Serial}
}

func (o Owner) dir() string { return strings.TrimSuffix(fmt.Sprintf("%d@%s", o.UID, o.Namespace), "@") }

func (k Key) file() string { return path.Join(k.dir(), fmt.Sprintf("%s@%d.json", k.ID, k.Serial)) }

type entry struct {
	agentapi.Job
	// bytes is the size of the finished report's file, or 0.
	bytes     uint64
	writtenAt time.Time
}

func (e *entry) markLost(cause error) {
	e.State = agentapi.Lost
	e.Outcome = nil
	e.Problem = cause.Error()
}

// Store is safe for concurrent use, but each job may have only one writer.
type Store struct {
	retention Retention
	log       zerolog.Logger
	// root and lock are both the directory of the files. They are nil in a diskless store.
	root *os.Root
	lock *os.File

	mu    sync.Mutex
	users map[Owner][]*entry
}

// Diskless returns a store that lists jobs and keeps no report.
func Diskless() *Store { return &Store{users: map[Owner][]*entry{}} }

// Begin adds an open job to the index, and returns it with its serial, state and start. An ID that
// was used before gets the next serial, and the earlier reports are kept.
func (s *Store) Begin(job agentapi.Job, at time.Time) (agentapi.Job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job.Serial = 1
	job.State = agentapi.Open
	job.StartedAt = new(at.UTC())
	owner := KeyOf(job).Owner
	if last := s.find(Key{Owner: owner, ID: job.ID}); last != nil {
		if last.State == agentapi.Open {
			return agentapi.Job{}, ErrStillOpen
		}
		job.Serial = last.Serial + 1
	}
	s.users[owner] = append(s.users[owner], &entry{Job: job})
	return job, nil
}

// SavePlaceholder writes the report that remains if the agent dies before Finish.
func (s *Store) SavePlaceholder(job agentapi.Job, placeholder *report.Report) error {
	if s.root == nil {
		return nil
	}
	_, err := s.write(finished(job, placeholder), placeholder)
	return err
}

// Finish closes a job, and syncs its report to disk. If that fails, the job is listed as lost.
// Old reports are removed only afterwards, so that none is removed for a report that was not stored.
func (s *Store) Finish(job agentapi.Job, r *report.Report) (err error) {
	done := entry{Job: finished(job, r), writtenAt: time.Now()}
	if s.root != nil {
		if done.bytes, err = s.write(done.Job, r); err != nil {
			done.markLost(err)
		}
	}
	s.mu.Lock()
	*s.find(KeyOf(job)) = done
	s.mu.Unlock()
	s.trim(KeyOf(job))
	return err
}

func finished(job agentapi.Job, r *report.Report) agentapi.Job {
	job.State = agentapi.Finished
	job.Problem = ""
	t := &r.Totals
	job.Outcome = &agentapi.Outcome{
		Complete: r.Evidence.Complete, Processes: t.Processes, Leaked: t.Leaked, PeakPrivateBytes: clone(t.PeakPrivateBytes),
		PeakSharedBytes: clone(t.PeakSharedBytes), PeakMemoryBytes: clone(t.PeakMemoryBytes),
		PeakMemoryLowerBytes: clone(t.PeakMemoryLowerBytes), PeakMemoryUpperBytes: clone(t.PeakMemoryUpperBytes),
		Timing:   report.Timing{CPU: clone(t.CPU), CPUWait: clone(t.CPUWait), Starved: clone(t.Starved), Pace: clone(t.Pace)},
		Shortage: clone(r.CPU.Cause),
	}
	return job
}

// clone copies a figure, so that the index does not keep the whole report in memory.
func clone[T any](figure *T) *T {
	if figure == nil {
		return nil
	}
	return new(*figure)
}

// Forget removes a job and its file.
func (s *Store) Forget(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(key)
}

// remove deletes a job and its file. The caller holds s.mu throughout, so that no new job gets the file's name.
func (s *Store) remove(key Key) {
	s.users[key.Owner] = slices.DeleteFunc(s.users[key.Owner], func(e *entry) bool { return KeyOf(e.Job) == key })
	isLast := len(s.users[key.Owner]) == 0
	if isLast {
		delete(s.users, key.Owner)
	}
	if s.root == nil {
		return
	}
	if err := s.root.Remove(key.file()); err != nil && !errors.Is(err, os.ErrNotExist) {
		s.log.Warn().Err(err).Msg("remove a stored report")
	}
	if isLast && key.Namespace != "" {
		_ = s.root.Remove(key.dir()) // This fails, as it should, if the directory holds somebody else's file.
	}
}

// Find returns a job. Serial 0 means the latest use of the ID.
func (s *Store) Find(key Key) (agentapi.Job, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.find(key); e != nil {
		return e.Job, true
	}
	return agentapi.Job{}, false
}

func (s *Store) find(key Key) (found *entry) {
	for _, e := range s.users[key.Owner] {
		matches := e.ID == key.ID && (key.Serial == 0 || e.Serial == key.Serial)
		if matches && (found == nil || e.Serial > found.Serial) {
			found = e
		}
	}
	return found
}

// Owners returns every owner of a job, sorted by namespace and UID. The host's users come first.
func (s *Store) Owners() []Owner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.users), func(a, b Owner) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.UID, b.UID))
	})
}

// List returns the owners' jobs, oldest first.
func (s *Store) List(owners ...Owner) (jobs []agentapi.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, owner := range owners {
		for _, e := range s.users[owner] {
			jobs = append(jobs, e.Job)
		}
	}
	startOf := func(job agentapi.Job) time.Time { return *cmp.Or(job.StartedAt, &time.Time{}) }
	slices.SortStableFunc(jobs, func(a, b agentapi.Job) int { return startOf(a).Compare(startOf(b)) })
	return jobs
}
