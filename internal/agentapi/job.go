package agentapi

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/report"
)

// Job is a line of the agent's list.
type Job struct {
	ID string `json:"id"`
	// Serial counts the uses of the ID by its user, from 1.
	Serial int    `json:"serial"`
	UID    uint32 `json:"uid"`
	// Namespace and Container are set for a job that was opened from inside a container. The first names its
	// PID namespace for ever. The second is the engine's ID for it or, if no cgroup shows one, the same.
	Namespace string     `json:"namespace,omitempty"`
	Container string     `json:"container,omitempty"`
	State     State      `json:"state"`
	StartedAt *time.Time `json:"started_at"`
	// Outcome is nil unless the job is Finished.
	Outcome *Outcome `json:"outcome"`
	// Problem says what went wrong on disk.
	Problem string `json:"problem,omitempty"`
}

// Name returns the name that means this job even when its ID is used again.
func (j Job) Name() Name {
	return Name{ID: j.ID + "@" + strconv.Itoa(j.Serial), User: &j.UID, Container: j.Namespace}
}

// State is where a job is in its life.
type State string

// The states.
const (
	Open     State = "open"
	Finished State = "finished"
	// Lost is a finished job whose report could not be stored, or is damaged.
	Lost State = "lost"
)

// Outcome is the gist of a finished job's report.
type Outcome struct {
	Complete         bool    `json:"complete"`
	Processes        int     `json:"processes"`
	Leaked           int     `json:"leaked"`
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	// PeakSharedBytes and PeakMemoryBytes are nil for a job that an older agent closed.
	PeakSharedBytes *uint64 `json:"peak_shared_bytes"`
	PeakMemoryBytes *uint64 `json:"peak_memory_bytes"`
}

// Memory is an open job's private and shared memory at one moment.
type Memory struct {
	Bytes uint64 `json:"memory_bytes"`
}

// JobList is oldest first.
type JobList struct {
	Jobs []Job `json:"jobs"`
}

// Name says which job is meant.
type Name struct {
	// ID means its latest use, and ID@SERIAL one in particular.
	ID string
	// User is the owner. Only root may name another than itself.
	User *uint32
	// Container is the start of a job's Container, or its Namespace. Only root may name another than its own.
	Container string
}

// StartRequest opens a job. It has either Root or Thread.
type StartRequest struct {
	// ID is made up by the agent if it is empty.
	ID string `json:"id,omitempty"`
	// Root is a running process to adopt.
	Root *Root `json:"root,omitempty"`
	// Thread is one of the caller's. The next process that it creates is the root.
	Thread       int  `json:"thread,omitempty"`
	MaxProcesses int  `json:"max_processes,omitempty"`
	FullArgv     bool `json:"full_argv,omitempty"`
	// Containers counts those that the job asks Docker for. ContainerNames names, by
	// their IDs, those that exist already. Both need the feature [Containers].
	Containers     bool              `json:"containers,omitempty"`
	ContainerNames map[string]string `json:"container_names,omitempty"`
	// CI is copied into the report.
	CI *report.CI `json:"ci,omitempty"`
}

// Root is a process, bound to its start if that is given.
type Root struct {
	PID        int     `json:"pid"`
	StartTicks *uint64 `json:"start_ticks,omitempty"`
}

// MaxGrace bounds StopRequest.Grace.
const MaxGrace = 24 * time.Hour

// StopRequest says how to end a job.
type StopRequest struct {
	// Grace is how long to wait for members that would be leaked.
	Grace report.Millis `json:"grace_ms,omitempty"`
	Keep  []string      `json:"keep,omitempty"`
	// Excuse lists PIDs that, like the caller's, are no leaks.
	Excuse []int `json:"excuse,omitempty"`
}

// NotStoredHeader comes with a final report that is not on disk, and says why.
const NotStoredHeader = "Brood-Not-Stored"

// JustClosedHeader comes with the answer to the stop that has closed the job, and with no later one.
const JustClosedHeader = "Brood-Just-Closed"

// JobHeader comes with the answer to a stop, and says which job that was, as UID/ID@SERIAL.
const JobHeader = "Brood-Job"

// NamespaceHeader comes with a JobHeader, and has the job's Namespace unless that is empty.
const NamespaceHeader = "Brood-Namespace"

// Header returns the job's JobHeader.
func (j Job) Header() string { return fmt.Sprintf("%d/%s", j.UID, j.Name().ID) }

func nameInHeader(value string) (name Name, ok bool) {
	name.User = new(uint32)
	_, err := fmt.Sscanf(value, "%d/%s", name.User, &name.ID)
	return name, err == nil
}

// ExitLine is a line of the exit stream. It has one of its fields.
type ExitLine struct {
	Exit *Exit `json:"exit,omitempty"`
	// Notice is the last line, and says why the stream ends.
	Notice string `json:"notice,omitempty"`
}

// Exit is a process that has ended.
type Exit struct {
	ID               string         `json:"id"`
	PID              int            `json:"pid"`
	StartTicks       uint64         `json:"start_ticks"`
	UID              uint32         `json:"uid"`
	Name             string         `json:"name"`
	Executable       string         `json:"executable"`
	Role             report.Role    `json:"role"`
	Jobs             []Membership   `json:"jobs,omitempty"`
	At               time.Time      `json:"at"`
	Code             *int           `json:"code"`
	Signal           *int           `json:"signal"`
	OOMKilled        *bool          `json:"oom_killed"`
	Crashed          bool           `json:"crashed"`
	CPU              *report.Millis `json:"cpu_ms"`
	RSSBytes         *uint64        `json:"rss_bytes"`
	PrivateBytes     *uint64        `json:"private_bytes"`
	PeakRSSBytes     *uint64        `json:"peak_rss_bytes"`
	PeakPrivateBytes *uint64        `json:"peak_private_bytes"`
}

// MaxIDBytes bounds a job's ID.
const MaxIDBytes = 128

// CheckID accepts only what is safe in a file's name, a URL and a log.
func CheckID(id string) error {
	valid := id != "" && len(id) <= MaxIDBytes
	for i, c := range id {
		word := c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		valid = valid && (word || i > 0 && strings.ContainsRune(".:+-", c))
	}
	if !valid {
		return fmt.Errorf("invalid job ID %q: use 1 to %d ASCII letters, digits and _, and after the first also . : + -", report.Shorten(id, 40), MaxIDBytes)
	}
	return nil
}

// SplitName takes ID or ID@SERIAL apart. Without a serial, that is 0.
func SplitName(name string) (id string, serial int, err error) {
	id, digits, numbered := strings.Cut(name, "@")
	if !numbered {
		return id, 0, CheckID(id)
	}
	if serial, err = strconv.Atoi(digits); err != nil || serial < 1 || strconv.Itoa(serial) != digits {
		return "", 0, fmt.Errorf("invalid job ID %q: what follows @ is a serial from `brood job list`", report.Shorten(name, 40))
	}
	return id, serial, CheckID(id)
}
