package program

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// Command is a command line, or only the flags of one.
type Command []string

// ParseCommand splits the content of /proc/PID/cmdline. That is either arguments
// that end in NUL, or a title such as Chromium writes over them.
//
// A title is split before each " --". That keeps the spaces inside a value,
// but leaves a trailing URL attached to the last flag.
func ParseCommand(raw []byte) Command {
	args := SplitArgs(bytes.TrimRight(raw, "\x00"))
	if len(args) == 0 || !strings.Contains(args[0], " --") {
		return args
	}
	title := args[0]
	args = make(Command, 0, 1+strings.Count(title, " --"))
	for {
		end := strings.Index(title, " --")
		if end < 0 {
			return append(args, title)
		}
		args = append(args, title[:end])
		title = title[end+1:]
	}
}

// SplitArgs splits a command line that is known not to be a title.
func SplitArgs(raw []byte) Command {
	if len(raw) == 0 {
		return nil
	}
	return strings.Split(string(bytes.TrimSuffix(raw, []byte{0})), "\x00")
}

// HasBoundaries reports whether a command line has several arguments. If not, it may be a title.
func HasBoundaries(raw []byte) bool { return bytes.IndexByte(bytes.TrimRight(raw, "\x00"), 0) >= 0 }

// Flag returns the value of --name or --name=value. As in Chromium, the last
// one counts, and "--" ends the flags.
func (c Command) Flag(name string) (value string, ok bool) {
	for n, v := range c.Flags() {
		if n == name {
			value, ok = v, true
		}
	}
	return value, ok
}

// Has reports whether the flag --name is given.
func (c Command) Has(name string) bool {
	_, ok := c.Flag(name)
	return ok
}

// Word returns the first word of a flag's value. For a value that cannot contain
// a space, that removes whatever followed it in a title.
func (c Command) Word(name string) string {
	value, _ := c.Flag(name)
	return firstWord(value)
}

func firstWord(s string) string {
	word, _, _ := strings.Cut(s, " ")
	return word
}

// Flags yields the name and value of each flag.
func (c Command) Flags() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, arg := range c {
			if name, value := splitFlag(arg); arg == "--" || name != "" && !yield(name, value) {
				return
			}
		}
	}
}

// Without returns a copy without the flag --name.
func (c Command) Without(name string) Command {
	return slices.DeleteFunc(slices.Clone(c), func(arg string) bool {
		other, _ := splitFlag(arg)
		return other == name && name != ""
	})
}

// splitFlag returns an empty name for an argument that is not a flag.
func splitFlag(arg string) (name, value string) {
	flag, ok := strings.CutPrefix(arg, "--")
	if !ok {
		return "", ""
	}
	end := strings.IndexAny(flag, "= ")
	switch {
	case end < 0:
		return flag, ""
	case flag[end] == ' ':
		return flag[:end], ""
	}
	return flag[:end], flag[end+1:]
}
