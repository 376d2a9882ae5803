package browser

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Firefox is Gecko, under any name.
var Firefox = register(traits{
	name:     "firefox",
	browsers: firefoxNames,
	drivers:  []string{"geckodriver"},
	harnesses: map[string]string{
		"/playwright_firefoxdev_profile-": "Playwright",
		"/puppeteer_dev_firefox_profile-": "Puppeteer",
		"/rust_mozprofile":                "geckodriver",
	},

	arguments: firefoxArguments,
	publicFlags: map[string]valueKind{
		"headless": noValue, "marionette": noValue, "juggler-pipe": noValue,
		"contentproc": oneWord, "remote-debugging-port": oneWord, "profile": wholeValue,
	},
	profileFlag: "profile",
	handlerFlag: "crashhelperpid",

	claim:     firefoxClaim,
	isBrowser: isFirefox,
	handlers:  1,
	handler:   crashHelper,

	protocol:  "remote control",
	pipeFlag:  "juggler-pipe",
	portFlags: []string{"remote-debugging-port", "marionette", "start-debugger-server"},
})

var firefoxNames = []string{"firefox", "firefox-esr", "firefox-bin"}

// firefoxKinds lists the last words of the children's command lines.
var firefoxKinds = map[string]Role{
	"forkserver": Zygote, "tab": Renderer, "gpu": GPU, "socket": Utility, "rdd": Utility, "utility": Utility,
	"gmplugin": Helper, "vr": Helper,
}

// firefoxFlags tells of each flag that matters here whether it takes a value.
var firefoxFlags = map[string]bool{
	"headless": false, "marionette": false, "juggler-pipe": false, "start-debugger-server": false,
	"profile": true, "remote-debugging-port": true, "parentpid": true, "parentbuildid": true, "crashhelperpid": true,
}

const (
	childMark = "-contentproc"
	// childProgram runs the children in some builds, and lies beside the browser's executable.
	childProgram = "plugin-container"
	// extensionsName is the kernel's name for the tab process that runs the extensions.
	extensionsName = "WebExtensions"
)

// firefoxArguments reads flags as Firefox does: with one dash or two, in any case,
// with the value in the next argument, and the first one counts. A child's kind
// becomes the value of --contentproc.
func firefoxArguments(i *program.Invocation) (flags program.Command) {
	words := firefoxWords(i)
	if len(words) > 1 && words[0] == childMark && firefoxKinds[words[len(words)-1]] != NoRole {
		flags = append(flags, "-"+childMark+"="+words[len(words)-1])
	}
	for at, word := range words {
		flag, isFlag := strings.CutPrefix(word, "-")
		if !isFlag {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "-"), "=")
		name = strings.ToLower(name)
		takesValue, matters := firefoxFlags[name]
		if !matters || flags.Has(name) {
			continue
		}
		if takesValue && !hasValue && at+1 < len(words) && !strings.HasPrefix(words[at+1], "-") {
			value = words[at+1]
		}
		flags = withFlag(flags, name, value)
	}
	return flags
}

// firefoxWords returns the arguments after the program. The fork server's
// children join theirs with spaces, and the parent never does.
func firefoxWords(i *program.Invocation) []string {
	if len(i.Command) == 0 {
		return nil
	}
	if start := strings.Index(i.Command[0], " "+childMark+" "); start >= 0 {
		return strings.Fields(strings.Join(i.Command, " ")[start:])
	}
	if i.Rewritten {
		return nil
	}
	return i.Command[1:]
}

func firefoxClaim(i *program.Invocation) Claim {
	file := i.File()
	if file == "crashhelper" {
		return Claim{Role: Crashpad, Proven: crashHelper(i.Command).BrowserPID != 0}
	}
	role := firefoxKinds[i.Flags.Word("contentproc")]
	if role == NoRole {
		return Claim{}
	}
	if role == Renderer && i.KernelName == extensionsName {
		role = Extension
	}
	flags := firefoxArguments(i)
	namesParent := flags.Has("parentpid") || flags.Has("parentbuildid")
	return Claim{Role: role, Proven: namesParent && (file == childProgram || slices.Contains(firefoxNames, file))}
}

func isFirefox(parent *program.Program, child Child) bool {
	isBeside := child.File() == childProgram && path.Dir(child.Executable) == path.Dir(parent.Executable) && !child.MayBeOrphan
	return (runTheSame(parent, child.Program) || isBeside) && !parent.Flags.Has("contentproc") && !parent.IsInterpreter()
}

// crashHelper reads "crashhelper PID FD DIRECTORY FD". The directory is the
// temp root for a person's browser too, so it is no hint at the profile.
func crashHelper(c program.Command) (h Handler) {
	if len(c) >= 4 && path.IsAbs(c[3]) {
		h.BrowserPID, _ = parseNumber(c[1])
	}
	return h
}
