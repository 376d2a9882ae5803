package leaks

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/procfs"
)

// job runs shell scripts under `brood run` with one source.
type job struct {
	host
	source string
	uid    int
}

// underBothSources runs body as root with BPF, and as a plain user without.
func underBothSources(t *testing.T, body func(job)) {
	t.Parallel()
	for source, uid := range map[string]int{"bpf": 0, "procfs": testkit.PlainUser} {
		t.Run(source, func(t *testing.T) { isolate(t, func(h host) { body(job{h, source, uid}) }) })
	}
}

func (j job) run(script string, flags ...string) broodtest.Result {
	j.Helper()
	run := broodtest.New(j, broodtest.Options{
		Flags: append([]string{"--source", j.source, "--grace", "300ms"}, flags...),
		UID:   j.uid,
		Dir:   temp,
		Env:   []string{"TMPDIR=" + temp + "/", "HOME=" + temp, "NODE_PATH=" + paths.modules},
	}, "sh", "-c", script)
	run.Cmd.Env = append(run.Cmd.Env, "REPORT="+run.ReportPath())
	result := run.Start().Wait()
	j.Logf("$ brood run %s\n%s", strings.Join(flags, " "), result.Stderr)
	return result
}

func (j job) expectOutcomes(result broodtest.Result, want ...report.Outcome) {
	j.Helper()
	var got []report.Outcome
	for _, l := range result.Leaks {
		got = append(got, l.Outcome)
	}
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), want) {
		j.Fatalf("want the outcomes %v, got %s", want, dump(result.Leaks))
	}
}

func (j job) expectRunning(want ...string) {
	j.Helper()
	var got []string
	for _, stat := range j.otherProcesses() {
		got = append(got, stat.Name)
		if stat.State == 'T' {
			j.Errorf("%s was left stopped", stat.Name)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		j.Errorf("want %v running, got %v", want, got)
	}
}

// These commands let a job's script wait for an event instead of sleeping.
const (
	// untilIdle waits until no process of the namespace is runnable, so that those in the
	// background have executed their programs. It scans twice, because a scan can miss a fork.
	untilIdle = `while pgrep -r R,D || pgrep -r R,D; do sleep 0.05; done >/dev/null`
	// untilChild also waits for the last background process to have a child.
	untilChild = `until pgrep -P $! >/dev/null; do sleep 0.05; done; ` + untilIdle
	// untilPolled waits until brood has seen all that runs now, which polling needs for a
	// process that is about to end. It needs the flag checkpoints. The first checkpoint
	// may have been taken before the wait began.
	untilPolled = `for _ in 1 2; do rm -f "$REPORT"; until [ -e "$REPORT" ]; do sleep 0.05; done; done`
	checkpoints = "--checkpoint=50ms"
)

func TestJobFailsOnLeak(t *testing.T) {
	underBothSources(t, func(j job) {
		result := j.run("(setsid sleep 600 &); "+untilIdle, "--fail-on-leak")
		j.expectOutcomes(result, report.Left)
		j.expectRunning("sleep")
		if result.Status != 123 {
			j.Errorf("status %d", result.Status)
		}
	})
}

func TestJobKillsLeaksButNotWhatIsKept(t *testing.T) {
	underBothSources(t, func(j job) {
		script := fmt.Sprintf("%s --children=1 & (setsid sleep 600 &); sh -c 'sleep 600; true' & %s",
			j.fake("daemon"), untilChild)
		result := j.run(script, "--kill-leaks", "--keep", "daemon", "--fail-on-leak")
		j.expectOutcomes(result, report.Ended)
		j.expectRunning("daemon", "daemon")
		if result.Status != 123 || result.Totals.Leaked != 3 {
			j.Errorf("a leak that was ended is still a leak; status %d, %d leaked", result.Status, result.Totals.Leaked)
		}
	})
}

// The children leave their parent and their session, so only the tracked lineage finds them.
func TestJobEndsALeakThatKeepsForking(t *testing.T) {
	underBothSources(t, func(j job) {
		const forker = `trap "" TERM; i=0; while [ $((i+=1)) -lt 1000 ]; do (setsid sleep 600 &); sleep 0.03; done`
		j.expectOutcomes(j.run("sh -c '"+forker+"' &", "--kill-leaks"), report.Ended)
		j.expectRunning()
	})
}

func TestJobSparesADesktopBrowser(t *testing.T) {
	underBothSources(t, func(j job) {
		script := fmt.Sprintf("sleep 600 & %s --user-data-dir=/home/ada/p & %s", j.fake("fake"), untilChild)
		result := j.run(script, "--kill-leaks", "--remove-profiles")
		j.expectOutcomes(result, report.Ended, report.Spared)
		j.contains(dump(result.Leaks), "desktop browser")
		j.expectRunning("fake", "fake")
	})
}

func TestJobSparesADesktopBrowserThatHasNoChildYet(t *testing.T) {
	underBothSources(t, func(j job) {
		// perl stands in for the browser, because it takes any flags.
		script := `cp /usr/bin/perl firefox
			for flag in --new-window --headless; do ./firefox -e 'sleep 600' -- $flag & done; `
		result := j.run(script+untilIdle, "--kill-leaks")
		j.expectOutcomes(result, report.Ended, report.Spared)
		j.expectRunning("firefox")
	})
}

func TestJobListsZombiesApart(t *testing.T) {
	underBothSources(t, func(j job) {
		result := j.run(`sh -c 'sleep 600 & exec sleep 600' & `+untilChild+`; `+untilPolled+`
			pkill -P $!; until pgrep -r Z -P $!; do sleep 0.05; done`, "--kill-leaks", checkpoints)
		j.expectOutcomes(result, report.Ended)
		j.expectRunning()
		if len(result.Zombies) != 1 || result.Zombies[0].ParentName != "sleep" || result.Totals.Leaked != 1 {
			j.Errorf("want one leak and its zombie, got %s", dump(result.Zombies))
		}
	})
}

func TestJobRemovesOnlyItsOwnProfiles(t *testing.T) {
	underBothSources(t, func(j job) {
		older := j.mkdir(temp + "/older")
		j.must(os.Chown(older, j.uid, j.uid))
		browser := j.fake("fake") + " --headless --user-data-dir="
		time.Sleep(20 * time.Millisecond) // A file's times are only as exact as a kernel tick.
		result := j.run(strings.Join([]string{
			`mkdir "Ended Early" relative`,
			browser + `"$PWD/Ended Early" & ` + untilChild + `; ` + untilPolled + `; pkill -P $!; kill $!`,
			browser + "relative & " + untilChild,
			browser + older + " & " + untilChild,
		}, "\n"), "--kill-leaks", "--remove-profiles", checkpoints)
		want := []report.Profile{
			{Path: temp + "/Ended Early", Removed: true},
			{Path: temp + "/relative", Removed: true},
			{Path: older, Reason: "it was made before the job began"},
		}
		if !slices.Equal(result.Profiles, want) || exists(want[0].Path) || exists(want[1].Path) || !exists(older) {
			j.Errorf("got %s", dump(result.Profiles))
		}
	})
}

func TestJobKeepsTheProfileOfALiveBrowser(t *testing.T) {
	underBothSources(t, func(j job) {
		result := j.run("mkdir p; "+j.fake("fake")+" --headless --user-data-dir=$PWD/p & "+untilChild, "--remove-profiles")
		j.expectOutcomes(result, report.Left)
		j.contains(dump(result.Profiles), "still run")
		if !exists(temp + "/p") {
			j.Error("the profile is gone")
		}
	})
}

func TestJobSparesADesktopBrowsersHandler(t *testing.T) {
	underBothSources(t, func(j job) {
		// The handler starts last, as if it were the headless browser's.
		desktop := j.write(temp+"/desktop.sh", fmt.Sprintf(`until [ -e go ]; do sleep 0.05; done
			exec %s --crashpad-handler-pid=$(%s --children=0 >/dev/null & echo $!)`,
			j.fake("fake"), j.fake("chrome_crashpad_handler")))
		script := fmt.Sprintf(`sh %s & desktop=$!; %s --headless & %s; : >go
			until pgrep -P $desktop -x fake; do sleep 0.05; done; %s`, desktop, j.fake("fake"), untilChild, untilIdle)
		j.run(script, "--kill-leaks")
		if !slices.ContainsFunc(j.otherProcesses(), func(stat procfs.Stat) bool { return stat.Name == "chrome_crashpad" }) {
			j.Error("the desktop browser's handler was ended")
		}
	})
}
