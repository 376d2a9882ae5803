package exporter

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
)

const (
	protobufType = "application/x-protobuf"
	// maxResponseBytes is far more than a count and a message take.
	maxResponseBytes = 64 << 10
	firstBackoff     = 100 * time.Millisecond
	maxBackoff       = 2 * time.Second
)

// endpoint is where one signal goes.
type endpoint struct {
	url     *url.URL
	headers http.Header
	gzip    bool
	// timeout is 0 for none.
	timeout time.Duration
	client  *http.Client
}

// run calls send under the timeout, unless e is nil. Its error begins with the collector's address.
func (e *endpoint) run(ctx context.Context, send func(context.Context) error) (err error) {
	if e == nil {
		return nil
	}
	// A fault in brood must not replace the status of a job that has ended.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("brood has failed: %v", fault)
		}
	}()
	if e.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, e.timeout, fmt.Errorf("ran into the timeout of %s", e.timeout))
		defer cancel()
	}
	if err := send(ctx); err != nil {
		return fmt.Errorf("%s://%s %w", e.url.Scheme, e.url.Host, err)
	}
	return nil
}

// post sends a request, and repeats it after those failures that OTLP calls retryable.
func (e *endpoint) post(ctx context.Context, request, response proto.Message) error {
	body, err := e.encode(request)
	if err != nil {
		return fmt.Errorf("got nothing, since brood could not encode it: %w", err)
	}
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		err := e.postOnce(ctx, body, response)
		failure, isRetryable := errors.AsType[*retryableError](err)
		if !isRetryable || attempt == failure.maxAttempts {
			return err
		}
		// The jitter keeps shards that end together from returning together.
		wait := max(failure.after, backoff/2+rand.N(backoff/2))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

func (e *endpoint) encode(request proto.Message) ([]byte, error) {
	body, err := proto.Marshal(request)
	if err != nil || !e.gzip {
		return body, err
	}
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // It fails only for a bad level.
	_, err = w.Write(body)
	err = errors.Join(err, w.Close())
	return compressed.Bytes(), err
}

func (e *endpoint) postOnce(ctx context.Context, body []byte, response proto.Message) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("is no valid address")
	}
	request.Header = e.headers.Clone()
	request.Host = e.headers.Get("Host")
	request.Header.Set("Content-Type", protobufType)
	if e.gzip {
		request.Header.Set("Content-Encoding", "gzip")
	}
	answer, err := e.client.Do(request)
	if err != nil {
		return describeTransportError(ctx, err)
	}
	defer answer.Body.Close()
	content, err := io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes))
	contentType := answer.Header.Get("Content-Type")
	switch {
	case answer.StatusCode/100 != 2:
		return describeRefusal(answer)
	case err != nil:
		return describeTransportError(ctx, err)
	case strings.HasPrefix(contentType, "text/html") && len(content) > 0:
		return errors.New("answered with a web page, so it is no collector")
	case strings.HasPrefix(contentType, protobufType) && proto.Unmarshal(content, response) != nil:
		return errors.New("gave an answer that is not OTLP")
	}
	return nil
}
