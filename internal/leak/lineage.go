package leak

import (
	"context"
	"errors"
	"time"

	"github.com/brood/brood/procfs"
)

// ID names one process of brood's /proc, whatever becomes of its PID.
type ID struct {
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
}

// Member returns the ID as package procfs takes it.
func (id ID) Member() procfs.Member { return procfs.Member{PID: id.PID, StartTicks: &id.StartTicks} }

// Runs reports whether the process is alive, or cannot be shown not to be.
func (id ID) Runs() bool {
	stat, err := procfs.Default().Stat(id.PID)
	return !errors.Is(err, procfs.ErrGone) && (err != nil || stat.StartTicks == id.StartTicks && !stat.Ended())
}

// LineageFunc fetches the lineage as it is now. It returns nil and no error if
// there is no agent. An error blocks every tree, since any might be in an open job.
type LineageFunc func(context.Context) (*Lineage, error)

// Lineage is what the agent knows of live processes and /proc does not. A
// process that it lacks is judged as without the agent.
type Lineage struct {
	Processes []Origin `json:"processes"`
}

// Origin tells where one live process comes from.
type Origin struct {
	ID
	// Creator is nil if unknown.
	Creator *Creator `json:"creator"`
	// Browser is the browser that the process belongs to, even if that has ended.
	// A browser belongs to itself.
	Browser *ID `json:"browser"`
	// Role is named as in reports, and empty for none.
	Role string `json:"role,omitempty"`
	// Adopted says that the process is older than the agent, so that its true
	// creator is unknown.
	Adopted bool `json:"adopted,omitempty"`
	// Jobs are those that the process is a member of, open or ended, innermost first.
	Jobs []Job `json:"jobs,omitempty"`
}

// Creator is the process that started another.
type Creator struct {
	ID
	Name  string `json:"name"`
	Ended bool   `json:"ended"`
	// EndedAt, Code and Signal are nil while it runs, and where they are unknown.
	EndedAt *time.Time `json:"ended_at"`
	Code    *int       `json:"code"`
	Signal  *int       `json:"signal"`
}

// Job is a job on the agent. Each user has IDs of their own.
type Job struct {
	ID   string `json:"id"`
	UID  uint32 `json:"uid"`
	Open bool   `json:"open"`
}
