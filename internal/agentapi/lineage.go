package agentapi

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
)

// Lineage has the facts about live processes that the agent has recorded and /proc does not show.
type Lineage struct {
	Processes []Origin `json:"processes"`
}

// Origin says where one live process comes from.
type Origin struct {
	process.ID
	// Creator is nil if unknown.
	Creator *Creator `json:"creator"`
	// Browser is the browser that the process belongs to, even if that has ended.
	// A browser belongs to itself.
	Browser *process.ID `json:"browser"`
	// Role is the process's role in its browser, spelled as in reports. It is empty for no role.
	Role string `json:"role,omitempty"`
	// Family is the browser's family. It is set whenever Role is.
	Family string `json:"family,omitempty"`
	// StartScripts are the scripts that the process ran before it exec'd its program.
	StartScripts []string `json:"start_scripts,omitempty"`
	// Adopted is true if the process is older than the agent. Creator is then only its parent at the agent's start.
	Adopted bool `json:"adopted,omitempty"`
	// Jobs lists the open and finished jobs that the process is a member of, innermost first.
	Jobs []Membership `json:"jobs,omitempty"`
}

// Creator is the process that started another.
type Creator struct {
	process.ID
	Name string `json:"name"`
	// Script is the script that it runs, as in reports.
	Script string `json:"script,omitempty"`
	Ended  bool   `json:"ended"`
	// EndedAt, Code and Signal are nil while it runs, and where they are unknown.
	EndedAt *time.Time `json:"ended_at"`
	Code    *int       `json:"code"`
	Signal  *int       `json:"signal"`
}

// Membership names a job that a process is in. An ID is unique only for one user in one container.
type Membership struct {
	ID   string `json:"id"`
	UID  uint32 `json:"uid"`
	Open bool   `json:"open"`
	// Namespace is the job's [Job.Namespace].
	Namespace string `json:"namespace,omitempty"`
}
