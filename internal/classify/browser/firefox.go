package browser

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Firefox includes every browser that is built on Gecko.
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

// firefoxKinds maps the last word of a child's command line to its role.
var firefoxKinds = map[string]Role{
	"forkserver": Zygote, "tab": Renderer, "gpu": GPU, "socket": Utility, "rdd": Utility, "utility": Utility,
	"gmplugin": Helper, "vr": Helper,
}

// firefoxFlags maps each flag that brood uses to whether it takes a value.
var firefoxFlags = map[string]bool{
	"headless": false, "marionette": false, "juggler-pipe": false, "start-debugger-server": false,
	"profile": true, "remote-debugging-port": true, "parentpid": true, "parentbuildid": true, "crashhelperpid": true,
}

const (
	childFlag = "-contentproc"
	// childProgram runs the children in some builds. It is in the same directory as the browser.
	childProgram = "plugin-container"
	// extensionsName is the kernel's name for the tab process that runs the extensions.
	extensionsName = "WebExtensions"
)

// firefoxArguments reads flags as Firefox does. A flag has one dash or two, is not case-sensitive,
// and may have its value in the next argument. If it is repeated, the first one counts.
// A child's kind becomes the value of --contentproc.
func firefoxArguments(i *program.Invocation) (flags program.Command) {
	words := firefoxWords(i)
	if len(words) > 1 && words[0] == childFlag && firefoxKinds[words[len(words)-1]] != NoRole {
		flags = append(flags, "-"+childFlag+"="+words[len(words)-1])
	}
	for at, word := range words {
		flag, isFlag := strings.CutPrefix(word, "-")
		if !isFlag {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "-"), "=")
		name = strings.ToLower(name)
		takesValue, isUsed := firefoxFlags[name]
		if !isUsed || flags.Has(name) {
			continue
		}
		if takesValue && !hasValue && at+1 < len(words) && !strings.HasPrefix(words[at+1], "-") {
			value = words[at+1]
		}
		flags = withFlag(flags, name, value)
	}
	return flags
}

// firefoxWords returns the arguments after the program. The fork server's children
// join their arguments into a title. The main process never does.
func firefoxWords(i *program.Invocation) []string {
	if len(i.Command) == 0 {
		return nil
	}
	if start := strings.Index(i.Command[0], " "+childFlag+" "); start >= 0 {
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
	if parent.Flags.Has("contentproc") || parent.IsInterpreter() {
		return false
	}
	sameDirectory := path.Dir(child.Executable) == path.Dir(parent.Executable)
	return sameExecutable(parent, child.Program) || child.File() == childProgram && sameDirectory && !child.MayBeOrphan
}

// crashHelper parses "crashhelper PID FD DIRECTORY FD". The directory is the temporary
// directory for a desktop browser too, so it says nothing about the profile.
func crashHelper(c program.Command) (h Handler) {
	if len(c) >= 4 && path.IsAbs(c[3]) {
		h.BrowserPID, _ = parseNumber(c[1])
	}
	return h
}
