package run

import (
	"cmp"
	"time"

	"github.com/brood/brood/internal/report"
)

// progress is equal for two snapshots if no process and no mark has begun or ended between them.
type progress struct {
	// The counts also cover the processes that a snapshot has no room for.
	begun, alive int
	// latest is the last beginning or end that the snapshot lists.
	latest report.Millis
}

func progressOf(r *report.Report) progress {
	p := progress{begun: r.Totals.Processes}
	for i := range r.Processes {
		member := &r.Processes[i]
		p.latest = max(p.latest, member.Started)
		if exit := member.Exit; exit != nil {
			p.latest = max(p.latest, *cmp.Or(exit.At, exit.NoticedAt, &member.Started))
		} else {
			p.alive++
		}
	}
	for i := range r.Marks {
		for _, span := range r.Marks[i].Spans {
			p.latest = max(p.latest, span.Started)
			if span.Ended < r.Job.Duration { // An open span ends with the snapshot.
				p.latest = max(p.latest, span.Ended)
			}
		}
	}
	return p
}

// stallClock tells from a series of snapshots for how long a job has made no progress, and when to warn of that.
type stallClock struct {
	// first is the stall after which the first warning is due, or zero for none.
	first time.Duration
	// warned is the stall that the last warning was due at, or zero if there has been progress since.
	warned time.Duration

	seen          progress
	since, seenAt report.Millis
}

// observe returns the length of the stall. It errs on the short side.
func (c *stallClock) observe(r *report.Report) time.Duration {
	if now := progressOf(r); now != c.seen {
		c.since = now.latest
		if len(r.Folded) > 0 || now.latest < c.seenAt {
			c.since = r.Job.Duration // The snapshot may not list the last event.
		}
		c.seen = now
		c.warned = 0
	}
	c.seenAt = r.Job.Duration
	return c.stall()
}

func (c *stallClock) stall() time.Duration { return (c.seenAt - c.since).Duration() }

// untilWarning returns how much longer the stall must last for a warning. It returns false if there are none.
func (c *stallClock) untilWarning() (time.Duration, bool) {
	return max(c.first, 2*c.warned) - c.stall(), c.first > 0
}

// takeWarning reports whether a warning is due. The next is then due when the stall has doubled.
func (c *stallClock) takeWarning() (isDue bool) {
	for left, warns := c.untilWarning(); warns && left <= 0; left, warns = c.untilWarning() {
		c.warned = max(c.first, 2*c.warned)
		isDue = true
	}
	return isDue
}
