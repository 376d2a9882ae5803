package reap

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/model"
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

	containers := []leak.JobContainer{{ID: "stops"}, {ID: "stays"}, {ID: "unknown-and-gone"}, {ID: "unknown"}, {ID: "ended-before"}}
	running := []model.Survivor{{Container: "stays"}, {Container: "unknown"}, {Container: "stops"}, {Container: "unknown-and-gone"}}
	results := stopContainers(t.Context(), containers, leak.Job{}, func(context.Context) ([]model.Survivor, error) {
		defer func() { running = running[:2] }()
		return running, nil
	})
	if results["stops"] != nil || results["unknown-and-gone"] != nil || !errors.Is(results["stays"], errStillRuns) || results["unknown"] == nil {
		t.Errorf("got %v", results)
	}
	gone := errors.New("the agent is gone")
	results = stopContainers(t.Context(), containers[:1], leak.Job{}, func(context.Context) ([]model.Survivor, error) { return nil, gone })
	if !errors.Is(results["stops"], gone) {
		t.Errorf("without lineage, got %v", results)
	}
}
