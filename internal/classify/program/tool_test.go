package program_test

import (
	"path"
	"strings"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

func TestLabelsOfTools(t *testing.T) {
	for command, want := range map[string]string{
		"node|/usr/bin/npx|SECRET":                                                     "npx",
		"node|/usr/lib/node_modules/npm/bin/npx-cli.js":                                "npx",
		"node|node_modules/.bin/jest|--token=SECRET":                                   "jest",
		"node|/app/node_modules/.bin/../@playwright/test/cli.js|test":                  "playwright",
		"node|/app/node_modules/.pnpm/x/node_modules/playwright/lib/common/process.js": "playwright worker",
		"node|/app/node_modules/SECRET/cli.js":                                         "node cli.js",
		"node|server":                                                                  "node server",
		"python3.11|/usr/bin/pytest":                                                   "pytest",
		"python3|-u|-m|pytest|-k|SECRET":                                               "pytest",
		"python3|-m|SECRET":                                                            "python3",
		"python3|tool.py|-m|pytest":                                                    "python3 tool.py",
		"python3|-u|-c|import sys;exec(eval(sys.stdin.readline()))":                    "pytest worker",
		"java|-cp|a.jar|org.gradle.launcher.daemon.bootstrap.GradleDaemon|8.5":         "gradle daemon",
		"java|-jar|/app/target/surefire/surefirebooter-2026_3.jar":                     "maven worker",
		"/usr/lib/gcc/x86_64-linux-gnu/12/cc1|-DKEY=SECRET":                            "cc1 (gcc)",
		"/usr/local/go/pkg/tool/linux_amd64/link":                                      "link (go)",
		"/usr/bin/link|a|b":                                                            "link",
	} {
		args := strings.Split(command, "|")
		raw := []byte(strings.Join(args, "\x00") + "\x00")
		got := program.Parse(event.Image{Name: path.Base(args[0]), Executable: args[0], Args: raw})
		if got.Label() != want || got.Tool != "" && !got.Matches(want) {
			t.Errorf("%s is called %q, want %q, which --keep should match", command, got.Label(), want)
		}
	}
}
