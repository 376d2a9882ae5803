package agentapi

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// Lineage is what the agent knows of live processes and /proc does not.
type Lineage struct {
	Processes []Origin `json:"processes"`
}

// Origin tells where one live process comes from.
type Origin struct {
	process.ID
	// Creator is nil if unknown.
	Creator *Creator `json:"creator"`
	// Browser is the browser that the process belongs to, even if that has ended.
	// A browser belongs to itself.
	Browser *process.ID `json:"browser"`
	// Role is named as in reports, and empty for none.
	Role string `json:"role,omitempty"`
	// Family is set with Role. An agent that does not send it knows only Chromium.
	Family string `json:"family,omitempty"`
	// StartScripts are the scripts that the process ran before it exec'd its program.
	StartScripts []string `json:"start_scripts,omitempty"`
	// Adopted says that the process is older than the agent, so that its true
	// creator is unknown.
	Adopted bool `json:"adopted,omitempty"`
	// Jobs are those that the process is a member of, open or ended, innermost first.
	Jobs []Membership `json:"jobs,omitempty"`
}

// Creator is the process that started another.
type Creator struct {
	process.ID
	Name string `json:"name"`
	// Script is named as in reports.
	Script string `json:"script,omitempty"`
	Ended  bool   `json:"ended"`
	// EndedAt, Code and Signal are nil while it runs, and where they are unknown.
	EndedAt *time.Time `json:"ended_at"`
	Code    *int       `json:"code"`
	Signal  *int       `json:"signal"`
}

// Membership names a job that a process is in. Each user, and each container, has IDs of its own.
type Membership struct {
	ID   string `json:"id"`
	UID  uint32 `json:"uid"`
	Open bool   `json:"open"`
	// Namespace is as in a Job.
	Namespace string `json:"namespace,omitempty"`
}
