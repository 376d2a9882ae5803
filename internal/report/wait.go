package report

// Activity is what a live process was doing when brood looked. It is empty if brood has not looked.
type Activity struct {
	// State is empty if it is unknown.
	State State `json:"state,omitempty"`
	// CPUs is how many it used while brood watched. It is nil after a look that took no time.
	CPUs *float64 `json:"cpus,omitempty"`
	// SuspendedBy is the name of a signal, such as "SIGTTOU", or ByDebugger. It is empty if it is unknown.
	SuspendedBy string `json:"suspended_by,omitempty"`
	// Waits is nil if they are unknown. If brood has tried to read them, WaitsUnknown says why they are unknown or
	// incomplete.
	Waits        []Wait `json:"waits,omitzero"`
	WaitsUnknown string `json:"waits_unknown,omitempty"`
}

// State says whether a process makes use of a CPU.
type State string

// A suspended process has been stopped by a signal or a debugger.
const (
	StateBusy      State = "busy"
	StateWaiting   State = "waiting"
	StateSuspended State = "suspended"
)

// ByDebugger is the SuspendedBy of a process that its tracer has stopped.
const ByDebugger = "debugger"

// Wait is one thing that a process waits for.
type Wait struct {
	On WaitKind `json:"on"`
	// Detail names the thing: a path, a peer's address, a port. It never has data that passes through it.
	Detail string `json:"detail"`
	// PIDs lists the processes that could end the wait.
	PIDs []int `json:"pids"`
	// PIDsIncomplete says that a member which is not listed may be able to, since it could not be read or there are many.
	PIDsIncomplete bool `json:"pids_incomplete,omitempty"`
	// Outsiders names those of PIDs that are not members.
	Outsiders []Sender `json:"outsiders,omitempty"`
	// Main says that the process's first thread has this wait.
	Main bool `json:"main,omitempty"`
	// Polled says that it is one of several that a thread watches at once, as an event loop does.
	Polled bool `json:"polled,omitempty"`
	// HasTimeout says that the system call will return by itself. The program may well call it again.
	HasTimeout bool `json:"has_timeout,omitempty"`
	// IsNew says that the first thread is blocked in it, but has also run while brood watched.
	IsNew bool `json:"new,omitempty"`
	// Opening says that nobody has yet accepted the connection, or opened the other end of the FIFO.
	Opening bool `json:"opening,omitempty"`
	// Accepted says that the process is the server of the connection.
	Accepted bool `json:"accepted,omitempty"`
	// Sending says that it waits for room to send on the connection, and not for data.
	Sending bool `json:"sending,omitempty"`
	// Unanswered says that nothing has come over a TCP connection since the process last sent on it.
	Unanswered bool `json:"unanswered,omitempty"`
	// UnreadBytes have reached the other end of a socket, and have not been read there.
	UnreadBytes uint64 `json:"unread_bytes,omitempty"`
	// Silent is how long a TCP connection has carried no data.
	Silent *Millis `json:"silent_ms,omitempty"`
	// Opened is when a TCP socket began to listen or to connect, and Mark is the innermost mark that applied then.
	Opened *Millis `json:"opened_ms,omitempty"`
	Mark   string  `json:"mark,omitempty"`
}

// WaitKind is what kind of thing a process waits for.
type WaitKind string

// The kinds of waits.
const (
	OnChild      WaitKind = "child"
	OnPipeRead   WaitKind = "pipe_read"
	OnPipeWrite  WaitKind = "pipe_write"
	OnLock       WaitKind = "lock"
	OnConnection WaitKind = "connection"
	OnListener   WaitKind = "listener"
	OnInput      WaitKind = "input"
	OnDisk       WaitKind = "disk"
	OnTimer      WaitKind = "timer"
	OnThread     WaitKind = "thread"
)
