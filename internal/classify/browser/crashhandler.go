package browser

import (
	"strconv"

	"github.com/brood/brood/internal/classify/program"
)

// Handler is what a crash handler's command line tells of its browser, from
// which it has detached. Each field may be missing.
type Handler struct {
	// BrowserPID is a PID of the handler's own namespace, or 0.
	BrowserPID int
	// ClientFD is the socket on which it serves the process that started it.
	ClientFD *int
	// Database is where it keeps its reports, which is a hint at the profile.
	Database string
}

// Handler reads the command line of one of the family's crash handlers.
func (f Family) Handler(c program.Command) Handler {
	if read := f.traits().handler; read != nil {
		return read(c)
	}
	return Handler{}
}

// Handlers returns how many crash handlers one browser starts.
func (f Family) Handlers() int { return f.traits().handlers }

// HandlerPID returns the crash handler that a browser's member reports to, or 0.
func (f Family) HandlerPID(i *program.Invocation) int {
	pid, _ := parseNumber(f.arguments(i).Word(f.traits().handlerFlag))
	return pid
}

// parseNumber reads a PID or a descriptor.
func parseNumber(s string) (n int, ok bool) {
	if s == "" {
		return 0, false // This spares nearly every process the making of an error.
	}
	value, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return 0, false
	}
	return int(value), true
}
