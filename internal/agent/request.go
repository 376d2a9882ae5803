package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/build"
	"github.com/brood/brood/internal/text"
)

// request is an HTTP request from an identified caller, with the means to respond to it.
type request struct {
	*http.Request
	caller
	response http.ResponseWriter
	control  *http.ResponseController
	// responded is true once the response's status has been sent.
	responded bool
}

// decode parses the JSON body, which may be empty. It refuses unknown fields and trailing data.
func (req *request) decode(into any) error {
	tooLarge := refuse(agentapi.TooLarge,
		"the request is too large: its body may have %d bytes", agentapi.MaxRequestBytes)
	if req.ContentLength > agentapi.MaxRequestBytes {
		return tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(req.Body, agentapi.MaxRequestBytes+1))
	switch {
	case err != nil:
		return refuse(agentapi.BadRequest, "the request's body did not arrive whole within %s", readTimeout)
	case len(body) > agentapi.MaxRequestBytes:
		return tooLarge
	case len(body) == 0:
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(agentapi.BadRequest, "malformed request: %s", text.Shorten(err.Error(), 200))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(agentapi.BadRequest, "malformed request: data follows its JSON")
	}
	return nil
}

func (req *request) writeHeader(status int, contentType string) {
	req.responded = true
	_ = req.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if contentType != "" {
		req.response.Header().Set("Content-Type", contentType)
	}
	req.response.WriteHeader(status)
}

// Write sends part of the response, and fails if the caller has stopped reading.
func (req *request) Write(p []byte) (int, error) {
	_ = req.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	return req.response.Write(p)
}

const jsonType = "application/json"

func (req *request) reply(status int, document any) error {
	req.writeHeader(status, jsonType)
	return text.NewJSONEncoder(req).Encode(document)
}

// replyReport sends a report. For a caller in other namespaces, it first converts the report in place.
func (req *request) replyReport(r *report.Report) error {
	if !req.IsOwn() {
		build.Renumber(r, req.Numbering)
	}
	req.writeHeader(http.StatusOK, jsonType)
	return report.WriteJSON(req, r)
}

func (req *request) replyEmpty() error {
	req.writeHeader(http.StatusNoContent, "")
	return nil
}
