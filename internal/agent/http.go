package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/text"
)

// handler answers a request, or returns the error to answer with.
type handler func(*exchange) error

// routes has the handlers by path and method. docs/openapi.yaml has the same.
func (a *agent) routes() map[string]map[string]handler {
	return map[string]map[string]handler{
		statusPath:                {http.MethodGet: a.handleStatus},
		"/v1/jobs":                {http.MethodGet: a.handleList, http.MethodPost: a.handleStart},
		"/v1/jobs/{id}":           {http.MethodGet: a.handleShow, http.MethodDelete: a.handleDiscard},
		"/v1/jobs/{id}/memory":    {http.MethodGet: a.handleMemory},
		"/v1/jobs/{id}/settle":    {http.MethodPost: a.handleSettle},
		"/v1/jobs/{id}/stop":      {http.MethodPost: a.handleStop},
		"/v1/jobs/{id}/survivors": {http.MethodGet: a.handleSurvivors},
		"/v1/processes":           {http.MethodGet: a.handleLineage},
		"/v1/exits":               {http.MethodGet: a.handleExits},
	}
}

const statusPath = "/v1/status"

func (a *agent) handleStatus(x *exchange) error {
	status := a.status
	if x.depth > 0 {
		status.PID = 0
	}
	return x.reply(http.StatusOK, status)
}

type peerKey struct{}

func (a *agent) newServer() *http.Server {
	routes := a.routes()
	if a.client != 0 {
		routes[agentapi.QuitPath] = map[string]handler{http.MethodPost: func(x *exchange) error {
			a.stop()
			return x.done()
		}}
	}
	mux := http.NewServeMux()
	for pattern, methods := range routes {
		mux.Handle(pattern, a.adapt(byMethod(methods)))
	}
	noSuchPath := a.adapt(func(*exchange) error {
		return refuse(agentapi.NotFound, "no such path; docs/openapi.yaml lists those under /v1")
	})
	mux.Handle("/", noSuchPath)
	// The mux would redirect a path with .. in it, to what the caller did not name.
	literal := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked := r.URL.EscapedPath(); asked != path.Clean(asked) {
			noSuchPath(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
	return &http.Server{
		Handler: literal, MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readPatience, WriteTimeout: writePatience,
		ErrorLog: log.New(a.log, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, conn.(*peerConn).peer)
		},
	}
}

func byMethod(methods map[string]handler) handler {
	allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
	return func(x *exchange) error {
		if handle := methods[x.Method]; handle != nil {
			return handle(x)
		}
		x.answer.Header().Set("Allow", allowed)
		return refuse(agentapi.BadMethod, "this path takes only %s", allowed)
	}
}

var statusOf = map[agentapi.Code]int{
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

func (a *agent) adapt(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{Request: r, answer: w, control: http.NewResponseController(w)}
		from := r.Context().Value(peerKey{}).(peer)
		var err error
		// Clients ask for the status to tell a busy agent from a frozen one, so it must not wait for the engine.
		if x.uid, x.depth = from.uid, from.depth; r.Pattern == statusPath {
			_, err = a.check(from)
		} else {
			x.caller, err = a.identify(from)
		}
		if err == nil {
			err = handle(x)
		}
		if err == nil {
			return
		}
		a.log.Debug().Uint32("uid", x.uid).Str("route", r.Pattern).Err(err).Msg("request failed")
		if x.begun {
			panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
		}
		refusal, ok := errors.AsType[*agentapi.Error](err)
		if !ok {
			refusal = refuse(agentapi.Unavailable, "the agent failed: %v", err)
		}
		a.tally.Refusal(refusal.Code)
		w.Header().Set("Connection", "close") // without waiting for the rest of the request
		_ = x.reply(statusOf[refusal.Code], refusal)
	}
}

// exchange is a request from a known caller, and its answer.
type exchange struct {
	*http.Request
	caller
	answer  http.ResponseWriter
	control *http.ResponseController
	begun   bool
}

// decode reads the body, which may be empty, strictly.
func (x *exchange) decode(into any) error {
	tooLarge := refuse(agentapi.TooLarge, "the request is too large: its body may have %d bytes", agentapi.MaxRequestBytes)
	if x.ContentLength > agentapi.MaxRequestBytes {
		return tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(x.Body, agentapi.MaxRequestBytes+1))
	switch {
	case err != nil:
		return refuse(agentapi.BadRequest, "the request's body did not arrive whole within %s", readPatience)
	case len(body) > agentapi.MaxRequestBytes:
		return tooLarge
	case len(body) == 0:
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(agentapi.BadRequest, "malformed request: %s", report.Shorten(err.Error(), 200))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(agentapi.BadRequest, "malformed request: data follows its JSON")
	}
	return nil
}

func (x *exchange) begin(status int, contentType string) {
	x.begun = true
	_ = x.control.SetWriteDeadline(time.Now().Add(writePatience))
	if contentType != "" {
		x.answer.Header().Set("Content-Type", contentType)
	}
	x.answer.WriteHeader(status)
}

// Write sends a piece of the answer, and fails if the caller has stopped reading.
func (x *exchange) Write(p []byte) (int, error) {
	_ = x.control.SetWriteDeadline(time.Now().Add(writePatience))
	return x.answer.Write(p)
}

const jsonType = "application/json"

func (x *exchange) reply(status int, document any) error {
	x.begin(status, jsonType)
	return text.NewJSONEncoder(x).Encode(document)
}

// replyReport changes the report for a caller that has numbers of its own.
func (x *exchange) replyReport(r *report.Report) error {
	if !x.IsOwn() {
		build.Renumber(r, x.Numbering)
	}
	x.begin(http.StatusOK, jsonType)
	return report.WriteJSON(x, r)
}

func (x *exchange) done() error {
	x.begin(http.StatusNoContent, "")
	return nil
}
