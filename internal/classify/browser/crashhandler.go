package browser

import (
	"strconv"

	"github.com/brood/brood/internal/classify/program"
)

// Handler holds the arguments of a crash handler that link it to its browser. They are needed
// because the handler detaches, and so is not the browser's child. Any field may be missing.
type Handler struct {
	// BrowserPID is a PID of the handler's own namespace, or 0.
	BrowserPID int
	// ClientFD is the socket on which it serves the process that started it.
	ClientFD *int
	// Database is the directory of its crash reports, which hints at the profile.
	Database string
}

// Handler parses the command line of one of the family's crash handlers.
func (f Family) Handler(c program.Command) Handler {
	if parse := f.traits().handler; parse != nil {
		return parse(c)
	}
	return Handler{}
}

// Handlers returns how many crash handlers one browser starts.
func (f Family) Handlers() int { return f.traits().handlers }

// HandlerPID returns the PID of the crash handler that a process of a browser reports to, or 0.
func (f Family) HandlerPID(i *program.Invocation) int {
	pid, _ := parseNumber(f.arguments(i).Word(f.traits().handlerFlag))
	return pid
}

// parseNumber parses a PID or a descriptor.
func parseNumber(s string) (n int, ok bool) {
	if s == "" {
		return 0, false // This is the common case, in which ParseUint would allocate an error.
	}
	value, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return 0, false
	}
	return int(value), true
}
