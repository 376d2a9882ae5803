package kernel

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// selfReport is a line that a scenario's process printed about itself.
type selfReport struct {
	Label string `json:"label"`
	// Note marks an extra reading. Each process also prints one final line, which is not a note.
	Note       bool   `json:"note"`
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
	Creator    int    `json:"creator"`
	Code       int    `json:"code"`
	Signal     int    `json:"signal"`
	Lingers    bool   `json:"lingers"`
	UID        uint32 `json:"uid"`
	EUID       uint32 `json:"euid"`

	// ChildrenCPU is what the children that it has collected used.
	ChildrenCPU time.Duration `json:"children_cpu"`

	// These are bytes. All but Hugetlb are counted in the page tables.
	RSS             uint64 `json:"rss"`
	Anonymous       uint64 `json:"anonymous"`
	Swap            uint64 `json:"swap"`
	PSSAnon         uint64 `json:"pss_anon"`
	TransparentHuge uint64 `json:"transparent_huge"`
	Hugetlb         uint64 `json:"hugetlb"`
}

func (w selfReport) private() uint64 { return w.Anonymous + w.Swap }

// scenarioRun is a scenario that is running under brood.
type scenarioRun struct {
	*broodtest.Job
	t *testing.T
	// stdin wakes a scenario that waits for the test. When the test ends it is
	// closed, and that ends the processes which linger.
	stdin *os.File
}

// runScenario runs a scenario to its end, as root and with the BPF source. A preemptible kernel now and then skips both
// a hook and its backup. That leaves nothing exact to compare, so the scenario then gets a second run.
func runScenario(t *testing.T, scenario ...string) outcome {
	t.Helper()
	o := start(t, withBPF(), scenario...).finish()
	if o.lacksOnlySkippedRuns() {
		t.Log("running it again, since", o.Evidence.Reasons[0])
		return start(t, withBPF(), scenario...).finish()
	}
	return o
}

func (o outcome) lacksOnlySkippedRuns() bool {
	return len(o.Evidence.Reasons) == 1 && strings.Contains(o.Evidence.Reasons[0], "skipped a run")
}

func withBPF(flags ...string) broodtest.Options { return withSource("bpf", flags...) }

func withSource(source string, flags ...string) broodtest.Options {
	return broodtest.Options{Flags: append([]string{"--source", source}, flags...)}
}

func start(t *testing.T, options broodtest.Options, scenario ...string) *scenarioRun {
	t.Helper()
	return startCommand(t, options, append([]string{testkit.Scenario(t)}, scenario...))
}

func startCommand(t *testing.T, options broodtest.Options, command []string) *scenarioRun {
	t.Helper()
	testkit.NeedRoot(t)
	r, w, err := os.Pipe()
	check(t, err)
	defer r.Close()
	job := broodtest.New(t, options, command...)
	job.Cmd.Stdin = r
	job.Start()
	t.Cleanup(func() { _ = w.Close() })
	return &scenarioRun{Job: job, t: t, stdin: w}
}

// awaitNote returns the first note with this label, once there is one.
func (p *scenarioRun) awaitNote(label string) (note selfReport) {
	p.t.Helper()
	defer func() {
		if note.PID == 0 {
			p.t.Logf("brood and the scenario said:\n%s", p.Stderr())
		}
	}()
	testkit.Eventually(p.t, "the note "+label, func() bool {
		for _, w := range parseSelfReports(p.t, p.Stdout()) {
			if w.Note && w.Label == label {
				note = w
				return true
			}
		}
		return false
	})
	return note
}

func (p *scenarioRun) proceed() {
	p.t.Helper()
	_, err := p.stdin.WriteString("\n")
	check(p.t, err)
}

// finish waits for brood, whose status must be the one that the root announced.
func (p *scenarioRun) finish() outcome {
	p.t.Helper()
	o := outcome{Result: p.Wait(), t: p.t}
	o.selfReports = parseSelfReports(p.t, o.Stdout)
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("brood and the scenario said:\n%s", o.Stderr)
		}
	})
	if root := o.selfReport("root"); o.Status != root.Code {
		p.t.Fatalf("brood's status is %d, want %d", o.Status, root.Code)
	}
	return o
}

func parseSelfReports(t *testing.T, output string) (selfReports []selfReport) {
	t.Helper()
	for line := range strings.Lines(output) {
		if !strings.HasSuffix(line, "\n") {
			break // still being written
		}
		var w selfReport
		if err := json.Unmarshal([]byte(line), &w); err != nil {
			t.Fatalf("the scenario printed %q: %v", line, err)
		}
		selfReports = append(selfReports, w)
	}
	return selfReports
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
