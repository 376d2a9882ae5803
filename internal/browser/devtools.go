package browser

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

// ActivePortFile is the file in a profile that names the DevTools port.
const ActivePortFile = "DevToolsActivePort"

// CommandFD is where a browser with a DevTools pipe reads its commands.
const CommandFD = 3

// Headless reports whether a process runs without a window.
func Headless(executable string, c Command) bool {
	name := strings.ReplaceAll(path.Base(executable), "_", "-")
	return strings.HasSuffix(name, "headless-shell") || c.Has("headless") || c.Word("ozone-platform") == "headless"
}

// DevToolsPort returns the value of --remote-debugging-port. It is 0 when the
// browser chooses a port itself, and then [ActivePortFile] has it.
func (c Command) DevToolsPort() (port uint16, given bool) {
	return parsePort(c.Word("remote-debugging-port")), c.Has("remote-debugging-port")
}

// DevToolsPipe reports whether the browser takes commands on [CommandFD].
func (c Command) DevToolsPipe() bool { return c.Has("remote-debugging-pipe") }

// DriverPort returns the port that a driver was told to listen on, or 0.
func (c Command) DriverPort() uint16 { return parsePort(c.Word("port")) }

// CrashClientFD returns the socket on which a crashpad handler serves the
// process that started it.
func (c Command) CrashClientFD() (fd int, ok bool) {
	fd, err := strconv.Atoi(c.Word("initial-client-fd"))
	return fd, err == nil && fd >= 0
}

// ParseActivePort returns the port in the content of [ActivePortFile].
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
