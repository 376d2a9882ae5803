package exporter

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The errors in this file follow the collector's address. They have brood's own words, because those of net/http
// quote the URL and what the server has sent.

var errTooLarge = errors.New("answered 413 Request Entity Too Large")

// connectAttempts bridges a collector's restart, and does not make each job wait out the timeout for one that is down.
const connectAttempts = 4

// retryableError is a failure that may pass.
type retryableError struct {
	error
	// after is how long the server has asked brood to wait.
	after time.Duration
	// maxAttempts is 0 for as many as the timeout allows.
	maxAttempts int
}

func describeRefusal(answer *http.Response) error {
	code := answer.StatusCode
	refusal := errors.New(strings.TrimSpace(fmt.Sprintf("answered %d %s", code, http.StatusText(code))))
	switch code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &retryableError{error: refusal, after: retryAfter(answer.Header.Get("Retry-After"))}
	case http.StatusRequestEntityTooLarge:
		return errTooLarge
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w; check %sHEADERS", refusal, prefix)
	case http.StatusNotFound:
		return fmt.Errorf("%w; check the endpoint's path, and that the collector takes this signal", refusal)
	}
	if code/100 == 3 {
		return fmt.Errorf("%w; brood follows no redirect, so set the endpoint to its target", refusal)
	}
	return refusal
}

// retryAfter reads a number of seconds or a date. It returns 0 for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

func describeTransportError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return context.Cause(ctx)
		}
		return errors.New("had not answered when brood had to stop")
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("has a certificate from an unknown authority; name that in %sCERTIFICATE", prefix)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("has a certificate that has expired, or is for another name or use")
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New("does not use TLS; begin the endpoint with http://")
	}
	// The text of a TLS alert comes from Go's own table.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" {
		return fmt.Errorf("refused the connection: %w", alert.Err)
	}
	cause := errors.New("gave no answer in HTTP; OTLP over HTTP is usually on port 4318, and gRPC on 4317")
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = errors.New("could not be looked up in the DNS")
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = fmt.Errorf("could not be reached: %w", errno)
	}
	return &retryableError{error: cause, maxAttempts: connectAttempts}
}
