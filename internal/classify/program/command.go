package program

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// Command is a command line, or only the flags of one.
type Command []string

// ParseCommand splits a command line as the kernel holds it: arguments that
// end in NUL, or the single string that Chromium rewrites them to.
//
// A rewritten title has lost its boundaries. It is cut before each " --", which
// keeps the spaces inside a value, and leaves a trailing URL on the last flag.
func ParseCommand(raw []byte) Command {
	args := SplitArgs(bytes.TrimRight(raw, "\x00"))
	if len(args) == 0 || !strings.Contains(args[0], " --") {
		return args
	}
	args = strings.Split(args[0], " --")
	for i := 1; i < len(args); i++ {
		args[i] = "--" + args[i]
	}
	return args
}

// SplitArgs splits arguments that are known to have their true boundaries.
func SplitArgs(raw []byte) Command {
	if len(raw) == 0 {
		return nil
	}
	return strings.Split(string(bytes.TrimSuffix(raw, []byte{0})), "\x00")
}

// HasBoundaries tells several true arguments from one, or from a rewritten title.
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

// Word is Flag for a value that cannot hold a space, which frees it from
// whatever followed it in a rewritten title.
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

// Without returns a copy that lacks the flag --name.
func (c Command) Without(name string) Command {
	return slices.DeleteFunc(slices.Clone(c), func(arg string) bool {
		other, _ := splitFlag(arg)
		return other == name && name != ""
	})
}

// splitFlag returns no name for an argument that is no flag.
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
