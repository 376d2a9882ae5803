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

// The actions.
const (
	// Unreadable is a request whose start was split, or is no HTTP.
	Unreadable Action = iota
	// Read and Change start no process. A Read is a GET or a HEAD.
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

// Request is all that brood keeps of one. It shares no memory with the traffic, which holds secrets.
type Request struct {
	Action Action
	// Target is the name or the ID of the container or the exec, as the client gave it.
	Target string
	// Name is the one that a Create or a Rename gives. Both are empty unless they are well formed.
	Name string
}

var (
	requestLine = regexp.MustCompile(`^([A-Z]+) ([^ ?\r\n]+)(?:\?([^ \r\n]*)( ?)| )`)
	apiVersion  = regexp.MustCompile(`^/v[0-9.]+/`)
	onContainer = map[string]Action{"start": Start, "restart": Restart, "stop": End, "kill": End, "rename": Rename}
)

// ParseRequest reads the start of a request, which must hold its whole path.
func ParseRequest(head []byte) Request {
	if bytes.HasPrefix(head, []byte("GET ")) || bytes.HasPrefix(head, []byte("HEAD ")) {
		return Request{Action: Read}
	}
	line := requestLine.FindSubmatch(head)
	if line == nil {
		return Request{}
	}
	method, query, queryIsWhole := string(line[1]), string(line[3]), len(line[4]) > 0
	if method == "PRI" { // HTTP/2, which the engine speaks only for builds
		return Request{Action: Build}
	}
	target, err := url.ParseRequestURI(string(line[2]))
	if err != nil {
		return Request{}
	}
	r := route(method, apiVersion.ReplaceAllString(target.Path, "/"))
	if r.Action == Create || r.Action == Rename {
		if !queryIsWhole {
			query = query[:max(strings.LastIndexByte(query, '&'), 0)]
		}
		values, _ := url.ParseQuery(query) // It returns the parts that it could read.
		r.Name = nameOrNothing(values.Get("name"))
	}
	return r
}

func route(method, path string) Request {
	kind, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	slash := strings.LastIndexByte(rest, '/')
	target, verb := nameOrNothing(rest[:max(slash, 0)]), rest[slash+1:]
	switch action, known := onContainer[verb]; {
	case method == http.MethodDelete && kind == "containers":
		return Request{Action: End, Target: nameOrNothing(rest)}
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

// nameOrNothing also passes an ID.
func nameOrNothing(s string) string {
	if s = strings.TrimPrefix(s, "/"); !IsName(s) {
		return ""
	}
	return strings.Clone(s)
}

// Answer is all that brood keeps of one.
type Answer struct {
	// Status is 0 if it could not be read.
	Status int
	// ID is that of what the request has created, if the answer's start shows it.
	ID string
}

var (
	statusLine = regexp.MustCompile(`^HTTP/1\.[01] ([0-9]{3})`)
	createdID  = regexp.MustCompile(`\r\n\r\n(?:[0-9a-f]+\r\n)?\{"Id":"([0-9a-f]+)"`)
)

// ParseAnswer reads the start of an answer.
func ParseAnswer(head []byte) (a Answer) {
	if line := statusLine.FindSubmatch(head); line != nil {
		a.Status, _ = strconv.Atoi(string(line[1])) // The pattern allows only digits.
	}
	if id := createdID.FindSubmatch(head); id != nil && IsID(string(id[1])) {
		a.ID = string(id[1])
	}
	return a
}

// WasRunning reports whether a start was refused because the container runs already.
func (a Answer) WasRunning() bool { return a.Status == http.StatusNotModified }

// Grants reports whether the answer says that the engine has done what was asked, or is about to.
func (a Answer) Grants(action Action) bool {
	switch action {
	case Read, Change, End:
		return false
	case Create:
		return a.Status == http.StatusCreated
	case Start, Restart, Rename:
		return a.Status == http.StatusNoContent
	case Build:
		return a.Status >= http.StatusSwitchingProtocols && a.Status < http.StatusMultipleChoices
	case StartExec:
		return a.Status == http.StatusOK || a.Status == http.StatusSwitchingProtocols
	case Unreadable:
	}
	return a.Grants(Start) || a.Grants(StartExec)
}
