package browser

import (
	"path"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// WebKit is the GTK and WPE ports. Their browser is any program that embeds them.
var WebKit = register(traits{
	name:      "webkit",
	browsers:  []string{"MiniBrowser", "epiphany"},
	drivers:   []string{"WebKitWebDriver", "WPEWebDriver"},
	harnesses: map[string]string{"/playwright_webkitdev_profile-": "Playwright"},

	publicFlags: map[string]valueKind{"automation": noValue, "inspector-pipe": noValue, "headless": oneWord, "user-data-dir": wholeValue},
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

// webKitClaim wants a child's name and its first two arguments: an identifier and a descriptor.
func webKitClaim(i *program.Invocation) Claim {
	role := webKitPrograms[i.File()]
	isNumber := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	if role == NoRole || len(i.Command) < 3 || !isNumber(i.Command[1]) || !isNumber(i.Command[2]) {
		return Claim{}
	}
	return Claim{Role: role, Proven: strings.Contains(strings.ToLower(path.Dir(i.Executable)), "webkit")}
}

// isWebKit goes by the network process, since a sandbox can stand between a
// browser and its web processes. One of those is the second sign. Under automation,
// where a page may have crashed or be yet to come, WebKit's own directory will do.
func isWebKit(parent *program.Program, child Child) bool {
	return child.Claim.Role == Utility && !child.MayBeOrphan && !parent.IsShell() &&
		(child.Claim.Proven && hasAutomationFlag(parent.Flags) || child.Beside(Renderer))
}

func hasAutomationFlag(flags program.Command) bool {
	return flags.Has("automation") || flags.Has("inspector-pipe")
}

// isAutomatedWebKit leaves a browser that names a profile to be judged by it.
func isAutomatedWebKit(l Launch) bool {
	return l.Profile == "" && (l.UnderDriver || hasAutomationFlag(l.Flags))
}
