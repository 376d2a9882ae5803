package store

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
)

// Retention bounds the reports that are kept for each user, so that no user can displace another's.
// There can be any number of containers, so all of them together get as much as one user.
type Retention struct {
	Age     time.Duration
	Bytes   uint64
	Reports int
}

// Expire removes the reports that are past the retention.
func (s *Store) Expire() {
	for _, owner := range s.Owners() {
		s.trimOwner(owner, Key{})
	}
	s.trimContainers(Key{})
}

// trim applies the retention after a job has finished. It never removes open jobs, nor that
// job itself, whose report a client is about to read.
func (s *Store) trim(finished Key) {
	s.trimOwner(finished.Owner, finished)
	if finished.Namespace != "" {
		s.trimContainers(finished)
	}
}

func (s *Store) trimOwner(owner Owner, exempt Key) {
	if s.root == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	newestFirst := slices.Clone(s.users[owner])
	newestFirst = slices.DeleteFunc(newestFirst, func(e *entry) bool { return e.State == agentapi.Open })
	slices.SortStableFunc(newestFirst, func(a, b *entry) int { return b.writtenAt.Compare(a.writtenAt) })

	var total uint64
	for i, e := range newestFirst {
		total += e.bytes
		var limit string
		switch {
		case KeyOf(e.Job) == exempt:
			continue
		case time.Since(e.writtenAt) > s.retention.Age:
			limit = "age"
		case total > s.retention.Bytes:
			limit = "size"
		case i >= s.retention.Reports:
			limit = "count"
		default:
			continue
		}
		s.expire(e, limit)
	}
}

// expire removes a report, and logs which limit it was over.
func (s *Store) expire(e *entry, limit string) {
	s.remove(KeyOf(e.Job))
	line := s.log.Info()
	if e.Container != "" {
		line.Str("container", e.Container)
	}
	line.Uint32("uid", e.UID).Str("job", e.Name().ID).Str("limit", limit).Msg("report expired")
}

// Usage returns how many reports are on disk, and their size.
func (s *Store) Usage() (reports int, bytes uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entries := range s.users {
		for _, e := range entries {
			if e.bytes > 0 {
				reports++
				bytes += e.bytes
			}
		}
	}
	return reports, bytes
}
