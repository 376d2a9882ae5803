package main

import (
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/markpipe"
	"github.com/brood/brood/internal/track/model"
)

func newMarkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mark [--kind test] NAME | --end",
		Short: "Name the next step of a job, such as its build",
		Long: `Name the next step of a job, such as its build, so that the report has figures for it.

The caller is the process that runs this command, such as your script. The mark
lasts until the same caller runs 'brood mark' again. For that time, the report shows
under NAME the processes that the caller and its descendants started, which of them
leaked, and the memory of the caller and its descendants: its peak, how much it grew,
and how much of that stayed.

Outside a job this command does nothing. For Playwright, Jest, Vitest and pytest,
'brood init' marks every test for you.`,
		Example: `  brood mark "seed the database"
  brood mark --kind test "logs in"
  brood mark --end`,
		// A name may begin with a dash.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			verb, name, err := parseMarkArguments(args)
			if err == nil {
				sendMark(verb, name)
			}
			return err
		},
	}
	// Flags are not parsed, so these declarations serve only the help text.
	cmd.Flags().Bool("end", false, "end the caller's mark without starting another")
	cmd.Flags().String("kind", "step", "call the mark a `KIND`: step or test")
	return cmd
}

// parseMarkArguments takes --kind before or after the name. Any other word is the name, even if it begins with a dash.
func parseMarkArguments(args []string) (verb event.Verb, name string, err error) {
	if len(args) == 1 && args[0] == "--end" {
		return event.End, "", nil
	}
	kind := "step"
	var names []string
	for len(args) > 0 {
		word, rest := args[0], args[1:]
		switch value, hasValue := strings.CutPrefix(word, "--kind="); {
		case word == "--":
			names, rest = append(names, rest...), nil
		case hasValue:
			kind = value
		case word == "--kind" && len(rest) > 0:
			kind, rest = rest[0], rest[1:]
		case word == "--kind" || word == "--end":
			return 0, "", errMarkUsage
		default:
			names = append(names, word)
		}
		args = rest
	}
	verb, isKind := map[string]event.Verb{"step": event.BeginStep, "test": event.BeginTest}[kind]
	if !isKind {
		return 0, "", usageErrorf("--kind is step or test, not %q", kind)
	}
	if len(names) != 1 || names[0] == "" {
		return 0, "", errMarkUsage
	}
	return verb, names[0], nil
}

var errMarkUsage = usageErrorf(`mark takes one name or --end, as in: brood mark --kind test "logs in"`)

// sendMark sends the mark in both ways, since the source in use is unknown here. A brood that polls
// reads it from a pipe, and one that uses BPF sees this process exec with the mark in its arguments.
func sendMark(verb event.Verb, name string) {
	// One byte more than is kept shows that the name is too long. Much more would push the kind out of the event.
	name = name[:min(len(name), model.MaxMarkBytes+1)]
	markpipe.Send(verb, name)
	kind, _ := verb.Begins()
	err := syscall.Exec("/proc/self/exe", []string{model.MarkProgram, name, string(kind)}, nil)
	log := newLogger(os.Stderr)
	log.Warn().Err(err).Msg("the mark was not made, as brood cannot run /proc/self/exe")
}

// isMarkMessage reports whether this process is the result of sendMark's exec, and so has nothing left to do.
func isMarkMessage() bool { return len(os.Args) > 0 && os.Args[0] == model.MarkProgram }
