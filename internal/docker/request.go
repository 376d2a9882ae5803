package docker

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Action is what a request asks of the engine.
type Action uint8

const (
	// Unreadable is a request that is not HTTP, or whose first line was split across writes.
	Unreadable Action = iota
	// Read is a GET or a HEAD. Change is any other request that is not listed here. Neither starts a process.
	Read
	Change
	Create
	Rename
	Start
	Restart
	StartExec
	// End stops, kills or removes a container.
	End
	// Build has the engine run containers that no request names: a build's steps, or a swarm's tasks.
	Build
)

// Request is the part of an API request that brood keeps. It shares no memory with the traffic, which holds secrets.
type Request struct {
	Action Action
	// Target is the name or the ID of the container or the exec, as the client gave it.
	Target string
	// Name is the new name in a Create or a Rename. Target and Name are empty unless they are well formed.
	Name string
}

var (
	requestLine = regexp.MustCompile(`^([A-Z]+) ([^ ?\r\n]+)(?:\?([^ \r\n]*)( ?)| )`)
	apiVersion  = regexp.MustCompile(`^/v[0-9.]+/`)
	verbActions = map[string]Action{"start": Start, "restart": Restart, "stop": End, "kill": End, "rename": Rename}
)

// ParseRequest parses the first bytes of a request. They must include the whole path.
func ParseRequest(head []byte) Request {
	if bytes.HasPrefix(head, []byte("GET ")) || bytes.HasPrefix(head, []byte("HEAD ")) {
		return Request{Action: Read}
	}
	line := requestLine.FindSubmatch(head)
	if line == nil {
		return Request{}
	}
	method := string(line[1])
	if method == "PRI" { // This begins HTTP/2, which the engine uses only for builds.
		return Request{Action: Build}
	}
	target, err := url.ParseRequestURI(string(line[2]))
	if err != nil {
		return Request{}
	}
	r := classify(method, apiVersion.ReplaceAllString(target.Path, "/"))
	if r.Action == Create || r.Action == Rename {
		query := string(line[3])
		if len(line[4]) == 0 { // No space follows the query, so its last parameter may be cut short.
			query = query[:max(strings.LastIndexByte(query, '&'), 0)]
		}
		values, _ := url.ParseQuery(query) // It returns the parts that it could read.
		r.Name = parseName(values.Get("name"))
	}
	return r
}

func classify(method, path string) Request {
	kind, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	slash := strings.LastIndexByte(rest, '/')
	target := parseName(rest[:max(slash, 0)])
	verb := rest[slash+1:]
	switch action, known := verbActions[verb]; {
	case method == http.MethodDelete && kind == "containers":
		return Request{Action: End, Target: parseName(rest)}
	case method != http.MethodPost:
	case kind == "containers" && rest == "create":
		return Request{Action: Create}
	case kind == "containers" && known:
		return Request{Action: action, Target: target}
	case kind == "exec" && verb == "start":
		return Request{Action: StartExec, Target: target}
	case path == "/build", path == "/grpc", kind == "services":
		return Request{Action: Build}
	}
	return Request{Action: Change}
}

// parseName returns a copy of a name or an ID without its leading slash, or "" if s is neither.
func parseName(s string) string {
	s = strings.TrimPrefix(s, "/")
	if !IsName(s) {
		return ""
	}
	return strings.Clone(s)
}

// Response is the part of an API response that brood keeps.
type Response struct {
	// Status is 0 if it could not be read.
	Status int
	// ID identifies what the request created. It is empty unless the first bytes of the response show it.
	ID string
}

var (
	statusLine = regexp.MustCompile(`^HTTP/1\.[01] ([0-9]{3})`)
	createdID  = regexp.MustCompile(`\r\n\r\n(?:[0-9a-f]+\r\n)?\{"Id":"([0-9a-f]+)"`)
)

// ParseResponse parses the first bytes of a response.
func ParseResponse(head []byte) (r Response) {
	if line := statusLine.FindSubmatch(head); line != nil {
		r.Status, _ = strconv.Atoi(string(line[1])) // The pattern allows only digits.
	}
	if id := createdID.FindSubmatch(head); id != nil && IsID(string(id[1])) {
		r.ID = string(id[1])
	}
	return r
}

// WasRunning reports whether a start was refused because the container runs already.
func (r Response) WasRunning() bool { return r.Status == http.StatusNotModified }

// Accepts reports whether the engine has carried out the action, or is about to. It is false for
// actions that start and name nothing, and treats an Unreadable request as a possible start.
func (r Response) Accepts(action Action) bool {
	switch action {
	case Read, Change, End:
		return false
	case Create:
		return r.Status == http.StatusCreated
	case Start, Restart, Rename:
		return r.Status == http.StatusNoContent
	case Build:
		return r.Status >= http.StatusSwitchingProtocols && r.Status < http.StatusMultipleChoices
	case StartExec:
		return r.Status == http.StatusOK || r.Status == http.StatusSwitchingProtocols
	case Unreadable:
	}
	return r.Accepts(Start) || r.Accepts(StartExec)
}
