package model

// spares recycles what every process needs only while it runs, so that a storm
// of forks leaves no garbage to collect.
type spares[T any] struct{ free []*T }

const maxSpares = 256

// take returns a zeroed T.
func (s *spares[T]) take() *T {
	n := len(s.free)
	if n == 0 {
		return new(T)
	}
	item := s.free[n-1]
	s.free = s.free[:n-1]
	return item
}

func (s *spares[T]) give(item *T) {
	*item = *new(T)
	if len(s.free) < maxSpares {
		s.free = append(s.free, item)
	}
}
