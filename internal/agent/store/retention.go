package store

import (
	"slices"
	"time"

	"github.com/brood/brood/internal/agentapi"
)

// Retention bounds what is kept for each user, so that none can displace
// another's reports. Containers come and go, so all of them together get as much as one user.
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

// trim spares open jobs, and the one whose report is about to be read.
func (s *Store) trim(owner Owner, spare Key) {
	if s.trimOwner(owner, spare); owner.Namespace != "" {
		s.trimContainers(spare)
	}
}

func (s *Store) trimOwner(owner Owner, spare Key) {
	if s.root == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	newestFirst := slices.DeleteFunc(slices.Clone(s.users[owner]), func(e *entry) bool { return e.State == agentapi.Open })
	slices.SortStableFunc(newestFirst, func(a, b *entry) int { return b.writtenAt.Compare(a.writtenAt) })

	room, full := s.retention.Bytes, false
	for i, e := range newestFirst {
		full = full || e.bytes > room
		room -= min(room, e.bytes)
		var limit string
		switch {
		case KeyOf(e.Job) == spare:
			continue
		case time.Since(e.writtenAt) > s.retention.Age:
			limit = "age"
		case full:
			limit = "size"
		case i >= s.retention.Reports:
			limit = "count"
		default:
			continue
		}
		s.expire(e, limit)
	}
}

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
				reports, bytes = reports+1, bytes+e.bytes
			}
		}
	}
	return reports, bytes
}
