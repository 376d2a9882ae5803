package model

// freeList recycles what every process needs only while it runs, so that a storm
// of forks leaves no garbage to collect.
type freeList[T any] struct{ free []*T }

const maxFree = 256

// take returns a zeroed T.
func (s *freeList[T]) take() *T {
	n := len(s.free)
	if n == 0 {
		return new(T)
	}
	item := s.free[n-1]
	s.free = s.free[:n-1]
	return item
}

func (s *freeList[T]) give(item *T) {
	*item = *new(T)
	if len(s.free) < maxFree {
		s.free = append(s.free, item)
	}
}
