package agentapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// greetingLimit is how long an agent may take to show that it is alive.
	greetingLimit = 3 * time.Second
	// answerLimit is how long one that is alive may take for a small answer,
	// and reportLimit for a report.
	answerLimit = 15 * time.Second
	reportLimit = 2 * time.Minute
	// noLimit is for a wait that may last as long as a job.
	noLimit = 0

	pingEvery      = time.Second
	maxAnswerBytes = 1 << 30
)

type request struct {
	method, path string
	body         any
	// limit bounds the whole exchange.
	limit time.Duration
}

// call decodes the answer into result, unless that is nil.
func (c *Client) call(ctx context.Context, req request, result any) error {
	return c.exchange(ctx, req, func(answer *http.Response) error {
		if result == nil {
			return nil
		}
		return json.NewDecoder(io.LimitReader(answer.Body, maxAnswerBytes)).Decode(result)
	})
}

// exchange uses a connection of its own, so that the agent judges the caller
// anew each time, and a command that brood runs has none to inherit.
func (c *Client) exchange(ctx context.Context, req request, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := func() { cancel(fmt.Errorf("%w at %s", ErrSilent, c.Path)) }
	if req.limit != noLimit {
		defer time.AfterFunc(req.limit, giveUp).Stop()
	}
	if req.limit > greetingLimit {
		go c.watchPulse(ctx, giveUp)
	}

	conn, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	err = roundTrip(conn, req, read)
	if _, refused := errors.AsType[*Error](err); refused || err == nil {
		return err
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("read the answer of the agent at %s: %w", c.Path, err))
}

// watchPulse tells an agent that works on a long answer from one that is frozen.
func (c *Client) watchPulse(ctx context.Context, giveUp func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		if err := c.call(ctx, request{method: http.MethodGet, path: "/v1/status", limit: greetingLimit}, nil); errors.Is(err, ErrSilent) {
			giveUp()
		}
	}
}

func roundTrip(conn io.ReadWriter, req request, read func(*http.Response) error) error {
	var body bytes.Buffer
	if req.body != nil {
		if err := json.NewEncoder(&body).Encode(req.body); err != nil {
			return err
		}
	}
	question, err := http.NewRequest(req.method, "http://brood"+req.path, &body)
	if err != nil {
		return err
	}
	question.Close = true
	question.Header.Set("Content-Type", "application/json")
	// An agent that refuses the connection hangs up at once, and leaves the reason to be read.
	sendErr := question.Write(conn)
	answer, err := http.ReadResponse(bufio.NewReader(conn), question)
	if err != nil {
		return cmp.Or(sendErr, err)
	}
	defer answer.Body.Close()
	if answer.StatusCode < http.StatusMultipleChoices {
		return read(answer)
	}
	refusal := new(Error)
	if json.NewDecoder(io.LimitReader(answer.Body, MaxRequestBytes)).Decode(refusal) != nil || refusal.Message == "" {
		return fmt.Errorf("unexpected HTTP status %d", answer.StatusCode)
	}
	return refusal
}
