package browser

import (
	"path"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// WebKit includes the GTK and WPE ports. Any program that embeds one counts as a browser.
var WebKit = register(traits{
	name:      "webkit",
	browsers:  []string{"MiniBrowser", "epiphany"},
	drivers:   []string{"WebKitWebDriver", "WPEWebDriver"},
	harnesses: map[string]string{"/playwright_webkitdev_profile-": "Playwright"},

	publicFlags: map[string]valueKind{
		"automation": noValue, "inspector-pipe": noValue, "headless": oneWord, "user-data-dir": wholeValue,
	},
	// Only Playwright's build has this flag.
	profileFlag: "user-data-dir",

	claim:      webKitClaim,
	isBrowser:  isWebKit,
	isForTests: isAutomatedWebKit,

	protocol:  "inspector",
	pipeFlag:  "inspector-pipe",
	portFlags: []string{"automation", "automation-mode"},
})

var webKitPrograms = map[string]Role{
	"WebKitWebProcess": Renderer, "WebKitNetworkProcess": Utility, "WebKitGPUProcess": GPU,
	"WPEWebProcess": Renderer, "WPENetworkProcess": Utility, "WPEGPUProcess": GPU,
}

// webKitClaim requires a child's name, and two numbers as its first arguments: an identifier and a descriptor.
func webKitClaim(i *program.Invocation) Claim {
	role := webKitPrograms[i.File()]
	isNumber := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	if role == NoRole || len(i.Command) < 3 || !isNumber(i.Command[1]) || !isNumber(i.Command[2]) {
		return Claim{}
	}
	return Claim{Role: role, Proven: strings.Contains(strings.ToLower(path.Dir(i.Executable)), "webkit")}
}

// isWebKit requires the child to be the network process, since web processes may run in a sandbox
// and so not be direct children. A web process must exist too. Under automation the page may have
// crashed or not be open yet, so there it is enough that the child runs from WebKit's own directory.
func isWebKit(parent *program.Program, child Child) bool {
	return child.Claim.Role == Utility && !child.MayBeOrphan && !parent.IsShell() &&
		(child.Claim.Proven && hasAutomationFlag(parent.Flags) || child.HasRelative(Renderer))
}

func hasAutomationFlag(flags program.Command) bool {
	return flags.Has("automation") || flags.Has("inspector-pipe")
}

// isAutomatedWebKit applies only to a browser without a profile. Any other is judged by its profile.
func isAutomatedWebKit(l Launch) bool {
	return l.Profile == "" && (l.UnderDriver || hasAutomationFlag(l.Flags))
}
