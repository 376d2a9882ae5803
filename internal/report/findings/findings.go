// Package findings is the document that brood ps, leaks and reap print: the
// browser trees on a host, the verdict on each, and what became of them.
package findings

import (
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
)

// Scan is the result of one scan of the host's processes.
type Scan struct {
	// Trees is never nil. The heaviest is first.
	Trees []Tree `json:"trees"`
	// Pressure is nil unless a tree was judged.
	Pressure *pressure.Reading `json:"pressure,omitempty"`
	// Warnings say why trees may be missing.
	Warnings []string `json:"warnings"`
}

// Tree is one of: a browser with all that belongs to it, a driver with its browsers, the remains
// of a browser, or a left-over owner with all that it started. Its strings are arbitrary bytes.
type Tree struct {
	RootPID        int    `json:"root_pid"`
	RootStartTicks uint64 `json:"root_start_ticks"`
	// Name is that of the root's program.
	Name string `json:"name"`
	// Judgement is nil in the list of brood ps.
	*Judgement
	// Processes and the sizes leave out the kept members. A size is nil if it is
	// unknown for any of the other members.
	Processes      int     `json:"processes"`
	FootprintBytes *uint64 `json:"footprint_bytes"`
	RSSBytes       *uint64 `json:"rss_bytes"`
	PrivateBytes   *uint64 `json:"private_bytes"`
	Memory
	// Profile is the path of the first of Profiles that has one.
	Profile *string `json:"profile"`
	Harness string  `json:"harness,omitempty"`
	// Desktop is set if the tree may hold a person's browser.
	Desktop    bool    `json:"desktop"`
	Orphaned   bool    `json:"orphaned"`
	UID        *uint32 `json:"uid"`
	AgeSeconds float64 `json:"age_seconds"`
	// Owner started the root, and its name includes its script. Without the
	// agent, the owner of an orphan is unknown.
	Owner *agentapi.Creator `json:"owner"`
	// HeldBy lists the live owners of a held tree's browsers: the processes to end.
	HeldBy []process.ID `json:"held_by,omitempty"`
	// Jobs are the root's, innermost first.
	Jobs []agentapi.Membership `json:"jobs,omitempty"`
	// Members has the root first, and each process before its descendants.
	Members []Member `json:"members"`
	// Profiles has an entry for each browser that names one.
	Profiles []Profile `json:"-"`
}

// Root returns the identity of the tree's root.
func (t Tree) Root() process.ID { return process.ID{PID: t.RootPID, StartTicks: t.RootStartTicks} }

// Endable reports whether the rules permit ending the tree.
func (t Tree) Endable() bool {
	return t.Judgement != nil && t.Verdict == Leaked && len(t.BlockedBy) == 0
}

// Sum adds two sizes. It is unknown if either is, or if it does not fit.
func Sum(a, b *uint64) *uint64 {
	if a == nil || b == nil || *a+*b < *a {
		return nil
	}
	return new(*a + *b)
}

// Member is one live process of a tree.
type Member struct {
	process.ID
	PPID int `json:"ppid"`
	// Depth is 0 for the root. A detached helper counts as its browser's child.
	Depth int `json:"depth"`
	// Role is nil for a shell above the browser, and for what a driver starts beside it.
	Role *string `json:"role"`
	// Family is set for a browser, a driver, and the root of what remains of a browser.
	Family     string `json:"family,omitempty"`
	Name       string `json:"name"`
	Executable string `json:"executable,omitempty"`
	Script     string `json:"script,omitempty"`
	// Flags are a browser's flags, without those that can hold secrets.
	Flags          []string `json:"flags,omitempty"`
	FootprintBytes *uint64  `json:"footprint_bytes"`
	RSSBytes       *uint64  `json:"rss_bytes"`
	PrivateBytes   *uint64  `json:"private_bytes"`
	Memory
	// Kept is set if --keep names the process or an ancestor below the root.
	Kept bool `json:"kept,omitempty"`
}

// RoleName returns the member's role, or "" for none.
func (m Member) RoleName() string {
	if m.Role == nil {
		return ""
	}
	return *m.Role
}

// Profile is a browser's profile directory, as seen while the browser ran.
type Profile struct {
	Browser process.ID
	// Path is absolute, or empty if the command line is ambiguous.
	Path string
	// UID and GID are the browser's.
	UID, GID uint32
	// File is the directory that Path led the browser to, or nil for none.
	File *process.FileID
	// Resolved is Path without links.
	Resolved string
	// Err, unless nil, is a reason not to remove the directory.
	Err error
}

// Judgement says what a tree is, and what forbids ending it.
type Judgement struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// BlockedBy is never nil.
	BlockedBy []Blocker `json:"blocked_by"`
	// Why explains each of BlockedBy.
	Why map[Blocker]string `json:"blocked_why"`
}

// Verdict is what an orphaned tree is.
type Verdict string

const (
	Desktop Verdict = "desktop"
	Held    Verdict = "held"
	InUse   Verdict = "in_use"
	Leaked  Verdict = "leaked"
)

// Blocker is a rule that forbids ending a tree.
type Blocker string

// The blockers, in the order in which they are listed.
const (
	Age        Blocker = "age"
	Weight     Blocker = "weight"
	Pressure   Blocker = "pressure"
	Terminal   Blocker = "terminal"
	Busy       Blocker = "busy"
	Managed    Blocker = "managed"
	Exempt     Blocker = "exempt"
	Unreadable Blocker = "unreadable"
)
