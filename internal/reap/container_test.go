package reap

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestAContainerHasEndedOnlyOnceItsProcessesHave(t *testing.T) {
	defer func(original time.Duration) { exitTimeout = original }(exitTimeout)
	exitTimeout = 200 * time.Millisecond
	testkit.ServeDocker(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "ended-before") {
			t.Error("a container with no member left was stopped")
		}
		if strings.Contains(r.URL.Path, "unknown") {
			http.NotFound(w, r)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	})

	var containers []report.Container
	var running []agentapi.Survivor
	for _, id := range []string{"stays", "unknown", "stops", "unknown-and-gone"} {
		containers = append(containers, report.Container{ID: id})
		running = append(running, agentapi.Survivor{Container: id})
	}
	containers = append(containers, report.Container{ID: "ended-before"})
	results := stopContainers(t.Context(), containers, nil, func(context.Context) ([]agentapi.Survivor, error) {
		defer func() { running = running[:2] }()
		return running, nil
	})
	if results["stops"] != nil || results["unknown-and-gone"] != nil ||
		!errors.Is(results["stays"], errStillRuns) || results["unknown"] == nil {
		t.Errorf("got %v", results)
	}
	results = stopContainers(t.Context(), []report.Container{{ID: "stops"}}, nil, agentGone)
	if !errors.Is(results["stops"], errAgentGone) {
		t.Errorf("without lineage, got %v", results)
	}
}
