package model

import (
	"bytes"
	"strings"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// spawnCut starts a process whose command line was cut off after the given part.
func (k *fakeKernel) spawnCut(creator event.ID, command string) event.ID {
	p := k.fork(creator)
	image := imageOf(command)
	image.Args = bytes.TrimSuffix(image.Args, []byte{0})
	image.Truncated, image.Cut = true, true
	k.Exec(event.Exec{At: k.tick(), Process: p, Space: k.newSpace(p, 0), Image: image})
	return p
}

func TestAnyKeepSparesAProcessWhoseScriptWasCutOff(t *testing.T) {
	for command, lost := range map[string]bool{
		"/bin/java -cp a.jar:b.ja":         true,
		"/bin/java -Xmx1g -jar /srv/ap":    true,
		"/bin/java @options -Dlong=x":      true,
		"/bin/node --require /very/lo":     true,
		"/bin/node --unknown value --more": true,
		"/bin/python3 /very/lo":            true,
		"/bin/java org.Main argum":         false,
		"/bin/node server.js argum":        false,
		"/bin/sh -c whil":                  false,
		"/bin/cc -I/very/lo":               false,
	} {
		k := newFakeKernel()
		job, root := k.newJob("/bin/make")
		p := k.spawnCut(root, command)
		child := k.spawn(p, "/bin/sleep")
		k.exec(p, "/bin/server")
		expect(t, command+": kept without --keep", job.Survivors(nil)[1].Kept, false)
		s := k.close(job, "database")
		expect(t, command+": kept", processIn(t, s, p).Kept, lost)
		expect(t, command+": its child is kept", processIn(t, s, child).Kept, lost)
		expect(t, command+": the cut lines", s.CutLines, 1)
		expect(t, command+": the gaps", len(s.Gaps), 0)
	}
}

func TestProcSuppliesAScriptThatWasCutOff(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/make")
	p := k.spawnCut(root, "/bin/java -cp a.jar:b.ja")
	now := program.Parse(imageOf("/bin/java -cp a.jar:b.jar org.Daemon"))
	k.UpdateNames(p, &now.Names)
	expect(t, "kept by its class", job.Survivors([]string{"Daemon"})[1].Kept, true)
	expect(t, "kept by another name", job.Survivors([]string{"database"})[1].Kept, false)
}

func TestACutLineInABrowserIsAGap(t *testing.T) {
	k := newFakeKernel()
	job, root := k.newJob("/bin/make")
	browser := k.spawn(root, "/usr/lib/chromium/chromium --headless")
	zygote := k.spawn(browser, "/usr/lib/chromium/chromium --type=zygote")
	title := []byte("/usr/lib/chromium/chromium --type=renderer --exten")
	k.Title(event.Title{At: k.tick(), Process: k.fork(zygote), Args: title, Cut: true})
	expect(t, "the gaps", len(k.close(job).Gaps), 1)
}

func TestCommandLinesAreKeptWithinABudget(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{FullArgv: true}, event.ID{}, "/bin/make")
	command := "/bin/cc " + strings.Repeat("x", maxKeptBytes/2)
	first, second := k.spawn(root, command), k.spawn(root, command)
	s := k.close(job)
	expect(t, "the arguments of the first", len(processIn(t, s, first).Program.Argv), 2)
	expect(t, "the second is truncated", processIn(t, s, second).Program.Truncated, true)
}

func TestFoldedCommandLinesReturnTheirBudget(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{FullArgv: true, MaxProcesses: 10}, event.ID{}, "/bin/make")
	command := "/bin/cc " + strings.Repeat("x", maxKeptBytes/100)
	for range 200 {
		k.exit(k.spawn(root, command))
	}
	last := k.spawn(root, command)
	expect(t, "the arguments of the last", len(processIn(t, k.close(job), last).Program.Argv), 2)
}

func TestACommandLineThatAForkStillHasStaysInTheBudget(t *testing.T) {
	k := newFakeKernel()
	job, root := k.launch(Spec{FullArgv: true, MaxProcesses: 1}, event.ID{}, "/bin/make")
	command := "/bin/server " + strings.Repeat("x", maxKeptBytes/2)
	starter := k.spawn(root, command)
	middle := k.fork(starter)
	k.fork(middle)
	k.exit(middle)
	k.exit(starter)
	expect(t, "the folded processes", job.Snapshot(k.tick()).Folded[0].Processes, 1)

	tooLong := k.spawn(root, command)
	short := k.spawn(root, "/bin/cc a.c")
	s := k.close(job)
	expect(t, "the long one is truncated", processIn(t, s, tooLong).Program.Truncated, true)
	expect(t, "the arguments of the short one", processIn(t, s, short).Program.Argv, []string{"/bin/cc", "a.c"})
}
