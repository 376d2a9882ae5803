package exporter_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit/otlptest"
	"github.com/brood/brood/internal/view/otlp/exporter"
)

func TestVariablesShapeTheRequests(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ variables, want []string }{
		"defaults":  {want: []string{"/v1/metrics [] []", "/v1/traces [] []"}},
		"disabled":  {variables: []string{"OTEL_SDK_DISABLED=TRUE", prefix + "PROTOCOL=grpc"}},
		"no traces": {[]string{"OTEL_TRACES_EXPORTER=none", prefix + "TRACES_PROTOCOL=grpc"}, []string{"/v1/metrics [] []"}},
		"a list": {
			[]string{"OTEL_TRACES_EXPORTER=console, otlp", "OTEL_METRICS_EXPORTER=none"}, []string{"/v1/traces [] []"},
		},
		"for all": {
			[]string{prefix + "ENDPOINT=URL/otlp/", prefix + "HEADERS= x-key = a%20b+c== ,\n", prefix + "COMPRESSION=gzip"},
			[]string{"/otlp/v1/metrics [a b+c==] [gzip]", "/otlp/v1/traces [a b+c==] [gzip]"},
		},
		"for one signal": {
			[]string{
				prefix + "METRICS_ENDPOINT=URL", prefix + "HEADERS=x-key=all", prefix + "TRACES_HEADERS=x-key=own",
				prefix + "COMPRESSION=gzip", prefix + "METRICS_COMPRESSION=none", prefix + "PROTOCOL=http/protobuf",
			},
			[]string{"/ [all] []", "/v1/traces [own] [gzip]"},
		},
	} {
		receiver := start(t, nil)
		for i, variable := range c.variables {
			c.variables[i] = strings.Replace(variable, "URL", receiver.URL, 1)
		}
		must(t, newExporter(t, receiver, c.variables...).Send(t.Context(), reporttest.Clean()))
		var got []string
		for _, r := range receiver.Received().Requests {
			got = append(got, fmt.Sprintf("%s %v %v", r.URL, r.Header["X-Key"], r.Header["Content-Encoding"]))
		}
		slices.Sort(got)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestResource(t *testing.T) {
	t.Parallel()
	e := newExporter(t, start(t, nil), "OTEL_RESOURCE_ATTRIBUTES=service.name=x,team=web%2Cshop", "OTEL_SERVICE_NAME=ci")
	if diff := cmp.Diff(map[string]string{"service.name": "ci", "team": "web,shop"}, e.Options.Resource); diff != "" {
		t.Error(diff)
	}
}

func TestBadVariablesAreNamedAndNotQuoted(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{
		"PROTOCOL=grpc", "METRICS_PROTOCOL=http/json", "ENDPOINT=" + secret + ":4318", "ENDPOINT=http://a:" + secret + "/x@b",
		"TRACES_ENDPOINT=http://" + secret + "/x@b", "HEADERS=Bearer " + secret, "HEADERS=a=" + secret + "%zz",
		"HEADERS=Authorization: " + secret + "==", "HEADERS=a=" + secret + "%0Ab", "CERTIFICATE=" + secret,
		"CLIENT_KEY=" + secret, "CERTIFICATE=" + os.DevNull,
	} {
		name, _, _ := strings.Cut(prefix+variable, "=")
		_, _, err := exporter.FromEnv(getenv(prefix + variable))
		wantError(t, err, name)
	}
	for _, name := range []string{
		prefix + "TIMEOUT", prefix + "COMPRESSION", "TRACEPARENT", "OTEL_RESOURCE_ATTRIBUTES", "OTEL_METRICS_EXPORTER",
	} {
		_, warnings, err := exporter.FromEnv(getenv(name + "=" + secret))
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], name) || strings.Contains(warnings[0], secret) {
			t.Errorf("%s: %q and %v, want one warning", name, warnings, err)
		}
	}
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	receiver := otlptest.New(nil)
	receiver.Config.ErrorLog = log.New(io.Discard, "", 0)
	receiver.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	receiver.StartTLS()
	defer receiver.Close()
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	// The server's own pair also serves as the client's.
	certificate := save("CERTIFICATE", receiver.Certificate().Raw)
	key, err := x509.MarshalPKCS8PrivateKey(receiver.TLS.Certificates[0].PrivateKey)
	must(t, err)
	send := func(variables ...string) error {
		return newExporter(t, receiver, variables...).Send(t.Context(), reporttest.Clean())
	}

	wantError(t, send(), "unknown authority")
	trust := prefix + "CERTIFICATE=" + certificate
	if send(trust) == nil {
		t.Error("the server took a client without a certificate")
	}
	must(t, send(trust, prefix+"CLIENT_CERTIFICATE="+certificate, prefix+"CLIENT_KEY="+save("PRIVATE KEY", key)))
	if len(receiver.Received().Spans) == 0 {
		t.Error("no span has arrived")
	}
}
