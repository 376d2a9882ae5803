package report

// The headline is the one figure of memory that views lead with: private plus shared memory,
// or private memory alone where the shared part is unknown.

// HasMemory reports whether the job's peak of private plus shared memory is known.
func (r *Report) HasMemory() bool { return r.Totals.PeakMemoryBytes != nil }

// Headline returns the job's peak and its moment. Without [Report.HasMemory] that is
// the private peak, which may be unknown too.
func (r *Report) Headline() (bytes *uint64, at *Millis) {
	return r.Totals.orPrivate(r.Totals.PeakPrivateBytes, r.Totals.PeakAt)
}

// SharedAtHeadline returns how much of the peak of memory was shared. It is nil
// if the report has no breakdown of that peak.
func (r *Report) SharedAtHeadline() *uint64 {
	if !r.HasMemory() || len(r.AtMemoryPeak) == 0 {
		return nil
	}
	var shared uint64
	for _, part := range r.AtMemoryPeak {
		shared = min(shared+part.SharedBytes, *r.Totals.PeakMemoryBytes)
	}
	return &shared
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
