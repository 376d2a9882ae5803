package report

import "strings"

// scannerMemory holds what a scanner returns. One allocation for each figure would take longer than scanning it, and
// so would collecting them, so the next report uses the same memory.
type scannerMemory struct {
	marks     slab[Mark]
	spans     slab[Span]
	samples   slab[Sample]
	processes slab[Process]
	programs  slab[Program]
	exits     slab[Exit]

	sizes    slab[uint64]
	changes  slab[int64]
	times    slab[Millis]
	integers slab[int]
	users    slab[uint32]
	booleans slab[bool]
	strings  slab[string]

	maps     []map[string]uint64
	usedMaps int
	// text has the bytes of the latest strings. Those are never overwritten.
	text strings.Builder
}

func (m *scannerMemory) reset() {
	for _, slab := range []interface{ reset() }{
		&m.marks, &m.spans, &m.samples, &m.processes, &m.programs, &m.exits,
		&m.sizes, &m.changes, &m.times, &m.integers, &m.users, &m.booleans, &m.strings,
	} {
		slab.reset()
	}
	m.usedMaps = 0
}

func (m *scannerMemory) emptyMap() map[string]uint64 {
	if m.usedMaps == len(m.maps) {
		m.maps = append(m.maps, map[string]uint64{})
	}
	empty := m.maps[m.usedMaps]
	m.usedMaps++
	clear(empty)
	return empty
}

func (m *scannerMemory) newString(content []byte) string {
	const chunkBytes = 16 << 10
	if m.text.Len()+len(content) > m.text.Cap() {
		m.text.Reset()
		m.text.Grow(max(chunkBytes, len(content)))
	}
	m.text.Write(content)
	return m.text.String()[m.text.Len()-len(content):]
}

// slab hands out values from one allocation. When that is used up, it goes on with a larger one.
type slab[T any] struct {
	values []T
	used   int
}

// take returns n zero values.
func (s *slab[T]) take(n int) []T {
	if s.used+n > len(s.values) {
		s.values, s.used = make([]T, max(n, 2*len(s.values))), 0
	}
	s.used += n
	return s.values[s.used-n : s.used : s.used]
}

func (s *slab[T]) hold(value T) *T {
	held := &s.take(1)[0]
	*held = value
	return held
}

func (s *slab[T]) reset() {
	clear(s.values[:s.used])
	s.used = 0
}
