package browser

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// CommandFD is the descriptor from which a browser that is driven over a pipe reads its commands.
const CommandFD = 3

// Endpoint says where a client can attach to a browser.
type Endpoint struct {
	HasPort, HasPipe bool
	// Port is 0 if the browser chooses it. The browser then writes it to PortFile
	// in its profile. PortFile is empty if the family has no such file.
	Port     uint16
	PortFile string
}

// Endpoint returns the endpoint that a browser's command line configures.
func (f Family) Endpoint(i *program.Invocation) Endpoint {
	t := f.traits()
	arguments := f.arguments(i)
	e := Endpoint{HasPipe: arguments.Has(t.pipeFlag), PortFile: t.portFile}
	for _, flag := range t.portFlags {
		e.HasPort = e.HasPort || arguments.Has(flag)
		e.Port = cmp.Or(e.Port, parsePort(arguments.Word(flag)))
	}
	return e
}

// Protocol returns the name of the family's remote control protocol, for use in messages.
func (f Family) Protocol() string { return cmp.Or(f.traits().protocol, "control") }

// DriverPort returns the value of a driver's --port flag, or 0.
func DriverPort(c program.Command) uint16 { return parsePort(c.Word("port")) }

// ParseActivePort returns the port in the content of an [Endpoint]'s PortFile.
func ParseActivePort(content []byte) (uint16, error) {
	line, _, _ := strings.Cut(string(content), "\n")
	if port := parsePort(line); port != 0 {
		return port, nil
	}
	return 0, errors.New("does not start with a port")
}

func parsePort(s string) uint16 {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}
