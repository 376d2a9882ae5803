package report

// These methods follow the order in which [WriteJSON] writes the fields. An entry with any other field is left to the
// JSON library, so a new field needs no line here to be read, only to be read quickly.

func (s *scanner) mark(m *Mark) {
	s.expect(`{"name":`)
	m.Name = s.str()
	if s.skip(`,"kind":`) {
		m.Kind = s.str()
	}
	s.expect(`,"processes":`)
	m.Processes = s.integer()
	s.expect(`,"peak_private_bytes":`)
	m.PeakPrivateBytes = s.maybeSize()
	s.expect(`,"leaked":`)
	m.Leaked = s.integer()
	s.expect(`,"peak_at_ms":`)
	m.PeakAt = s.maybeMillis()
	s.expect(`,"peak_shared_bytes":`)
	m.PeakSharedBytes = s.maybeSize()
	s.expect(`,"peak_memory_bytes":`)
	m.PeakMemoryBytes = s.maybeSize()
	s.expect(`,"peak_memory_at_ms":`)
	m.PeakMemoryAt = s.maybeMillis()
	s.growth(&m.Growth)
	s.expect(`,"started_ms":`)
	m.Started = s.millis()
	s.expect(`,"ended_ms":`)
	m.Ended = s.millis()
	s.expect(`,"duration_ms":`)
	m.Duration = s.maybeMillis()
	s.timing(&m.Timing)
	s.expect(`,"retries":`)
	m.Retries = s.maybeInteger()
	s.expect(`,"spans":[`)
	m.Spans = s.spans.take(1)
	s.span(&m.Spans[0])
	for !s.failed && s.skip(",") {
		m.Spans = append(m.Spans, Span{})
		s.span(&m.Spans[len(m.Spans)-1])
	}
	s.expect("]}")
}

func (s *scanner) span(span *Span) {
	s.expect(`{"started_ms":`)
	span.Started = s.millis()
	s.expect(`,"ended_ms":`)
	span.Ended = s.millis()
	s.expect(`,"duration_ms":`)
	span.Duration = s.maybeMillis()
	s.timing(&span.Timing)
	s.expect(`,"process":`)
	span.Process = s.maybeString()
	s.expect(`,"outcome":`)
	span.Outcome = s.maybeString()
	s.expect(`,"peak_memory_bytes":`)
	span.PeakMemoryBytes = s.maybeSize()
	s.growth(&span.Growth)
	s.expect("}")
}

func (s *scanner) growth(g *Growth) {
	s.expect(`,"grew_bytes":`)
	g.GrewBytes = s.maybeSize()
	s.expect(`,"kept_bytes":`)
	if !s.skip("null") {
		g.KeptBytes = s.changes.hold(s.signed())
	}
	g.KeptMayBeGarbage = s.skip(`,"kept_may_be_garbage":true`)
}

func (s *scanner) timing(t *Timing) {
	s.expect(`,"cpu_ms":`)
	t.CPU = s.maybeMillis()
	s.expect(`,"cpu_wait_ms":`)
	t.CPUWait = s.maybeMillis()
	s.expect(`,"starved_ms":`)
	t.Starved = s.maybeMillis()
	s.expect(`,"pace":`)
	t.Pace = (*Pace)(s.maybeString())
}

func (s *scanner) sample(sample *Sample) {
	s.expect(`{"at_ms":`)
	sample.At = s.millis()
	s.expect(`,"processes":`)
	sample.Processes = s.integer()
	s.expect(`,"rss_bytes":`)
	sample.RSSBytes = s.unsigned()
	s.expect(`,"private_bytes":`)
	sample.PrivateBytes = s.unsigned()
	if s.skip(`,"shared_bytes":`) {
		sample.SharedBytes = s.maybeSize()
	}
	s.expect(`,"private_bytes_by_role":{`)
	sample.ByRole = s.sizesByName()
	if s.skip(`,"private_bytes_by_label":{`) {
		sample.ByLabel = s.sizesByName()
	}
	s.expect("}")
}

func (s *scanner) sizesByName() map[string]uint64 {
	sizes := s.emptyMap()
	if s.skip("}") {
		return sizes
	}
	for hasMore := true; hasMore && !s.failed; hasMore = s.skip(",") {
		name := s.str()
		s.expect(":")
		sizes[name] = s.unsigned()
	}
	s.expect("}")
	return sizes
}
