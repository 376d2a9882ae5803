package chromium

import "strings"

// PublicFlags returns the flags that may be stored and shown. Anything else on
// a command line may be a secret.
func (c Command) PublicFlags() Command {
	var public Command
	for _, arg := range c.flags() {
		name, value := splitFlag(arg)
		switch name {
		case "extension-process", "no-sandbox", "no-zygote", "single-process", "disable-gpu",
			"disable-dev-shm-usage", "enable-automation", "remote-debugging-pipe":
			value = ""
		case "type", "utility-sub-type", "headless", "remote-debugging-port", "renderer-client-id", "crashpad-handler-pid":
			value, _, _ = strings.Cut(value, " ")
		case "user-data-dir":
			value = TrimURLs(value)
		default:
			continue
		}
		if value != "" {
			name += "=" + value
		}
		public = append(public, "--"+name)
	}
	return public
}
