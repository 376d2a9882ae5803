package program

import (
	"slices"
	"strings"
)

const maxWordBytes = 128

// PublicFlags returns the flags that may be stored and shown if the process is
// a browser's. Anything else on a command line may be a secret.
func (c Command) PublicFlags() Command {
	var public Command
	for _, arg := range c.flags() {
		name, value := splitFlag(arg)
		switch name {
		case "extension-process", "no-sandbox", "no-zygote", "single-process", "disable-gpu",
			"disable-dev-shm-usage", "enable-automation", "remote-debugging-pipe":
			value = ""
		case "type", "utility-sub-type", "headless", "remote-debugging-port", "renderer-client-id", "crashpad-handler-pid":
			value = firstWord(value[:min(len(value), maxWordBytes)])
		case "user-data-dir":
		default:
			continue
		}
		public = slices.DeleteFunc(public, func(earlier string) bool { // the last one counts
			other, _ := splitFlag(earlier)
			return other == name
		})
		if value != "" {
			name += "=" + value
		}
		public = append(public, "--"+name)
	}
	return public
}

// WithProfile returns the flags with another --user-data-dir, or with none.
func (c Command) WithProfile(profile string) Command {
	const flag = "--user-data-dir="
	flags := slices.DeleteFunc(slices.Clone(c), func(arg string) bool { return strings.HasPrefix(arg, flag) })
	if profile != "" {
		flags = append(flags, flag+profile)
	}
	return flags
}
