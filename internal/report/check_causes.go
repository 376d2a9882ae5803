package report

// causes checks the figures that say what a job is stuck on, and why it has failed.
func (c *rangeCheck) causes(r *Report) {
	for _, chain := range r.Stuck {
		c.times("stuck", &chain.Since)
		c.counts("stuck", chain.Others)
		for _, link := range chain.Links {
			if link.Wait != nil {
				c.wait("stuck", link.Wait)
			}
		}
	}
	for _, refusal := range r.Limits {
		c.times("limits", &refusal.At, &refusal.LastAt)
		c.counts("limits", refusal.Count)
		if use := refusal.UsedMost; use != nil {
			c.sizes("limits", &use.Amount)
		}
	}
	for _, d := range r.Deaths {
		c.sender("deaths", d.Sender)
	}
}

func (c *rangeCheck) activity(a *Activity) {
	c.cpus("processes", a.CPUs)
	for i := range a.Waits {
		c.wait("processes", &a.Waits[i])
	}
}

func (c *rangeCheck) wait(where string, w *Wait) {
	c.counts(where, w.PIDs...)
	c.sizes(where, &w.UnreadBytes)
	c.durations(where, w.Silent)
	c.times(where, w.Opened)
	for i := range w.Outsiders {
		c.sender(where, &w.Outsiders[i])
	}
}

func (c *rangeCheck) sender(where string, s *Sender) {
	if s != nil {
		c.counts(where, s.PID)
	}
}
