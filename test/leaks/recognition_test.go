package leaks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// lookalikes returns a script that starts 14 processes. Some resemble a browser in one way, such
// as a name or a flag, but none does in two.
func (h host) lookalikes() string {
	h.write(temp+"/chromium", "#!/bin/sh\nsleep 600\n")
	h.write(temp+"/tool.sh", "sleep 600\n")
	return fmt.Sprintf(`./chromium 'chromium --headless' --headless --user-data-dir=$PWD/p &
		%[1]s --headless --children=0 & %[1]s --headless --type=worker &
		%[2]s --headless --type=renderer &
		%[3]s 600 & %[4]s 600 & %[5]s --children=0 --port=9515 &
		sh -c 'sleep 600 | grep -e --headless -e --type=renderer; true' &
		sh -c 'sh tool.sh --headless --type=zygote; true' &
		`+untilIdle, h.fake("chrome"), h.fake("fake"),
		h.sleeper("chromedriver"), h.sleeper("chrome_crashpad_handler"), h.fake("msedgedriver"))
}

func TestLookalikesAreNotBrowsersOnAHost(t *testing.T) {
	isolate(t, func(h host) {
		h.must(h.command("sh", "-c", h.lookalikes()).Run())
		testkit.Eventually(h, "all to start", func() bool { return len(h.otherProcesses()) == 14 })
		output, _ := h.brood(0, "ps")
		h.contains(output, "No browsers")
		if results := h.reap(lenient()); len(results) > 0 || len(h.otherProcesses()) != 14 {
			h.Errorf("got %s", dump(results))
		}
	})
}

func TestLookalikesHaveNoRoleInAJob(t *testing.T) {
	underBothSources(t, func(j job) {
		result := j.run(j.lookalikes(), "--kill-leaks")
		for _, p := range result.Processes {
			if p.Role != "" || len(p.Flags) > 0 {
				j.Errorf("%s has the role %q and the flags %q", p.Name, p.Role, p.Flags)
			}
		}
		j.expectOutcomes(result, report.Ended)
		if len(result.Browsers) > 0 || result.Totals.Leaked != 14 {
			j.Errorf("%d leaked, with the browsers %s", result.Totals.Leaked, dump(result.Browsers))
		}
	})
}

func TestADriverWithoutABrowserIsRecognisedByItsPort(t *testing.T) {
	underBothSources(t, func(j job) {
		driver := testkit.NeedProgram(j, "chromedriver")
		result := j.run(driver + " --port=9515 >log & until grep -q successfully log; do sleep 0.05; done")
		if len(result.Leaks) != 1 || result.Index().Process(result.Leaks[0].Root).Role != "driver" {
			j.Errorf("want a leaked driver, got %s", dump(result.Processes))
		}
		j.contains(j.awaitVerdict(lenient(), findings.Leaked).Reason, "a driver that nobody drives")
	})
}

func TestATitleIsNeverShown(t *testing.T) {
	isolate(t, func(h host) {
		h.needNode()
		// Like npm, the script puts its arguments into its title. Its working directory is one
		// browser's profile, and it owns another browser, so every command has a reason to name it.
		h.write(temp+"/npm.js", `process.title = ['npm', ...process.argv.slice(2)].join(' ');
			process.chdir('p');
			require('child_process').spawn('`+h.fake("fake")+`', ['--headless']);
			setInterval(() => {}, 1000);`)
		profile := h.mkdir(temp + "/p")
		// brood runs without CAP_KILL, so the leak of another user survives and must be named.
		options := broodtest.Options{
			Dir: temp, Flags: []string{"--grace=0s", "--kill-leaks"}, Wrapper: []string{"setpriv", "--bounding-set=-kill"},
		}
		result := broodtest.Run(h, options,
			"setpriv", fmt.Sprint("--reuid=", testkit.PlainUser), "sh", "-c", paths.node+" npm.js i TOKEN & "+untilChild)
		shown := map[string]string{"run": dump(result.Leaks) + dump(result.Warnings) + result.Stderr}
		h.contains(shown["run"], `"survived"`, "node (", "clean-up could not end 1 leak")

		npm := fmt.Sprint(result.Index().Process(result.Leaks[0].Root).PID)
		h.awaitIdle(h.orphanBrowser(2, "--headless", port, "--user-data-dir="+profile))
		shown["reap"] = dump(h.reap(lenient()))
		shown["rss"], _ = h.brood(0, "rss", npm)
		shown["ps"], _ = h.brood(0, "ps")
		shown["another user's ps"], _ = h.brood(testkit.OtherUser, "ps")
		for command, output := range shown {
			if strings.Contains(output, "TOKEN") || !strings.Contains(output, "node") && !strings.Contains(output, "npm ("+npm) {
				h.Errorf("want the program and no argument from %s:\n%s", command, output)
			}
		}
	})
}

func TestAScriptCalledInitIsAnOwner(t *testing.T) {
	isolate(t, func(h host) {
		script := h.write(temp+"/init", "#!/bin/sh\n"+h.fake("fake")+" --headless &\nsleep 600\n")
		h.detach(script)
		h.awaitVerdict(lenient(), findings.Held) // Until it starts sleep, the script only wraps the browser.
		h.reapNothing(lenient())
	})
}
