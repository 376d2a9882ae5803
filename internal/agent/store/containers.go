package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/brood/brood/internal/agentapi"
)

// fairShares divides the containers' room. A container may hold one share before it counts as flooding the store.
const fairShares = 16

// trimContainers takes the oldest report of all, unless a container holds more than its share.
// Then the one that holds the most displaces its own reports, and no other's.
func (s *Store) trimContainers(spare Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return
	}
	holdings := s.holdings(spare)
	s.trimHoldings(holdings, "size", s.retention.Bytes, func(e *entry) uint64 { return e.bytes })
	s.trimHoldings(holdings, "count", uint64(s.retention.Reports), func(*entry) uint64 { return 1 })
}

// holding is the finished reports of a container, with all its users and namespaces.
type holding struct {
	// expirable is oldest first, and lacks the report that is spared.
	expirable []*entry
	spared    *entry
	weight    uint64
}

func (s *Store) holdings(spare Key) []*holding {
	byContainer := map[string]*holding{}
	for owner, entries := range s.users {
		container, _, _ := strings.Cut(owner.Namespace, Inside)
		for _, e := range entries {
			if container == "" || e.State == agentapi.Open {
				continue
			}
			h := cmp.Or(byContainer[container], new(holding))
			if byContainer[container] = h; KeyOf(e.Job) == spare {
				h.spared = e
			} else {
				h.expirable = append(h.expirable, e)
			}
		}
	}
	for _, h := range byContainer {
		slices.SortFunc(h.expirable, func(a, b *entry) int { return a.writtenAt.Compare(b.writtenAt) })
	}
	return slices.Collect(maps.Values(byContainer))
}

// trimHoldings applies one limit.
func (s *Store) trimHoldings(holdings []*holding, limit string, room uint64, weigh func(*entry) uint64) {
	var total uint64
	for _, h := range holdings {
		if h.weight = 0; h.spared != nil {
			h.weight = weigh(h.spared)
		}
		for _, e := range h.expirable {
			h.weight += weigh(e)
		}
		total += h.weight
	}
	// All that keep to their share are equal, so that age decides among them.
	excess := func(h *holding) uint64 { return max(h.weight, room/fairShares) }
	for total > room {
		first := slices.MaxFunc(holdings, func(a, b *holding) int { return cmp.Or(cmp.Compare(excess(a), excess(b)), compareAge(a, b)) })
		if len(first.expirable) == 0 {
			// One huge report must not displace all others, so it goes uncounted until the next trim takes it.
			total, holdings = total-first.weight, slices.DeleteFunc(slices.Clone(holdings), func(h *holding) bool { return h == first })
			continue
		}
		oldest := first.expirable[0]
		first.expirable, first.weight, total = first.expirable[1:], first.weight-weigh(oldest), total-weigh(oldest)
		s.expire(oldest, limit)
	}
}

// compareAge ranks the holding with the oldest report highest, and one with none to give up lowest.
func compareAge(a, b *holding) int {
	if len(a.expirable) == 0 || len(b.expirable) == 0 {
		return cmp.Compare(len(a.expirable), len(b.expirable))
	}
	return b.expirable[0].writtenAt.Compare(a.expirable[0].writtenAt)
}
