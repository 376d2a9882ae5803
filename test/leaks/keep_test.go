package leaks

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// expectKept checks the titles of the kept and the leaked processes, and that only the kept ones still run.
func (j job) expectKept(result broodtest.Result, kept, ended []string) {
	j.Helper()
	var gotKept, gotEnded []string
	for _, p := range result.Processes {
		if runs := (process.ID{PID: p.PID, StartTicks: p.StartTicks}).MayBeAlive(); runs != p.Kept {
			j.Errorf("%s: kept is %t, and running %t", p.TitleWithPID(), p.Kept, runs)
		}
		if p.Kept {
			gotKept = append(gotKept, p.Title())
		} else if p.Leaked {
			gotEnded = append(gotEnded, p.Title())
		}
	}
	slices.Sort(gotKept)
	slices.Sort(gotEnded)
	if !slices.Equal(gotKept, kept) || !slices.Equal(gotEnded, ended) || len(result.Warnings) > 0 {
		j.Errorf("kept %q and ended %q with the warnings %q, want %q and %q",
			gotKept, gotEnded, result.Warnings, kept, ended)
	}
}

func TestKeepTakesAWholeNameOrAPath(t *testing.T) {
	underBothSources(t, func(j job) {
		j.must(os.Symlink(j.sleeper("cached-1.6"), temp+"/a-link-with-a-long-name"))
		script := fmt.Sprintf("%s 600 & %s 600 & %s 600 & ./a-link-with-a-long-name 600 & "+untilIdle,
			j.sleeper("integration-test-db"), j.sleeper("integration-test-web"), j.sleeper("tools/queue"))
		result := j.run(script, "--kill-leaks",
			"--keep=integration-test-db", "--keep=./tools/queue", "--keep=/bin/a-link-with-a-long-name")
		j.expectKept(result, []string{"a-link-with-a-l", "integration-test-db", "queue"}, []string{"integration-test-web"})
	})
}

func TestKeepFollowsAStartScriptThroughExec(t *testing.T) {
	underBothSources(t, func(j job) {
		// The start script execs only after a poll has seen it.
		j.write(temp+"/start-cache", "#!/usr/bin/env sh\nread _ <go\nexec env "+j.sleeper("cached")+" 600\n")
		script := fmt.Sprintf("mkfifo go; ./start-cache & bash -c 'exec env %s 600' & %s; %s; echo >go; %[2]s",
			j.sleeper("other"), untilIdle, untilPolled)
		result := j.run(script, "--kill-leaks", "--keep=start-cache", "--keep=bash", "--keep=env", checkpoints)
		j.contains(dump(result.Warnings), "--keep bash ", "--keep env ")
		isExpected := func(warning string) bool { return !strings.Contains(warning, "start-cache") }
		result.Warnings = slices.DeleteFunc(result.Warnings, isExpected)
		j.expectKept(result, []string{"cached"}, []string{"other"})
	})
}

func TestKeepDistinguishesJVMs(t *testing.T) {
	underBothSources(t, func(j job) {
		testkit.NeedProgram(j, "javac")
		for _, class := range []string{"Cache", "Web"} {
			j.write(temp+"/"+class+".java", `package org.example; public class `+class+` {
				public static void main(String[] a) throws Exception { Thread.sleep(600000); } }`)
		}
		const build = `javac -d classes *.java &&
			jar cfe cache.jar org.example.Cache -C classes . && jar cfe web.jar org.example.Web -C classes .`
		j.must(j.command("sh", "-c", build).Run())
		result := j.run(`java="java -Xmx16m -XX:-UsePerfData"
			$java -jar $PWD/cache.jar & $java -jar web.jar &
			$java -cp classes org.example.Cache & $java -cp classes org.example.Web & `+untilIdle,
			"--kill-leaks", "--keep=cache.jar", "--keep=Cache")
		j.expectKept(result, []string{"java cache.jar", "java org.example.Cache"},
			[]string{"java org.example.Web", "java web.jar"})
	})
}

func TestKeepTakesATitleThatIsNeverShown(t *testing.T) {
	underBothSources(t, func(j job) {
		j.needNode()
		j.write(temp+"/titled.js", `process.title = process.argv[2];
			require('fs').writeFileSync(process.argv[2], ''); setInterval(() => {}, 1000)`)
		result := j.run(fmt.Sprintf(`%s titled.js integration-test-db & %[1]s titled.js integration-test-web &
			until [ -e integration-test-db ] && [ -e integration-test-web ]; do sleep 0.05; done`, paths.node),
			"--kill-leaks", "--keep=integration-test-db")
		j.expectOutcomes(result, report.Ended)
		left := j.otherProcesses()
		if len(left) != 1 ||
			j.command("grep", "-q", "^integration-test-db", fmt.Sprintf("/proc/%d/cmdline", left[0].PID)).Run() != nil {
			j.Errorf("want only the database left, got %+v", left)
		}
		if shown := dump(result.Processes) + result.Stderr; strings.Contains(shown, "integration-tes") {
			j.Errorf("a title is shown in %s", shown)
		}
	})
}

func TestKeepThatMatchesNothingWarns(t *testing.T) {
	underBothSources(t, func(j job) {
		// The migration ends within the job, and still counts as a match.
		script := fmt.Sprintf("%s 600 & %s; %s; kill $!; wait; %s 600 & %s 600 & %[2]s",
			j.sleeper("migration"), untilIdle, untilPolled, j.sleeper("cache-daemon"), j.sleeper("database"))
		result := j.run(script, "--quiet", "--max-processes=1", "--kill-leaks", checkpoints,
			"--keep=cache-deamon", "--keep=database", "--keep=migration")
		if len(result.Warnings) != 1 {
			j.Errorf("want one warning, got %q", result.Warnings)
		}
		j.contains(result.Stderr, "--keep cache-deamon matched no process")
		j.expectRunning("database")
	})
}

func TestKeepOnAHostMatchesLinksAndStartScripts(t *testing.T) {
	isolate(t, func(h host) {
		h.must(os.Symlink(h.fake("chromedriver"), temp+"/shared-chromedriver"))
		tree := h.awaitTree(h.detach(temp+"/shared-chromedriver", "--children=0", port), 1)
		opts := lenient()
		opts.Lineage = fixedLineage(agentapi.Origin{ID: tree.Root(), StartScripts: []string{"start-driver"}})
		for _, name := range []string{"shared-chromedriver", "/usr/bin/chromedriver", "start-driver"} {
			opts.Keep = []string{name}
			h.awaitVerdict(opts, findings.Leaked, findings.Exempt)
		}
		opts.Keep = []string{"shared-chromedr", "shared-chromedriver2", "start"}
		h.reapAll(opts)
	})
}
