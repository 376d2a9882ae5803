package report

import "encoding/json"

// Process is one thread group, from its creation to its end.
type Process struct {
	ID         string `json:"id"`
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
	// NamespacePID is its PID in the job's container. It is set only for a reader on the host.
	NamespacePID int `json:"namespace_pid,omitempty"`
	// Parent is the process's creator, and nil for the job's root.
	Parent *string `json:"parent"`
	// Browser is the root of the browser that the process belongs to.
	Browser *string `json:"browser"`
	Role    Role    `json:"role"`
	// Container is the ID of one of the report's containers.
	Container string `json:"container,omitempty"`
	// Program is shared between processes, and never nil.
	*Program
	// Mark is the innermost mark under which the process was created.
	Mark string `json:"mark,omitempty"`
	// PeakMark is the innermost mark that applied at the private peak. Chromium
	// starts a spare renderer during the test before, so Mark can name that test.
	PeakMark *string `json:"peak_mark,omitempty"`
	// Started is negative for a process that is older than the job.
	Started Millis `json:"started_ms"`
	Timing
	PeakRSSBytes     *uint64 `json:"peak_rss_bytes"`
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	// Adopted is set for a process that ran before the job began.
	Adopted bool `json:"adopted,omitempty"`
	// ParentInferred says that the creator was never seen, or was folded, and
	// that Parent is the nearest known ancestor.
	ParentInferred bool `json:"parent_inferred,omitempty"`
	Crashed        bool `json:"crashed,omitempty"`
	Leaked         bool `json:"leaked"`
	// Kept is set for a process that would be leaked but for --keep.
	Kept bool `json:"kept,omitempty"`
	// Now is read from /proc for a process that still runs, or ran when the job was stopped.
	Now *Now `json:"now,omitempty"`
	// Exit is nil while the process runs.
	Exit *Exit `json:"exit"`
}

// Program is what a process ran last. Its strings are arbitrary bytes.
type Program struct {
	// Label is what a person would call the process, such as "jest worker".
	Label      string `json:"label,omitempty"`
	Name       string `json:"name"`
	Executable string `json:"executable"`
	// Script is the base name of what an interpreter ran.
	Script string `json:"script,omitempty"`
	// StartScripts are the scripts that the process ran before it exec'd this program.
	StartScripts []string `json:"start_scripts,omitempty"`
	// Flags are a browser's flags, without those that can hold secrets.
	Flags []string `json:"flags,omitempty"`
	// Argv is the whole command line, under --full-argv.
	Argv []string `json:"argv,omitempty"`
	// ArgvTruncated says that the end of the command line was not seen.
	ArgvTruncated bool `json:"argv_truncated,omitempty"`
	// UID is the real user.
	UID *uint32 `json:"uid"`
}

// Memory is what a process holds at one moment.
type Memory struct {
	RSSBytes     *uint64 `json:"rss_bytes"`
	PrivateBytes *uint64 `json:"private_bytes"`
}

// Now is what a running process holds and does.
type Now struct {
	Memory
	// Ports lists the TCP ports on which it listens. It is nil if they are unknown.
	Ports []uint16 `json:"ports"`
	// HoldsOutput means that it has the pipe of the job's stdout or stderr open,
	// so the pipe's reader waits for it.
	HoldsOutput *bool `json:"holds_output"`
	Activity
}

// Exit is how a process ended. One that was observed has either a Code or a
// Signal; one that was only inferred has neither.
type Exit struct {
	Code      *int  `json:"code"`
	Signal    *int  `json:"signal"`
	OOMKilled *bool `json:"oom_killed"`
	Memory
	At *Millis `json:"at_ms"`
	// NoticedAt is when brood found the process gone, if At is unknown.
	NoticedAt *Millis `json:"noticed_at_ms,omitempty"`
	// Sender is who sent the signal that ended it, if that is known and the reader may see it.
	Sender *Sender `json:"sender,omitempty"`
}

// Role is a process's part in a browser. It is empty, and null in JSON, for none.
type Role string

// MarshalJSON implements json.Marshaler.
func (r Role) MarshalJSON() ([]byte, error) {
	if r == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(r))
}
