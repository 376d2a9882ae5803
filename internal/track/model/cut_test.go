package model

import (
	"path"
	"strings"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

func imageOf(command string, cut bool) event.Image {
	args := strings.Fields(command)
	return event.Image{Name: path.Base(args[0]), Executable: args[0], Args: []byte(strings.Join(args, "\x00")), Truncated: cut, Cut: cut}
}

// spawnCut starts a process of whose command line only this much came.
func (w *world) spawnCut(creator event.ID, command string) event.ID {
	p := w.fork(creator)
	w.Exec(event.Exec{At: w.tick(), Process: p, Space: w.newSpace(p, 0), Image: imageOf(command, true)})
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
		w := newWorld()
		job, root := w.launch(Spec{}, event.ID{}, "/bin/make")
		p := w.spawnCut(root, command)
		child := w.spawn(p, "/bin/sleep")
		w.exec(p, "/bin/server")
		expect(t, command+": being kept without --keep", job.Survivors(nil)[1].Kept, false)
		s := w.close(job, "database")
		expect(t, command+": being kept", processIn(t, s, p).Kept, lost)
		expect(t, command+": its child's being kept", processIn(t, s, child).Kept, lost)
		expect(t, command+": the cut lines", s.CutLines, 1)
		expect(t, command+": the gaps", len(s.Gaps), 0)
	}
}

func TestAScriptThatProcShowsIsNoLongerLost(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/make")
	p := w.spawnCut(root, "/bin/java -cp a.jar:b.ja")
	now := program.Parse(imageOf("/bin/java -cp a.jar:b.jar org.Daemon", false))
	w.Rename(p, &now.Names)
	expect(t, "being kept by its class", job.Survivors([]string{"Daemon"})[1].Kept, true)
	expect(t, "being kept by another name", job.Survivors([]string{"database"})[1].Kept, false)
}

func TestACutLineInABrowserIsAGap(t *testing.T) {
	w := newWorld()
	job, root := w.launch(Spec{}, event.ID{}, "/bin/make")
	browser := w.spawn(root, "/usr/lib/chromium/chromium --headless")
	zygote := w.spawn(browser, "/usr/lib/chromium/chromium --type=zygote")
	w.Title(event.Title{At: w.tick(), Process: w.fork(zygote), Args: []byte("/usr/lib/chromium/chromium --type=renderer --exten"), Cut: true})
	expect(t, "the gaps", len(w.close(job).Gaps), 1)
}
