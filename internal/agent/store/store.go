// Package store keeps the agent's jobs: an index in memory, and on disk a file
// for each, at v1/UID/ID@SERIAL.json below the state directory. A user of a container has UID@NAMESPACE for UID.
//
// An open job's file is the report that stands if the agent dies, so a restart
// has nothing to repair.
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

// ErrStillOpen says that the user has an open job of that ID.
var ErrStillOpen = errors.New("the job is still open")

// Owner is who has job IDs of their own: a user in a PID namespace, which is empty for the agent's.
type Owner struct {
	UID       uint32
	Namespace string
}

// Inside joins the name of a container's namespace to that of one inside it.
const Inside = "."

// Key identifies a job.
type Key struct {
	Owner
	ID     string
	Serial int
}

// KeyOf returns a job's key.
func KeyOf(job agentapi.Job) Key { return Key{Owner{job.UID, job.Namespace}, job.ID, job.Serial} }

func (o Owner) dir() string { return strings.TrimSuffix(fmt.Sprintf("%d@%s", o.UID, o.Namespace), "@") }

func (k Key) file() string { return path.Join(k.dir(), fmt.Sprintf("%s@%d.json", k.ID, k.Serial)) }

type entry struct {
	agentapi.Job
	bytes     uint64
	writtenAt time.Time
}

// Store is safe for concurrent use, but each job may have only one writer.
type Store struct {
	retention Retention
	log       zerolog.Logger
	// root and lock are nil without a disk.
	root *os.Root
	lock *os.File

	mu    sync.Mutex
	users map[Owner][]*entry // oldest first
}

// Diskless returns a store that lists jobs and keeps no report.
func Diskless() *Store { return &Store{users: map[Owner][]*entry{}} }

// Begin lists a job as open, given its ID and its owner. An ID that was used before gets the next serial,
// and the earlier reports stay.
func (s *Store) Begin(job agentapi.Job, at time.Time) (agentapi.Job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job.Serial, job.State, job.StartedAt = 1, agentapi.Open, new(at.UTC())
	owner := KeyOf(job).Owner
	if last := s.find(Key{owner, job.ID, 0}); last != nil {
		if last.State == agentapi.Open {
			return agentapi.Job{}, ErrStillOpen
		}
		job.Serial = last.Serial + 1
	}
	s.users[owner] = append(s.users[owner], &entry{Job: job})
	return job, nil
}

// SavePlaceholder writes the report that stands unless Finish replaces it.
func (s *Store) SavePlaceholder(job agentapi.Job, placeholder *report.Report) error {
	if s.root == nil {
		return nil
	}
	_, err := s.write(finished(job, placeholder), placeholder)
	return err
}

// Finish closes a job. Unless it fails, the report is on disk and synced.
// Only then do the user's oldest reports make room, so a failure costs no other.
func (s *Store) Finish(job agentapi.Job, r *report.Report) (err error) {
	done := entry{Job: finished(job, r), writtenAt: time.Now()}
	if s.root != nil {
		if done.bytes, err = s.write(done.Job, r); err != nil {
			done.State, done.Outcome, done.Problem = agentapi.Lost, nil, err.Error()
		}
	}
	s.mu.Lock()
	*s.find(KeyOf(job)) = done
	s.mu.Unlock()
	s.trim(KeyOf(job).Owner, KeyOf(job))
	return err
}

func finished(job agentapi.Job, r *report.Report) agentapi.Job {
	job.State, job.Problem = agentapi.Finished, ""
	t := &r.Totals
	job.Outcome = &agentapi.Outcome{
		Complete: r.Evidence.Complete, Processes: t.Processes, Leaked: t.Leaked,
		PeakPrivateBytes: clone(t.PeakPrivateBytes), PeakSharedBytes: clone(t.PeakSharedBytes), PeakMemoryBytes: clone(t.PeakMemoryBytes),
	}
	return job
}

// clone copies a figure, so that the index keeps none of the report alive.
func clone(figure *uint64) *uint64 {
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

// remove keeps the lock, so that the file's name is not given out meanwhile.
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
		_ = s.root.Remove(key.dir()) // One that holds a stranger's file stays.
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
		if e.ID == key.ID && (key.Serial == 0 || e.Serial == key.Serial) && (found == nil || e.Serial > found.Serial) {
			found = e
		}
	}
	return found
}

// Owners returns everyone who has a job, in order: the host's users first.
func (s *Store) Owners() []Owner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.users), func(a, b Owner) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.UID, b.UID))
	})
}

// List returns the owners' jobs, oldest first. It is never nil.
func (s *Store) List(owners ...Owner) []agentapi.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	jobs := []agentapi.Job{}
	for _, owner := range owners {
		for _, e := range s.users[owner] {
			jobs = append(jobs, e.Job)
		}
	}
	slices.SortStableFunc(jobs, byStart)
	return jobs
}

func byStart(a, b agentapi.Job) int {
	start := func(job agentapi.Job) time.Time {
		if job.StartedAt == nil {
			return time.Time{}
		}
		return *job.StartedAt
	}
	return start(a).Compare(start(b))
}
