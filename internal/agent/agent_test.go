package agent

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

func TestOpenAPIFileHasEveryRouteAndCode(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	described := map[string][]string{}
	for path, item := range spec.Paths.Map() {
		described[path] = slices.Sorted(maps.Keys(item.Operations()))
	}
	served := map[string][]string{}
	for path, methods := range new(agent).routes() {
		served[path] = slices.Sorted(maps.Keys(methods))
	}
	if diff := cmp.Diff(described, served); diff != "" {
		t.Errorf("-described +served:\n%s", diff)
	}
	codes := spec.Components.Responses["Refusal"].Value.Content[jsonType].Schema.Value.Properties["code"].Value.Enum
	for code := range httpStatus {
		if !slices.Contains(codes, any(string(code))) {
			t.Errorf("the code %s is not described", code)
		}
	}
}

func TestLineageHidesOtherUsers(t *testing.T) {
	const alice, bob = 1000, 1001
	member := func(pid int, uid uint32) model.Process {
		sh := &program.Program{Names: program.Names{Name: "sh"}, UID: uid}
		return model.Process{ID: event.ID{PID: pid}, Program: sh}
	}
	in := func(name string, owner uint32, open bool) model.Membership {
		return model.Membership{Spec: model.Spec{Name: name, Owner: owner}, Open: open}
	}
	sshd := member(1, rootUID)
	shell := member(2, alice)
	jobs := []model.Membership{in("old", rootUID, false), in("outer", rootUID, true), in("hers", alice, true)}
	live := []model.Live{
		{Process: sshd},
		{Process: shell, Creator: &sshd, Jobs: jobs},
		{Process: member(3, rootUID), Creator: &shell, Jobs: jobs},
		{Process: member(4, bob), Creator: &sshd},
	}

	visible := []agentapi.Membership{{ID: "hers", UID: alice, Open: true}, {ID: hiddenJobID, Open: true}}
	want := []agentapi.Origin{
		{ID: process.ID{PID: 2}, Jobs: visible},
		{ID: process.ID{PID: 3}, Jobs: visible, Creator: &agentapi.Creator{ID: process.ID{PID: 2}, Name: "sh"}},
	}
	if diff := cmp.Diff(want, (viewer{uid: alice}).lineage(live).Processes); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if all := (viewer{uid: rootUID}).lineage(live).Processes; len(all) != len(live) || len(all[1].Jobs) != len(jobs) {
		t.Errorf("root sees only %+v", all)
	}
}

// admitter returns a function that opens a job in one agent. The job asks to list more processes than any may, and
// the function returns how many it is granted.
func admitter(t *testing.T) func(tenant) int {
	limits := jobLimits{DefaultMaxJobs, DefaultMaxHostJobs}
	a := &agent{ctx: t.Context(), store: store.Diskless(), limits: limits, open: map[store.Key]*job{}}
	return func(of tenant) int {
		j := &job{tenant: of}
		if err := a.admit(j, agentapi.Job{ID: strconv.Itoa(len(a.open)), UID: of.uid}, 1<<40); err != nil || !j.capped {
			t.Fatalf("error %v, capped %v", err, j.capped)
		}
		return j.maxListed
	}
}

func TestAUsersJobsShareOneProcessBudget(t *testing.T) {
	admit := admitter(t)
	user := tenant{uid: 1}
	got := []int{admit(user), admit(user), admit(user), admit(user), admit(user), admit(tenant{uid: 2})}
	if want := []int{1_000_000, 1_000_000, 1_000_000, 200_000, 10_000, 1_000_000}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAllContainersShareOneProcessBudget(t *testing.T) {
	admit := admitter(t)
	for container := range uint64(12) {
		admit(tenant{container: container + 1})
	}
	got := []int{admit(tenant{container: 13}), admit(tenant{container: 14}), admit(tenant{uid: 1})}
	if want := []int{800_000, 10_000, 1_000_000}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAStalledReaderIsDroppedOnce(t *testing.T) {
	var streams exitStreams
	streams.subscribe(viewer{uid: rootUID})
	dropped := 0
	for range 3 * maxBacklog {
		dropped += streams.publish(new(model.Process), nil)
	}
	if dropped != 1 {
		t.Errorf("dropped %d readers, want 1", dropped)
	}
}

func TestContainersCannotUseUpTheHostsConnections(t *testing.T) {
	all := quotas{connectionsPerTenant: maxConnections, containerConnections: make(chan struct{}, 1)}
	release, _ := all.acquireConnection(tenant{container: 1})
	for range 2 * maxConnections {
		_, refusal := all.acquireConnection(tenant{container: 2})
		if refusal == nil || !strings.Contains(refusal.Message, "all containers") {
			t.Fatalf("a second container got %v", refusal)
		}
	}
	if _, refusal := all.acquireConnection(tenant{uid: 1}); refusal != nil {
		t.Errorf("a user got %v", refusal)
	}
	release()
	if _, refusal := all.acquireConnection(tenant{container: 2}); refusal != nil {
		t.Errorf("after a release, the second container got %v", refusal)
	}
}
