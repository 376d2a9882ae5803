package report

// HasMemory reports whether the report knows the job's peak of memory. An older
// report does not, nor does one whose shared memory could not be measured.
func (r *Report) HasMemory() bool { return r.Totals.PeakMemoryBytes != nil }

// Headline returns the job's peak of memory and its moment. Without
// [Report.HasMemory] it returns the private peak, which may be unknown too.
func (r *Report) Headline() (bytes *uint64, at *Millis) {
	return r.Totals.orPrivate(r.Totals.PeakPrivateBytes, r.Totals.PeakAt)
}

// Headline is [Report.Headline] for a browser.
func (b Browser) Headline() (bytes *uint64, at *Millis) {
	return b.orPrivate(b.PeakPrivateBytes, b.PeakAt)
}

// Headline is [Report.Headline] for a mark.
func (m Mark) Headline() (bytes *uint64, at *Millis) {
	return m.orPrivate(m.PeakPrivateBytes, m.PeakAt)
}

// Headline returns the private and shared memory that a leak holds, or the
// private memory alone where the shared is unknown.
func (l *Leak) Headline() *uint64 {
	if l.PrivateBytes == nil || l.SharedBytes == nil {
		return l.PrivateBytes
	}
	return new(*l.PrivateBytes + *l.SharedBytes)
}

func (p MemoryPeak) orPrivate(private *uint64, at *Millis) (*uint64, *Millis) {
	if p.PeakMemoryBytes == nil {
		return private, at
	}
	return p.PeakMemoryBytes, p.PeakMemoryAt
}
