package exporter

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/brood/brood/internal/version"
)

const (
	prefix          = "OTEL_EXPORTER_OTLP_"
	defaultEndpoint = "http://localhost:4318"
	defaultTimeout  = 10 * time.Second
)

// setting returns a signal's own variable if that is set, and otherwise the one for all signals.
func (env *environment) setting(signal, suffix string) (name, value string) {
	name = prefix + signal + "_" + suffix
	if env.get(name) == "" {
		name = prefix + suffix
	}
	return name, env.get(name)
}

func (env *environment) endpoint(signal string) (e *endpoint, err error) {
	if name, protocol := env.setting(signal, "PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return nil, fmt.Errorf("brood sends only http/protobuf: set %s to that, and the endpoint to the collector's "+
			"HTTP port, which is usually 4318", name)
	}
	e = &endpoint{timeout: env.timeout(signal), gzip: env.compresses(signal)}
	if e.url, err = env.url(signal); err != nil {
		return nil, err
	}
	if e.headers, err = env.headers(signal); err != nil {
		return nil, err
	}
	config, err := env.tls(signal)
	if err != nil {
		return nil, err
	}
	e.client = &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: time.Minute},
		// A redirect would take the headers to another host, or turn the request into a GET that succeeds.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return e, nil
}

// url takes a signal's own endpoint as it is, and adds the signal's path to the one for all signals.
func (env *environment) url(signal string) (*url.URL, error) {
	name, value := env.setting(signal, "ENDPOINT")
	u, err := url.Parse(cmp.Or(value, defaultEndpoint))
	// A bare "/", "?" or "#" in credentials would make their beginning pass for the host, which errors show.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.User == nil && strings.Contains(value, "@") {
		return nil, fmt.Errorf("%s is not a URL such as %s", name, defaultEndpoint)
	}
	if name == prefix+"ENDPOINT" {
		u = u.JoinPath("v1", strings.ToLower(signal))
	}
	return u, nil
}

func (env *environment) timeout(signal string) time.Duration {
	name, value := env.setting(signal, "TIMEOUT")
	if millis, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(millis) * time.Millisecond
	}
	if value != "" {
		env.warn("%s is ignored: it is not a number of milliseconds", name)
	}
	return defaultTimeout
}

func (env *environment) compresses(signal string) bool {
	name, value := env.setting(signal, "COMPRESSION")
	value = strings.ToLower(value)
	if value != "" && value != "none" && value != "gzip" {
		env.warn("%s is ignored: it is neither gzip nor none", name)
	}
	return value == "gzip"
}

func (env *environment) headers(signal string) (http.Header, error) {
	name, value := env.setting(signal, "HEADERS")
	pairs, err := parsePairs(value)
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", name, err)
	}
	headers := http.Header{"User-Agent": {"brood/" + version.String()}}
	for key, value := range pairs {
		if strings.ContainsFunc(key, isNotInToken) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, fmt.Errorf("%s is malformed: it has a character that HTTP does not allow there", name)
		}
		headers.Set(key, value)
	}
	return headers, nil
}

// isNotInToken reports whether HTTP forbids a character in a header's name.
func isNotInToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}
