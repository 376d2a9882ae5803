package engine

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// argumentsSink notes what it had been told of the parent's arguments when each process was found.
type argumentsSink struct {
	event.Sink
	arguments map[event.ID]string
	ofParents []string
}

func (s *argumentsSink) Found(e event.Found) {
	s.arguments[e.Process] = string(e.Image.Args)
	s.ofParents = append(s.ofParents, s.arguments[e.Parent])
}

func (s *argumentsSink) Exec(e event.Exec) { s.arguments[e.Process] = string(e.Image.Args) }
func (*argumentsSink) CPU(event.CPU)       {}
func (*argumentsSink) Memory(event.Memory) {}
func (*argumentsSink) Exit(event.Exit)     {}

func TestAParentsNewArgumentsComeBeforeItsChild(t *testing.T) {
	s := newShell(t)
	must(0, s.cmd.Start())(t)
	s.run(t, ":")
	p := must(newPoller(must(process.FindSelf())(t), false, zerolog.Nop()))(t)
	t.Cleanup(func() { _ = p.Close() })
	sink := &argumentsSink{arguments: map[event.ID]string{}}
	must(0, p.Scan(sink, s.cmd.Process.Pid))(t)

	// This happens in the middle of a poll, after it has read the known members.
	s.run(t, "exec sh -c 'cat <&3 & echo started; wait' changed")
	must(p.discover(sink, false))(t)

	if len(sink.ofParents) != 2 || !strings.Contains(sink.ofParents[1], "changed") {
		t.Errorf("want the shell and its child, after the shell's new arguments, got %q", sink.ofParents)
	}
}
