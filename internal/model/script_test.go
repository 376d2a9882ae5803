package model

import (
	"path"
	"strings"
	"testing"
)

func TestScriptOfKeepsNoSecret(t *testing.T) {
	for command, want := range map[string]string{
		"/bin/dash /ci/run-tests SECRET":              "run-tests",
		"/bin/bash -eu /ci/test.sh":                   "test.sh",
		"/bin/bash -- /ci/test":                       "test",
		"/bin/python3.11 -u app.py --token SECRET":    "app.py",
		"/bin/node --max-old-space-size=4096 /a/jest": "jest",
		"/bin/python3 -mthis --user=bob SECRET.py":    "",
		"/bin/ruby -Ilib --user=bob -- SECRET":        "",
		"/bin/dash -ec SECRET.sh":                     "",
		"/bin/python3 - SECRET":                       "",
		"/bin/python3 -X SECRET app.py":               "",
		"/bin/node --token SECRET app.js":             "",
		"/bin/node --eval=1 SECRET":                   "",
		"/bin/perl -pe SECRET":                        "",
		"/bin/busybox wget SECRET":                    "",
		"/bin/curl SECRET.js":                         "",
		"/bin/node":                                   "",
	} {
		args := strings.Fields(command)
		expect(t, "the script of "+command, ScriptOf(path.Base(args[0]), args[0], args), want)
	}
}

func TestShebangScript(t *testing.T) {
	const long = "chromium-headless-shell"
	expect(t, "the script", shebangScript(long[:maxNameBytes], []string{"/bin/sh", "-e", "/bin/" + long}), long)
	expect(t, "that of a program given its own name", shebangScript("git", []string{"git", "/SECRET/git"}), "")
	expect(t, "that of an empty command line", shebangScript("sh", nil), "")
}
