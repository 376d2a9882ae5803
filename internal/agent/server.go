package agent

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/agentapi"
)

// handler responds to a request, or returns the error to respond with.
type handler func(*request) error

// routes returns the handlers by path and method. It must match docs/openapi.yaml.
func (a *agent) routes() map[string]map[string]handler {
	return map[string]map[string]handler{
		agentapi.StatusPath:          {http.MethodGet: a.handleStatus},
		"/v1/jobs":                   {http.MethodGet: a.handleList, http.MethodPost: a.handleStart},
		"/v1/jobs/{id}":              {http.MethodGet: a.handleShow, http.MethodDelete: a.handleDiscard},
		"/v1/jobs/{id}/memory":       {http.MethodGet: a.handleMemory},
		"/v1/jobs/{id}/memory/lower": {http.MethodGet: a.handleLowerMemory},
		"/v1/jobs/{id}/settle":       {http.MethodPost: a.handleSettle},
		"/v1/jobs/{id}/stop":         {http.MethodPost: a.handleStop},
		"/v1/jobs/{id}/survivors":    {http.MethodGet: a.handleSurvivors},
		"/v1/processes":              {http.MethodGet: a.handleLineage},
		"/v1/exits":                  {http.MethodGet: a.handleExits},
	}
}

func (a *agent) handleStatus(req *request) error {
	status := a.status
	if req.depth > 0 {
		status.PID = 0 // The agent has no PID in the caller's namespace.
	}
	return req.reply(http.StatusOK, status)
}

type peerKey struct{}

func (a *agent) newServer() *http.Server {
	routes := a.routes()
	if a.onlyPID != 0 {
		routes[agentapi.QuitPath] = map[string]handler{http.MethodPost: func(req *request) error {
			a.stop()
			return req.replyEmpty()
		}}
	}
	mux := http.NewServeMux()
	for pattern, methods := range routes {
		mux.Handle(pattern, a.adapt(byMethod(methods)))
	}
	noSuchPath := a.adapt(func(*request) error {
		return refuse(agentapi.NotFound, "no such path; docs/openapi.yaml lists those under /v1")
	})
	mux.Handle("/", noSuchPath)
	// The mux would redirect a path that contains ".." to a route that the caller did not name.
	cleanPathsOnly := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked := r.URL.EscapedPath(); asked != path.Clean(asked) {
			noSuchPath(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
	return &http.Server{
		Handler: cleanPathsOnly, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout,
		ErrorLog: log.New(a.log, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, conn.(*peerConn).peer)
		},
	}
}

func byMethod(methods map[string]handler) handler {
	allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
	return func(req *request) error {
		if handle := methods[req.Method]; handle != nil {
			return handle(req)
		}
		req.response.Header().Set("Allow", allowed)
		return refuse(agentapi.BadMethod, "this path takes only %s", allowed)
	}
}

var httpStatus = map[agentapi.Code]int{
	agentapi.BadRequest:     http.StatusBadRequest,
	agentapi.Forbidden:      http.StatusForbidden,
	agentapi.OtherNamespace: http.StatusForbidden,
	agentapi.NotFound:       http.StatusNotFound,
	agentapi.BadMethod:      http.StatusMethodNotAllowed,
	agentapi.Conflict:       http.StatusConflict,
	agentapi.TooLarge:       http.StatusRequestEntityTooLarge,
	agentapi.TooMany:        http.StatusTooManyRequests,
	agentapi.Storage:        http.StatusInternalServerError,
	agentapi.Unavailable:    http.StatusServiceUnavailable,
}

func refuse(code agentapi.Code, format string, args ...any) *agentapi.Error {
	return &agentapi.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// adapt identifies the caller before handle runs, and turns an error into a response.
func (a *agent) adapt(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req := &request{Request: r, response: w, control: http.NewResponseController(w)}
		from := r.Context().Value(peerKey{}).(peer)
		var err error
		if r.Pattern == agentapi.StatusPath {
			// Clients ping this route to distinguish a busy agent from a frozen one, so it must not wait for the engine.
			req.caller = caller{viewer: viewer{uid: from.uid}, depth: from.depth}
			_, err = a.authenticate(from)
		} else {
			req.caller, err = a.identify(from)
		}
		if err == nil {
			err = handle(req)
		}
		if err == nil {
			return
		}
		a.log.Debug().Uint32("uid", req.uid).Str("route", r.Pattern).Err(err).Msg("request failed")
		if req.responded {
			panic(http.ErrAbortHandler) // This breaks the connection, so that a partial response cannot look complete.
		}
		refusal, ok := errors.AsType[*agentapi.Error](err)
		if !ok {
			refusal = refuse(agentapi.Unavailable, "the agent failed: %v", err)
		}
		a.counters.Refusal(refusal.Code)
		w.Header().Set("Connection", "close") // Otherwise the server would first read the rest of the request.
		_ = req.reply(httpStatus[refusal.Code], refusal)
	}
}
