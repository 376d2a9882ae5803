package report

import (
	"slices"

	"github.com/brood/brood/internal/text"
)

// Leak is a tree of processes that outlived the job.
type Leak struct {
	Root string `json:"root"`
	// Owner is the process that started Root. It is nil if Root is the job's root.
	Owner *string `json:"owner"`
	// Members holds Root and the leaked processes below it.
	Members  []string `json:"members"`
	Mark     string   `json:"mark,omitempty"`
	RSSBytes *uint64  `json:"rss_bytes"`
	// PrivateBytes divides a page among the processes that share it, so that
	// the leaks add up to what ending them all would free.
	PrivateBytes *uint64 `json:"private_bytes"`
	// SharedBytes is the members' part of the shared memory that they map.
	SharedBytes *uint64 `json:"shared_bytes"`
	Outcome     Outcome `json:"outcome"`
	// Reason explains an outcome of Spared or Survived.
	Reason string `json:"reason,omitempty"`
}

// Label names the tree by its root: "chromium (pid 42) and 11 more". If the root is a shell
// without a script, whose name would not help, the first other program comes before it.
func (l *Leak) Label(index *Index) string {
	isProgram := func(id string) bool {
		p := index.Process(id)
		return p.Script != "" || !p.Names().IsShell()
	}
	label := index.Process(l.Root).TitleWithPID()
	more := len(l.Members) - 1
	if i := slices.IndexFunc(l.Members, isProgram); i >= 0 && !isProgram(l.Root) {
		label = index.Process(l.Members[i]).TitleWithPID() + " under " + label
		more--
	}
	if more > 0 {
		label += " and " + text.Number(more) + " more"
	}
	return label
}

// HeaviestLeaks returns a copy of the leaks, with the one that holds the most memory first.
func (r *Report) HeaviestLeaks() []Leak {
	return SortedBySize(r.Leaks, func(l Leak) *uint64 { return l.Headline() })
}

// Outcome is what brood did about a leak.
type Outcome string

// All outcomes but Left need --kill-leaks or --stop-containers.
const (
	Left     Outcome = "left"
	Ended    Outcome = "ended"
	Survived Outcome = "survived"
	Spared   Outcome = "spared"
)

// Zombie is a member that has ended, and whose parent fails to collect it.
type Zombie struct {
	Process    string `json:"process"`
	ParentPID  int    `json:"parent_pid"`
	ParentName string `json:"parent_name"`
	// ParentNamespacePID is like the NamespacePID of a Sender.
	ParentNamespacePID int `json:"parent_namespace_pid,omitempty"`
}

// Profile is a browser's profile directory that brood was asked to remove.
type Profile struct {
	Path    string `json:"path"`
	Removed bool   `json:"removed"`
	// Reason says why it was left.
	Reason string `json:"reason,omitempty"`
}
