package exporter

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/brood/brood/internal/view/otlp"
)

// FromEnv configures an exporter by OpenTelemetry's standard variables. As its specification asks, a bad value that
// has a safe default is ignored with a warning. One that says where or how to send is an error.
func FromEnv(getenv func(string) string) (e *Exporter, warnings []string, err error) {
	env := &environment{getenv: getenv}
	e = &Exporter{}
	if strings.EqualFold(env.get("OTEL_SDK_DISABLED"), "true") {
		return e, nil, nil
	}
	if env.exports("TRACES") {
		if e.traces, err = env.endpoint("TRACES"); err != nil {
			return nil, nil, err
		}
	}
	if env.exports("METRICS") {
		if e.metrics, err = env.endpoint("METRICS"); err != nil {
			return nil, nil, err
		}
	}
	e.Options = otlp.Options{Parent: env.parent(), Resource: env.resource()}
	return e, env.warnings, nil
}

type environment struct {
	getenv   func(string) string
	warnings []string
}

// get drops white space, such as the line break at the end of a pasted secret. An empty variable counts as unset.
func (env *environment) get(name string) string { return strings.TrimSpace(env.getenv(name)) }

func (env *environment) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(env.warnings, warning) {
		env.warnings = append(env.warnings, warning)
	}
}

// exports reports whether a signal's list of exporters has OTLP, which is the default.
func (env *environment) exports(signal string) bool {
	name := "OTEL_" + signal + "_EXPORTER"
	list := strings.ToLower(env.get(name))
	if list == "" || slices.Contains(strings.Fields(strings.ReplaceAll(list, ",", " ")), "otlp") {
		return true
	}
	if list != "none" {
		env.warn("no %s are sent: %s does not name otlp, which is brood's only exporter", strings.ToLower(signal), name)
	}
	return false
}

func (env *environment) parent() *otlp.Parent {
	traceparent := env.get("TRACEPARENT")
	if traceparent == "" {
		return nil
	}
	parent, err := otlp.ParseParent(traceparent)
	if err != nil {
		env.warn("TRACEPARENT is ignored: %v", err)
		return nil
	}
	parent.State = env.get("TRACESTATE")
	return parent
}

func (env *environment) resource() map[string]string {
	resource, err := parsePairs(env.get("OTEL_RESOURCE_ATTRIBUTES"))
	if err != nil {
		env.warn("OTEL_RESOURCE_ATTRIBUTES is ignored: %v", err)
		resource = map[string]string{}
	}
	if service := env.get("OTEL_SERVICE_NAME"); service != "" {
		resource["service.name"] = service
	}
	return resource
}

// parsePairs reads "key=value,key=value", whose values are percent-encoded.
func parsePairs(list string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, entry := range strings.Split(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		key, encoded, hasValue := strings.Cut(entry, "=")
		key = strings.TrimSpace(key)
		if !hasValue || key == "" {
			return nil, fmt.Errorf("its entry %d is not of the form KEY=VALUE", i+1)
		}
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if err != nil {
			return nil, errors.New("it has a % that begins no escape; write that as %25")
		}
		pairs[key] = value
	}
	return pairs, nil
}
