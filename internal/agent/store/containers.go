package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/agentapi"
)

// A container that uses more than 1/fairShares of a limit is treated as flooding the store.
const fairShares = 16

// trimContainers applies the limits that all containers share. It removes the oldest reports first, unless
// a container is over its fair share. Then the container that uses the most loses its own reports first.
func (s *Store) trimContainers(exempt Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return
	}
	containers := s.groupByContainer(exempt)
	s.applyLimit(containers, "size", s.retention.Bytes, func(e *entry) uint64 { return e.bytes })
	s.applyLimit(containers, "count", uint64(s.retention.Reports), func(*entry) uint64 { return 1 })
}

// container has the finished reports of one container, from all its users and namespaces.
type container struct {
	// removable is oldest first, and does not include exempt.
	removable []*entry
	exempt    *entry
	// usage is in the unit of the limit that is being applied.
	usage uint64
}

func (s *Store) groupByContainer(exempt Key) []*container {
	byName := map[string]*container{}
	for owner, entries := range s.users {
		name, _, _ := strings.Cut(owner.Namespace, NestingSeparator)
		for _, e := range entries {
			if name == "" || e.State == agentapi.Open {
				continue
			}
			c := cmp.Or(byName[name], new(container))
			byName[name] = c
			if KeyOf(e.Job) == exempt {
				c.exempt = e
			} else {
				c.removable = append(c.removable, e)
			}
		}
	}
	for _, c := range byName {
		slices.SortFunc(c.removable, func(a, b *entry) int { return a.writtenAt.Compare(b.writtenAt) })
	}
	return slices.Collect(maps.Values(byName))
}

// applyLimit removes reports until their total cost is within the limit.
func (s *Store) applyLimit(containers []*container, limitName string, limit uint64, cost func(*entry) uint64) {
	var total uint64
	for _, c := range containers {
		c.usage = 0
		if c.exempt != nil {
			c.usage = cost(c.exempt)
		}
		for _, e := range c.removable {
			c.usage += cost(e)
		}
		total += c.usage
	}
	// Containers within their fair share rank the same, so that age decides among them.
	share := limit / fairShares
	compare := func(a, b *container) int {
		return cmp.Or(cmp.Compare(max(a.usage, share), max(b.usage, share)), compareAge(a, b))
	}
	for total > limit {
		next := slices.MaxFunc(containers, compare)
		if len(next.removable) == 0 {
			// One huge exempt report must not displace all others. It goes uncounted, and the next trim removes it.
			total -= next.usage
			containers = slices.DeleteFunc(slices.Clone(containers), func(c *container) bool { return c == next })
			continue
		}
		oldest := next.removable[0]
		next.removable = next.removable[1:]
		next.usage -= cost(oldest)
		total -= cost(oldest)
		s.expire(oldest, limitName)
	}
}

// compareAge ranks the container with the oldest removable report highest, and one that has none lowest.
func compareAge(a, b *container) int {
	if len(a.removable) == 0 || len(b.removable) == 0 {
		return cmp.Compare(len(a.removable), len(b.removable))
	}
	return b.removable[0].writtenAt.Compare(a.removable[0].writtenAt)
}
