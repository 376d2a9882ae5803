package agentapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/brood/brood/internal/unixhttp"
)

// A timeout bounds a whole call. During a call that may take longer than pingTimeout, the client also
// pings the agent, so that it can wait long for a busy agent and still give up soon on a frozen one.
const (
	pingInterval  = time.Second
	pingTimeout   = 3 * time.Second
	callTimeout   = 15 * time.Second
	reportTimeout = 2 * time.Minute
	noTimeout     = 0
)

const maxResponseBytes = 1 << 30

func get(path string) unixhttp.Request { return unixhttp.Request{Method: http.MethodGet, Path: path} }

func post(path string, body any) unixhttp.Request {
	return unixhttp.Request{Method: http.MethodPost, Path: path, Body: body}
}

// call sends req, and decodes the response into result unless that is nil.
func (c *Client) call(ctx context.Context, timeout time.Duration, req unixhttp.Request, result any) error {
	return c.send(ctx, timeout, req, func(response *http.Response) error {
		if result == nil {
			return nil
		}
		return json.NewDecoder(response.Body).Decode(result)
	})
}

// send passes a successful response to read. Each call opens its own connection, so that the agent
// checks the caller each time, and a command that brood starts has no connection to inherit.
func (c *Client) send(
	ctx context.Context, timeout time.Duration, req unixhttp.Request, read func(*http.Response) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := func() { cancel(fmt.Errorf("%w at %s", ErrUnresponsive, c.Path)) }
	if timeout != noTimeout {
		defer time.AfterFunc(timeout, giveUp).Stop()
	}
	if timeout > pingTimeout {
		go c.keepPinging(ctx, giveUp)
	}

	conn, err := c.connect(ctx)
	if err != nil {
		return err
	}
	req.MaxResponseBytes = maxResponseBytes
	err = unixhttp.RoundTrip(ctx, conn, req, func(response *http.Response) error {
		if response.StatusCode >= http.StatusMultipleChoices {
			return readRefusal(response)
		}
		return read(response)
	})
	if _, refused := errors.AsType[*Error](err); refused || err == nil {
		return err
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("read the answer of the agent at %s: %w", c.Path, err))
}

// keepPinging calls giveUp if a ping times out before ctx ends.
func (c *Client) keepPinging(ctx context.Context, giveUp func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingInterval):
		}
		if err := c.call(ctx, pingTimeout, get(StatusPath), nil); errors.Is(err, ErrUnresponsive) {
			giveUp()
		}
	}
}

func readRefusal(response *http.Response) error {
	refusal := new(Error)
	err := json.NewDecoder(io.LimitReader(response.Body, MaxRequestBytes)).Decode(refusal)
	if err != nil || refusal.Message == "" {
		return fmt.Errorf("unexpected HTTP status %d", response.StatusCode)
	}
	return refusal
}
