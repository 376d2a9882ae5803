package browser

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// CommandFD is where a browser that is driven over a pipe reads its commands.
const CommandFD = 3

// Endpoint says where a client can attach to a browser.
type Endpoint struct {
	HasPort, HasPipe bool
	// Port is 0 if the browser chooses it. PortFile, unless empty, is then the file
	// in its profile that has it.
	Port     uint16
	PortFile string
}

// Endpoint returns what a browser's command line says about driving it.
func (f Family) Endpoint(i *program.Invocation) Endpoint {
	t, arguments := f.traits(), f.arguments(i)
	e := Endpoint{HasPipe: arguments.Has(t.pipeFlag), PortFile: t.portFile}
	for _, flag := range t.portFlags {
		e.HasPort, e.Port = e.HasPort || arguments.Has(flag), cmp.Or(e.Port, parsePort(arguments.Word(flag)))
	}
	return e
}

// Protocol returns what messages call the family's ports and pipes.
func (f Family) Protocol() string { return cmp.Or(f.traits().protocol, "control") }

// DriverPort returns the port that a driver was told to listen on, or 0.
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
