package agentapi

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Job is an entry in the agent's list of jobs.
type Job struct {
	ID string `json:"id"`
	// Serial counts the uses of the ID by its user, from 1.
	Serial int    `json:"serial"`
	UID    uint32 `json:"uid"`
	// Namespace is set for a job that was opened from inside a container. It is a name for the
	// container's PID namespace, and is never used again for another.
	Namespace string `json:"namespace,omitempty"`
	// Container is that container's ID if its cgroup shows one, and otherwise equals Namespace.
	Container string     `json:"container,omitempty"`
	State     State      `json:"state"`
	StartedAt *time.Time `json:"started_at"`
	// Outcome is nil unless the job is Finished.
	Outcome *Outcome `json:"outcome"`
	// Problem says why the report could not be stored or read.
	Problem string `json:"problem,omitempty"`
}

// Name returns a name that still refers to this job after its ID is used again.
func (j Job) Name() Name {
	return Name{ID: j.ID + "@" + strconv.Itoa(j.Serial), User: &j.UID, Container: j.Namespace}
}

// State says whether a job is still tracked, and whether its report can be read.
type State string

const (
	Open     State = "open"
	Finished State = "finished"
	// Lost is a finished job whose report could not be stored, or is damaged.
	Lost State = "lost"
)

// Outcome has the main figures of a finished job's report. A nil figure is unknown.
type Outcome struct {
	Complete         bool    `json:"complete"`
	Processes        int     `json:"processes"`
	Leaked           int     `json:"leaked"`
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	PeakSharedBytes  *uint64 `json:"peak_shared_bytes"`
	PeakMemoryBytes  *uint64 `json:"peak_memory_bytes"`
	// These are the range of the peak of memory. The lower end is nil if the job was stored without one.
	PeakMemoryLowerBytes *uint64 `json:"peak_memory_lower_bytes"`
	PeakMemoryUpperBytes *uint64 `json:"peak_memory_upper_bytes"`
	report.Timing
	// Shortage is the report's cpu.cause. If it is nil, the job had the CPUs that it needed, or that is unknown.
	Shortage *report.Shortage `json:"cpu_cause"`
}

// Memory is an open job's private and shared memory at one moment.
type Memory struct {
	Bytes uint64 `json:"memory_bytes"`
}

// JobList lists jobs, oldest first.
type JobList struct {
	Jobs []Job `json:"jobs"`
}

// Name identifies a job in a request.
type Name struct {
	// ID is a bare ID for the latest job that has it, or ID@SERIAL for a particular one.
	ID string
	// User is the job's owner, and may be nil. Only root may name another user.
	User *uint32
	// Container is a prefix of the job's Container, or its Namespace. Only root may name another container.
	Container string
}

// StartRequest opens a job. It has either Root or Thread.
type StartRequest struct {
	// If ID is empty, the agent generates one.
	ID string `json:"id,omitempty"`
	// Root is a running process to adopt.
	Root *Root `json:"root,omitempty"`
	// Thread is a thread of the caller. The next process that it creates becomes the job's root.
	Thread       int  `json:"thread,omitempty"`
	MaxProcesses int  `json:"max_processes,omitempty"`
	FullArgv     bool `json:"full_argv,omitempty"`
	// Steps says that Root is a CI runner. The job has only its later children, and each is a mark.
	Steps bool `json:"steps,omitempty"`
	// Containers makes the job include the containers that it asks Docker for.
	Containers bool `json:"containers,omitempty"`
	// ContainerNames maps the IDs of existing containers to their names.
	ContainerNames map[string]string `json:"container_names,omitempty"`
	// Engine is where the job's environment has Docker's engine, if that is an unusual place.
	Engine docker.Endpoint `json:"engine,omitzero"`
	// Identity goes into the report.
	report.Identity
}

// Root identifies a process. StartTicks is optional, and guards against a reused PID.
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
	// Keep names programs and scripts that are not leaks.
	Keep []string `json:"keep,omitempty"`
	// Excuse lists PIDs that are not leaks. The caller itself is always excused.
	Excuse []int `json:"excuse,omitempty"`
}

// The headers of the response to a stop.
const (
	// JobHeader says which job was stopped, as UID/ID@SERIAL.
	JobHeader = "Brood-Job"
	// NamespaceHeader has the job's Namespace, unless that is empty.
	NamespaceHeader = "Brood-Namespace"
	// JustClosedHeader is present only for the stop that closed the job.
	JustClosedHeader = "Brood-Just-Closed"
	// NotStoredHeader is present if the report could not be stored, and says why.
	NotStoredHeader = "Brood-Not-Stored"
)

const jobHeaderFormat = "%d/%s"

// Header returns the value of [JobHeader] for the job.
func (j Job) Header() string { return fmt.Sprintf(jobHeaderFormat, j.UID, j.Name().ID) }

// ExitLine is a line of the stream of exits. Exactly one of its fields is set.
type ExitLine struct {
	Exit *Exit `json:"exit,omitempty"`
	// Notice is set on the last line, and says why the stream ends.
	Notice string `json:"notice,omitempty"`
}

// Exit describes a process that has ended. A nil figure is unknown.
type Exit struct {
	ID               string       `json:"id"`
	PID              int          `json:"pid"`
	StartTicks       uint64       `json:"start_ticks"`
	UID              uint32       `json:"uid"`
	Name             string       `json:"name"`
	Executable       string       `json:"executable"`
	Role             report.Role  `json:"role"`
	Jobs             []Membership `json:"jobs,omitempty"`
	At               time.Time    `json:"at"`
	Code             *int         `json:"code"`
	Signal           *int         `json:"signal"`
	OOMKilled        *bool        `json:"oom_killed"`
	Crashed          bool         `json:"crashed"`
	RSSBytes         *uint64      `json:"rss_bytes"`
	PrivateBytes     *uint64      `json:"private_bytes"`
	PeakRSSBytes     *uint64      `json:"peak_rss_bytes"`
	PeakPrivateBytes *uint64      `json:"peak_private_bytes"`
	// Timing has more than the CPU time only for a member of an open job.
	report.Timing
}

// MaxIDBytes bounds a job's ID.
const MaxIDBytes = 128

// CheckID accepts only an ID that is safe in a file name, a URL and a log.
func CheckID(id string) error {
	valid := id != "" && len(id) <= MaxIDBytes
	for i, c := range id {
		word := c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		valid = valid && (word || i > 0 && strings.ContainsRune(".:+-", c))
	}
	if !valid {
		return fmt.Errorf("invalid job ID %q: use 1 to %d ASCII letters, digits and _, and after the first also . : + -",
			text.Shorten(id, 40), MaxIDBytes)
	}
	return nil
}

// SplitName parses ID or ID@SERIAL. For a bare ID, the serial is 0.
func SplitName(name string) (id string, serial int, err error) {
	id, digits, numbered := strings.Cut(name, "@")
	if !numbered {
		return id, 0, CheckID(id)
	}
	serial, err = strconv.Atoi(digits)
	if err != nil || serial < 1 || strconv.Itoa(serial) != digits {
		return "", 0, fmt.Errorf("invalid job ID %q: what follows @ is a serial from `brood job list`",
			text.Shorten(name, 40))
	}
	return id, serial, CheckID(id)
}
