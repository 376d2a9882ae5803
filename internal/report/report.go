// Package report is the document that brood writes about a job: its types, reading and
// writing it as JSON, and the phrases that gates and views share.
//
// Throughout the document a nil figure is unknown, and a moment is counted from the job's
// start. A member is a process of the job. A mark is a named stretch of its work, such as a test.
package report

import "time"

// Schema names the format that this release writes.
const Schema = "brood.report/v1"

// Report is all that brood knows of one job.
type Report struct {
	Schema string `json:"schema"`
	// Source is "bpf" or "procfs".
	Source   string   `json:"source"`
	Evidence Evidence `json:"evidence"`
	// Warnings name work of the job that brood could not track, such as in Docker.
	Warnings []string `json:"warnings"`
	Job      Job      `json:"job"`
	Host     Host     `json:"host"`
	Totals   Totals   `json:"totals"`
	CPU      CPU      `json:"cpu"`
	Gates    []Gate   `json:"gates"`
	// AtPeak lists the processes that held the most at the job's private peak, heaviest first.
	AtPeak []Holder `json:"at_peak"`
	// AtMemoryPeak adds up to the job's peak of memory.
	AtMemoryPeak []Part    `json:"at_memory_peak"`
	Browsers     []Browser `json:"browsers"`
	// Containers is nil under --containers=false.
	Containers []Container `json:"containers"`
	Marks      []Mark      `json:"marks"`
	// Workers is nil if the job has none, or for the reason in WorkersUnknown.
	Workers        *Workers   `json:"workers"`
	WorkersUnknown WorkersGap `json:"workers_unknown,omitempty"`
	// Stuck has the chains that matter in a job that was stopped or is open, the most telling first.
	Stuck []Chain `json:"stuck"`
	// Failure is nil unless the job has failed by itself.
	Failure *Failure `json:"failure"`
	// Limits is in the order of time. It is nil if refusals could not be seen.
	Limits []Refusal `json:"limits"`
	// Deaths is in the order of their ends.
	Deaths  []Death  `json:"deaths"`
	Leaks   []Leak   `json:"leaks"`
	Zombies []Zombie `json:"zombies"`
	// Profiles says what --remove-profiles did.
	Profiles   []Profile  `json:"profiles"`
	Resolution Resolution `json:"resolution"`
	Cost       Cost       `json:"cost"`
	Timeline   []Sample   `json:"timeline"`
	// CPUTimeline is in the order of time.
	CPUTimeline []CPUSample `json:"cpu_timeline"`
	// Folded counts the finished processes that Processes has no room for.
	Folded []Folded `json:"folded"`
	// Processes is in order of creation.
	Processes []Process `json:"processes"`
}

// Millis is a duration, or a moment since the job's start, in milliseconds.
type Millis float64

// MillisOf converts a duration, keeping microseconds.
func MillisOf(d time.Duration) Millis { return Millis(d.Microseconds()) / 1000 }

// Duration is the inverse of [MillisOf].
func (m Millis) Duration() time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond))
}

// Evidence says whether brood saw everything that the job did, and if not, why.
type Evidence struct {
	Complete   bool     `json:"complete"`
	LostEvents uint64   `json:"lost_events"`
	Reasons    []string `json:"reasons"`
	// MarkDoubts bear on the marks alone, and leave the evidence complete. Read them through [Report.MarkDoubts].
	MarkDoubts []string `json:"mark_doubts,omitempty"`
}

// Job says what ran, when, and how it ended.
type Job struct {
	// ID is the job's name on the agent.
	ID string `json:"id,omitempty"`
	// Name says which runs are comparable. It is empty if it is unknown. Read it through [Report.JobName].
	Name string `json:"name,omitempty"`
	// Shard is nil for a job that is not known to be split.
	Shard *Shard `json:"shard"`
	// Root is the ID of the first process. It is empty if that was never seen.
	Root      string    `json:"root,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Duration  Millis    `json:"duration_ms,omitzero"`
	// Open is set while the job is still being tracked.
	Open bool `json:"open"`
	// Status is the command's exit status, 128+N for a signal.
	Status *int `json:"status"`
	// Stopped is nil for a job that ran to its end.
	Stopped *Stopped `json:"stopped"`
	// Signals lists the last few that may have stopped it. Polling sees none.
	Signals []Signal `json:"signals,omitempty"`
	CI      *CI      `json:"ci"`
	// DaemonClients names the programs, such as docker, by which the job may
	// have handed work to a daemon that no figure covers.
	DaemonClients     []string `json:"daemon_clients,omitempty"`
	ContainerTracking Tracking `json:"container_tracking,omitempty"`
	// DockerUnused is set with [Unseen] if there was no sign that the job used Docker. Nothing is missing then.
	DockerUnused bool `json:"docker_unused,omitempty"`
	// Container is the one in which the job ran, if it used the agent from inside one.
	Container string `json:"container,omitempty"`
}

// Host is where the job ran. PIDs and start ticks hold within one boot.
type Host struct {
	Name        string  `json:"name"`
	Kernel      string  `json:"kernel"`
	Arch        string  `json:"arch"`
	BootID      string  `json:"boot_id"`
	CPUs        int     `json:"cpus"`
	CPUModel    string  `json:"cpu_model,omitempty"`
	MemoryBytes *uint64 `json:"memory_bytes"`
	// MemoryLimitBytes is the lowest limit on the job's cgroup or one above it.
	MemoryLimitBytes *uint64 `json:"memory_limit_bytes"`
	// RoomBytes is what that limit, or else the host, had left for the job at its start.
	RoomBytes *uint64 `json:"memory_room_bytes"`
	// LimitUse is nil without a limit, or if its cgroup could not be read.
	LimitUse *LimitUse `json:"memory_limit_use"`
	Brood    string    `json:"brood_version"`
}

// MaxSpeedRatio is how many times as long the same work is taken to need on another model of CPU, at most.
const MaxSpeedRatio = 2

// LimitUse is what counted against the memory limit beside private and shared
// memory when the report was made. It covers the whole cgroup, not only the job.
type LimitUse struct {
	// CacheBytes is the page cache without shared memory.
	CacheBytes  *uint64 `json:"cache_bytes"`
	KernelBytes *uint64 `json:"kernel_bytes"`
}

// Totals covers every process of the job, the folded ones too.
type Totals struct {
	Processes int `json:"processes"`
	Leaked    int `json:"leaked"`
	// Crashed includes OOMKilled.
	Crashed   int `json:"crashed"`
	OOMKilled int `json:"oom_killed"`
	// Deaths includes Crashed.
	Deaths                *int    `json:"deaths"`
	PeakRSSBytes          *uint64 `json:"peak_rss_bytes"`
	PeakPrivateBytes      *uint64 `json:"peak_private_bytes"`
	PeakPrivateUpperBytes *uint64 `json:"peak_private_upper_bytes"`
	// PeakAt is the moment of the private peak.
	PeakAt *Millis `json:"peak_at_ms"`
	MemoryPeak
	// The true peak of memory lies between these two. The upper end is nil if nothing bounds it.
	// Read them through [Report.PeakRange].
	PeakMemoryLowerBytes *uint64 `json:"peak_memory_lower_bytes"`
	PeakMemoryUpperBytes *uint64 `json:"peak_memory_upper_bytes"`
	// PeakMemoryDoubts says why the range is wide. It is empty for a narrow one.
	PeakMemoryDoubts []string `json:"peak_memory_doubts,omitempty"`
	// SharedBytes is the job's shared memory when the report was made. Once all
	// members have ended, that is what they left in tmpfs.
	SharedBytes *uint64 `json:"shared_bytes"`
	Timing
	// RSSBytes and PrivateBytes add up the members that were running when the
	// report was made.
	RSSBytes     *uint64 `json:"rss_bytes,omitempty"`
	PrivateBytes *uint64 `json:"private_bytes,omitempty"`
}

// MemoryPeak is the peak of a job, a browser or a mark with its shared memory.
// Its figures are nil if the shared memory was not measured.
type MemoryPeak struct {
	PeakSharedBytes *uint64 `json:"peak_shared_bytes"`
	// PeakMemoryBytes is the most private and shared memory at one instant.
	PeakMemoryBytes *uint64 `json:"peak_memory_bytes"`
	PeakMemoryAt    *Millis `json:"peak_memory_at_ms"`
}

// Part is a part of the job's peak of memory. One without a Process is either
// the shared memory, or the private memory of all processes that have no part.
type Part struct {
	Process      *string `json:"process"`
	PrivateBytes uint64  `json:"private_bytes"`
	SharedBytes  uint64  `json:"shared_bytes"`
}

// Holder is one process's part of the job's private peak.
type Holder struct {
	Process      string `json:"process"`
	PrivateBytes uint64 `json:"private_bytes"`
}

// Browser is a browser process with all that it started.
type Browser struct {
	Root string `json:"root"`
	// Family is "chromium", "firefox" or "webkit".
	Family           string  `json:"family,omitempty"`
	Processes        int     `json:"processes"`
	PeakRSSBytes     *uint64 `json:"peak_rss_bytes"`
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	PeakAt           *Millis `json:"peak_at_ms"`
	MemoryPeak
	Timing
	// Profile is the directory that the browser's flags name.
	Profile *string `json:"profile"`
}

// Sample is what the job held at one moment, and until the next sample.
type Sample struct {
	At           Millis  `json:"at_ms"`
	Processes    int     `json:"processes"`
	RSSBytes     uint64  `json:"rss_bytes"`
	PrivateBytes uint64  `json:"private_bytes"`
	SharedBytes  *uint64 `json:"shared_bytes,omitempty"`
	// ByRole splits PrivateBytes. Processes without a role are "other".
	ByRole map[string]uint64 `json:"private_bytes_by_role"`
	// ByLabel names the heaviest parts of "other".
	ByLabel map[string]uint64 `json:"private_bytes_by_label,omitempty"`
}

// Folded sums up the finished processes of one executable that are not listed one by one.
type Folded struct {
	Executable string  `json:"executable"`
	Processes  int     `json:"processes"`
	CPU        *Millis `json:"cpu_ms"`
	// PeakPrivateBytes is that of the heaviest.
	PeakPrivateBytes *uint64 `json:"peak_private_bytes"`
	// RendererPeakBytes is that of the heaviest renderer or extension, if there was one.
	RendererPeakBytes *uint64 `json:"renderer_peak_private_bytes,omitempty"`
}

// Resolution says how finely memory was observed.
type Resolution struct {
	// StepBytes is how far one process can move before the sums follow (bpf).
	StepBytes *uint64 `json:"step_bytes"`
	// Interval is the time between two polls of /proc (procfs).
	Interval *Millis `json:"interval_ms"`
	// Memory is empty if neither copied pages nor shared memory were measured.
	Memory Method `json:"memory,omitempty"`
}

// Method says how copied pages and shared memory were measured.
type Method string

// The methods: by following the kernel's charges, or from samples of PSS.
const (
	Counted Method = "counted"
	Sampled Method = "sampled"
)

// Cost is what brood's own process had used when it made the report.
type Cost struct {
	CPU          *Millis `json:"cpu_ms"`
	PeakRSSBytes *uint64 `json:"peak_rss_bytes"`
}
