package agentapi

import "time"

// MaxRequestBytes bounds a request's body.
const MaxRequestBytes = 64 << 10

// Status describes a running agent.
type Status struct {
	API   string `json:"api"`
	Brood string `json:"brood_version"`
	// PID is 0 for a caller in a container.
	PID       int       `json:"pid"`
	StartedAt time.Time `json:"started_at"`
	// Reaping is true if the agent ends leaked process trees (--reap).
	Reaping bool `json:"reaping"`
	// ContainersUnseen, unless empty, is why the agent cannot follow the jobs' containers.
	ContainersUnseen string `json:"containers_unseen,omitempty"`
}

// Error is the agent's refusal of a request.
type Error struct {
	Code Code `json:"code"`
	// Message names the cause and the next step.
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Code is the kind of an Error.
type Code string

const (
	BadRequest     Code = "bad_request"
	Forbidden      Code = "forbidden"
	OtherNamespace Code = "other_namespace"
	NotFound       Code = "not_found"
	BadMethod      Code = "bad_method"
	Conflict       Code = "conflict"
	TooLarge       Code = "too_large"
	TooMany        Code = "too_many"
	Storage        Code = "storage"
	Unavailable    Code = "unavailable"
)
