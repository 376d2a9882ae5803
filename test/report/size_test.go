package report

import (
	"encoding/json"
	"testing"

	"github.com/brood/brood/internal/report/sizing"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// Three workers share one CPU, so each is starved whatever else the machine does. Each holds 32 MiB, and computes
// until it has used 300 ms.
const starvedWorkers = `
import os, subprocess, sys, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
ready, go = os.pipe(), os.pipe()
for n in range(3):
    if os.fork() == 0:
        held = b"x" * (32 << 20)
        subprocess.run([sys.argv[1], "mark", str(n)], check=True)
        os.write(ready[1], b".")
        os.read(go[0], 1)
        until = time.process_time() + 0.3
        while time.process_time() < until: pass
        os._exit(0)
for n in range(3): os.read(ready[0], 1)
os.write(go[1], b"...")
for n in range(3): os.wait()
`

func TestStarvedWorkersNeedACPUEach(t *testing.T) {
	testkit.NeedRoot(t)
	if !testkit.InPIDNamespace(t) {
		return
	}
	for _, source := range []string{"bpf", "procfs"} {
		options := broodtest.Options{Flags: []string{"--source", source}}
		job := broodtest.New(t, options, testkit.NeedProgram(t, "python3"), "-c", starvedWorkers, testkit.Brood(t))
		result := job.Start().Wait()
		w := result.Workers
		if w == nil || w.Count != 3 || w.EachBytes < 30<<20 || w.EachBytes > 48<<20 || w.Fit == nil || *w.Fit > 2 {
			t.Fatalf("%s: the workers are %+v\n%s", source, w, result.Stderr)
		}
		if err := strictSchema(t).Validate(parse(t, job.ReportPath())); err != nil {
			t.Errorf("%s: %v", source, err)
		}
		var advice sizing.Advice
		answer := runBrood(t, "size", job.ReportPath(), "--cpus", "12", "--json", "-")
		if err := json.Unmarshal([]byte(answer), &advice); err != nil {
			t.Fatal(err)
		}
		// What they got of a CPU would make it 36 or more.
		if *advice.Workers < 8 || *advice.Workers > 24 {
			t.Errorf("%s: %d workers fit 12 CPUs", source, *advice.Workers)
		}
	}
}
