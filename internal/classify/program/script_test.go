package program

import (
	"cmp"
	"path"
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// execOf returns the image from the exec of a command line. The kernel names the process after the
// file that was run, which is the first word unless another is given.
func execOf(executable, command string, file ...string) event.Image {
	args := strings.Fields(command)
	name := cutName(path.Base(cmp.Or(cmp.Or(file...), args[0])))
	raw := []byte(strings.Join(args, "\x00") + "\x00")
	return event.Image{Name: name, Executable: cmp.Or(executable, args[0]), Args: raw}
}

func TestScriptKeepsNoSecret(t *testing.T) {
	for command, want := range map[string]string{
		"/bin/dash /ci/run-tests SECRET":                   "run-tests",
		"/bin/bash -eu /ci/test.sh":                        "test.sh",
		"/bin/bash -euo pipefail /ci/test SECRET":          "test",
		"/bin/bash -- /ci/test":                            "test",
		"/bin/python3.11 -u app.py --token SECRET":         "app.py",
		"/bin/python3 -X SECRET app.py":                    "app.py",
		"/bin/node --max-old-space-size=4096 /a/jest":      "jest",
		"/bin/node -r ./env.js --import tsx server SECRET": "server",
		"/bin/python3 -mthis --user=bob SECRET.py":         "",
		"/bin/ruby -Ilib --user=bob -- SECRET":             "",
		"/bin/dash -ec SECRET.sh":                          "",
		"/bin/bash +x start":                               "start",
		"/bin/perl -0777ne SECRET.pl":                      "",
		"/bin/bash -o":                                     "",
		"/bin/python3 - SECRET":                            "",
		"/bin/node --token SECRET app.js":                  "",
		"/bin/node --eval=1 SECRET":                        "",
		"/bin/perl -pe SECRET":                             "",
		"/bin/busybox wget SECRET":                         "",
		"/bin/curl SECRET.js":                              "",
		"/bin/git /SECRET/git":                             "",
		"/bin/integration-test-db integration-test-SECRET": "",
		"/bin/node": "",
		"/bin/java -Xmx1g -jar /opt/app.jar SECRET":            "app.jar",
		"/bin/java -jar -Dkey=SECRET app.jar":                  "app.jar",
		"/bin/java -cp SECRET org.example.Main SECRET":         "org.example.Main",
		"/bin/java --add-opens a/b=SECRET Main":                "Main",
		"/bin/java -p SECRET -m app/org.example.Main":          "org.example.Main",
		"/bin/java --module=app/org.example.Main":              "org.example.Main",
		"/bin/java --source 17 src/Hello.java SECRET":          "Hello.java",
		"/bin/java @options org.example.Main":                  "org.example.Main",
		"/bin/java @options -jar app.jar":                      "app.jar",
		"/bin/java @options-with-the-main-class SECRET.SECRET": "",
		"/bin/java -version":                                   "",
		"/bin/java -cp":                                        "",
	} {
		if got := Parse(execOf("", command)).Script; got != want {
			t.Errorf("the script of %s is %q, want %q", command, got, want)
		}
	}
}

func TestScriptOfAShebangLine(t *testing.T) {
	const long = "chromium-headless-shell"
	if got := Parse(execOf("", "/bin/awk -f /bin/"+long, long)).Script; got != long {
		t.Errorf("got %q", got)
	}
}

func TestATruncatedArgumentIsNotTheScript(t *testing.T) {
	image := execOf("", "/bin/java -cp a:b org.exam")
	image.Truncated = true
	if got := Parse(image).Script; got != "" {
		t.Errorf("got %q", got)
	}
}
