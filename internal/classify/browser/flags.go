package browser

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// valueKind says how much of a public flag's value may be kept.
type valueKind uint8

const (
	noValue valueKind = iota + 1
	oneWord
	wholeValue
)

const maxWordBytes = 128

// Parse calls [program.Parse], and fills in Flags. It keeps the public flags of every family, since it
// turns out only later whether the process is a browser. Other arguments are left out, as they may be secrets.
func Parse(image event.Image) program.Invocation {
	i := program.Parse(image)
	for f := range eachFamily {
		earlier := i.Flags
		for name, value := range f.arguments(&i).Flags() {
			switch f.traits().publicFlags[name] {
			case noValue:
				value = ""
			case oneWord:
				value, _, _ = strings.Cut(value[:min(len(value), maxWordBytes)], " ")
			case wholeValue:
			default:
				continue
			}
			if !earlier.Has(name) { // Families that share a flag mean the same by it.
				i.Flags = withFlag(i.Flags, name, value)
			}
		}
	}
	return i
}

// withFlag returns a copy of flags that ends with the given flag, and has no other of that name.
func withFlag(flags program.Command, name, value string) program.Command {
	flag := "--" + name
	if value != "" {
		flag += "=" + value
	}
	return append(flags.Without(name), flag)
}

// PublicFlags returns those of a process's stored flags that are public in its family.
func (f Family) PublicFlags(flags program.Command) (shown program.Command) {
	for name, value := range flags.Flags() {
		if f.traits().publicFlags[name] != 0 {
			shown = withFlag(shown, name, value)
		}
	}
	return shown
}

// WithoutProfile returns the flags without those that name a profile.
func WithoutProfile(flags program.Command) program.Command {
	for f := range eachFamily {
		flags = flags.Without(f.traits().profileFlag)
	}
	return flags
}

// ProfileBytes returns the total length of the profile paths in the flags. All other stored values are bounded.
func ProfileBytes(flags program.Command) (size int) {
	for name, value := range flags.Flags() {
		if slices.ContainsFunc(families, func(t traits) bool { return t.profileFlag == name }) {
			size += len(value)
		}
	}
	return size
}
