package main

// A quietJob has no limit, no death, and no cause for brood to give.
type quietJob struct {
	// dir is its folder in work/silence.txtar. A folder that is named for a harness gets that one's adapter.
	dir string
	// setUp is a script that runs once, without brood.
	setUp string
	runs  []quietRun
}

type quietRun struct {
	// command is for the shell, with $HARNESS as the harness's own.
	command string
	// fails sets $FAIL.
	fails  bool
	status int
	// process is the label of where the failure began, and test the end of its mark.
	process, test string
}

// passAndFail runs a command as it is, and then with one assertion that fails.
func passAndFail(command string, status int, process, test string) []quietRun {
	return []quietRun{{command: command}, {command: command, fails: true, status: status, process: process, test: test}}
}

const quietJava = "java -Xmx128m -XX:-UsePerfData Quiet "

var quietJobs = []quietJob{
	{dir: "playwright", runs: passAndFail("$HARNESS", 1, "playwright worker", "asserts")},
	{dir: "jest", runs: append(
		passAndFail("$HARNESS", 1, "jest", "asserts"),
		passAndFail("$HARNESS --workerIdleMemoryLimit=2GB", 1, "jest worker", "asserts")...)},
	{dir: "pytest", runs: append(
		passAndFail("$HARNESS", 1, "pytest worker", "test_asserts"),
		passAndFail("$HARNESS -n 0 --dist=no", 1, "pytest", "test_asserts")...)},
	{dir: "go", runs: append(
		passAndFail("go test -count=1 -vet=off .", 1, "quiet.test", "example.com/quiet"),
		passAndFail(`go test -count=1 -vet=off -toolexec="$BROOD toolexec" .`, 1, "quiet.test", "TestAsserts")...)},
	{dir: "go", runs: append([]quietRun{
		{command: "go build -o recovers ./good"},
		{command: "go build -o /dev/null ./bad", status: 1, process: "compile (go)"},
	}, passAndFail("./recovers", 2, "recovers", "")...)},
	{
		dir:   "npm",
		setUp: "npm pack ./plain ./native && npm install --package-lock-only --ignore-scripts",
		runs:  []quietRun{{command: "npm ci"}},
	},
	{dir: "configure", setUp: "autoconf", runs: passAndFail("./configure", 1, "bash configure", "")},
	{dir: "java", setUp: "javac Quiet.java", runs: []quietRun{
		{command: quietJava + "pass"},
		{command: quietJava + "exit", status: 3, process: "java Quiet"},
		{command: quietJava + "throw", status: 1, process: "java Quiet"},
	}},
	{
		dir: "c", setUp: "gcc -fsanitize=address,undefined -o sanitized sanitized.c && gcc -o handled handled.c",
		runs: append(passAndFail("./sanitized", 1, "sanitized", ""), passAndFail("./handled", 1, "handled", "")...),
	},
}
