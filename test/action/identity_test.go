package action_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestShardsShareANameAndOtherEntriesDoNot(t *testing.T) {
	t.Parallel()
	const thirdOfFour = `{"job-index": 2, "job-total": 4}`
	for _, c := range []struct {
		with        inputs
		name, shard string
	}{
		{inputs{"matrix": "null"}, "e2e: bash", ""},
		{inputs{"matrix": `{"race": true, "os": "a, b"}`}, `e2e (os="a, b", race=true): bash`, ""},
		{inputs{"matrix": `{"os": "x", "shardIndex": 2, "shardTotal": 4}`}, "e2e (os=x): bash", "2/4"},
		{inputs{"matrix": `{"shard": "2/4", "os": "x"}`, "name": "web"}, "web (os=x)", "2/4"},
		{inputs{"matrix": `{"shard": 3}`, "strategy": thirdOfFour}, "e2e: bash", "3/4"},
		{inputs{"matrix": `{"shard": 2}`, "strategy": thirdOfFour}, "e2e: bash", "3/4"},
		{inputs{"matrix": `{"shard": 2, "os": "x"}`, "run": ": --shard=2/3"}, "e2e (os=x): bash", "2/3"},
		{inputs{"matrix": `{"shard": "b", "os": "x"}`, "shard": "2/2"}, "e2e (os=x): bash", "2/2"},
		// The number of jobs is no number of shards here, so the key has to keep the jobs apart.
		{inputs{"matrix": `{"shard": 3, "os": "x"}`, "strategy": thirdOfFour}, "e2e (os=x, shard=3): bash", ""},
	} {
		c.with["run"] = cmp.Or(c.with["run"], ":")
		s := rootStep(t, c.with)
		s.finish(0)
		job := broodtest.ReadReport(t, s.output("json")).Job
		if shard := cmp.Or(job.Shard, new(report.Shard)).String(); job.Name != c.name || shard != c.shard {
			t.Errorf("%v: the job is %q, shard %q; want %q, shard %q", c.with, job.Name, shard, c.name, c.shard)
		}
		if strings.Contains(s.log(), "::warning") != strings.Contains(c.name, "shard=") {
			t.Errorf("%v: want a warning only for a shard that is not certain:\n%s", c.with, s.log())
		}
	}
}

func TestAShardThatTheMatrixContradictsIsRefused(t *testing.T) {
	t.Parallel()
	rootStep(t, inputs{"run": ":", "matrix": `{"shard": 3}`, "shard": "1/4"}).wantRefusal("shard")
}
