package leaks

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/testkit"
)

// letAnHourPass makes every process seem an hour older to the brood binary.
func (h host) letAnHourPass() {
	h.mountOver("/proc/uptime", fmt.Sprintf("%.2f 0.00\n", process.Uptime().Seconds()+3600))
}

func TestCommandsOnAnEmptyHost(t *testing.T) {
	isolate(t, func(h host) {
		for _, command := range []string{"ps", "leaks", "reap"} {
			output, status := h.brood(0, command, "--json")
			h.contains(output, `"trees": []`)
			if status != 0 {
				h.Errorf("%s: status %d", command, status)
			}
		}
		for args, want := range map[string]int{
			"leaks --under 99999": 1, "leaks --under 0": 2, "leaks --under x": 2, "ps extra": 2,
			"reap --pressure low": 2, "reap --min-footprint 5": 2, "reap --min-age 1s": 2,
		} {
			if _, status := h.brood(0, strings.Fields(args)...); status != want {
				h.Errorf("%s: status %d, want %d", args, status, want)
			}
		}
	})
}

func TestLeaksAsJSON(t *testing.T) {
	isolate(t, func(h host) {
		h.mountOver("/proc/meminfo", "nonsense\n")
		light := h.orphanBrowser(2, "--headless", port)
		heavy := h.orphanBrowser(3, "--children=2", "--mib=8", "--user-data-dir=/home/ada/\x1b[2J", "--password=hunter2")
		h.awaitIdle(heavy)
		output, status := h.brood(0, "leaks", "--json")
		var document struct{ Trees []map[string]any }
		h.must(json.Unmarshal([]byte(output), &document))
		var got []string
		for _, tree := range document.Trees {
			got = append(got, fmt.Sprintf("%v %v %v %q",
				tree["root_pid"], tree["verdict"], tree["processes"], fmt.Sprint(tree["profile"])))
		}
		want := fmt.Sprintf(`[%d desktop 3 "/home/ada/\x1b[2J" %d leaked 2 "<nil>"]`, heavy.RootPID, light.RootPID)
		if status != 0 || fmt.Sprint(got) != want || fmt.Sprint(document.Trees[1]["blocked_by"]) != "[age weight pressure]" {
			h.Errorf("status %d, trees %v, want %s", status, got, want)
		}
		for _, command := range []string{"ps", "leaks", "reap"} {
			text, _ := h.brood(0, command)
			if strings.Contains(text+output, "hunter2") || strings.Contains(text+output, "\x1b") {
				h.Errorf("%s shows a secret or an escape", command)
			}
		}
	})
}

func TestReapCommand(t *testing.T) {
	isolate(t, func(h host) {
		profile := h.mkdir(temp + "/p")
		h.must(os.Chown(profile, testkit.PlainUser, testkit.PlainUser))
		tree := h.awaitTree(h.detachAs(testkit.PlainUser, h.fake("fake"), "--headless", port, "--user-data-dir=p"), 2)
		run := func(uid int, flags ...string) string {
			output, status := h.brood(uid, append([]string{"reap", "--min-footprint=1K", "--remove-profiles"}, flags...)...)
			if status != 0 {
				h.Errorf("status %d", status)
			}
			return output
		}
		h.contains(run(0, "--yes", "--pressure=any"), "Ended nothing", "age:")

		h.letAnHourPass()
		h.mountOver("/proc/meminfo", "MemTotal: 1000 kB\nMemAvailable: 100 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n")
		if exists("/proc/pressure/memory") {
			h.mountOver("/proc/pressure/memory", "full avg10=0.00\n")
		}
		h.contains(run(0), "Nothing was changed", "WOULD END", "remove   "+profile)
		h.contains(run(0, "--yes", "--pressure=critical"), "Ended nothing", "pressure:")
		h.contains(run(testkit.OtherUser, "--yes"), "Ended nothing", "unreadable:")
		h.expectUntouched(tree.Root())

		h.contains(run(testkit.PlainUser, "--yes"), "Ended 1 tree", "removed  "+profile)
		if len(h.otherProcesses()) > 0 || exists(profile) {
			h.Error("the tree or its profile is still there")
		}
	})
}

func TestSignalsGoThroughPidfdsDeepestFirst(t *testing.T) {
	isolate(t, func(h host) {
		root := h.detach("sh", "-c", h.fake("fake")+" --headless "+port+"; true")
		members := h.awaitTree(root, 3).Members
		h.letAnHourPass()
		h.must(h.command(testkit.NeedProgram(h, "strace"), "-fy", "-o", temp+"/trace",
			"-e", "trace=kill,pidfd_send_signal", "-e", "signal=none",
			paths.brood, "reap", "--yes", "--pressure=any", "--min-footprint=1K").Run())
		trace, err := os.ReadFile(temp + "/trace")
		h.must(err)
		var got []string
		for _, match := range regexp.MustCompile(`</proc/(\d+)>, SIGTERM`).FindAllSubmatch(trace, -1) {
			got = append(got, string(match[1]))
		}
		want := fmt.Sprint(members[2].PID, members[1].PID, root)
		if strings.Join(got, " ") != want || strings.Contains(string(trace), "kill(") {
			h.Errorf("want SIGTERM for %s and no kill, got:\n%s", want, trace)
		}
	})
}

// brood runs in an inner PID namespace here, while /proc shows the PIDs of the outer one.
func TestReapThroughAnOuterProc(t *testing.T) {
	isolate(t, func(h host) {
		outside := h.orphanBrowser(2, "--headless")
		h.letAnHourPass()
		script := fmt.Sprintf(`(%s --headless %s &)
			until "$0" leaks | grep -q '2 leaked'; do sleep 0.05; done
			"$0" reap --yes --pressure any --min-footprint 1K; echo status $?`, h.fake("fake"), port)
		output, err := h.command("unshare", "--pid", "--fork", "sh", "-c", script, paths.brood).CombinedOutput()
		h.must(err)
		h.contains(string(output), "Ended 1 tree", "1 survived", "could not be signalled", "status 1")
		h.expectUntouched(outside.Root())
	})
}
