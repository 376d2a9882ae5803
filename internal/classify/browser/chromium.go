package browser

import (
	"slices"
	"strings"

	"github.com/brood/brood/internal/classify/program"
)

// Chromium includes Chrome, Edge, Electron and everything else that is built on it.
var Chromium = register(traits{
	name:     "chromium",
	browsers: chromiumNames,
	drivers:  []string{"chromedriver", "msedgedriver", "operadriver"},
	harnesses: map[string]string{
		"/playwright_chromiumdev_profile-":   "Playwright",
		"/ms-playwright/":                    "Playwright",
		"/puppeteer_dev_chrome_profile-":     "Puppeteer",
		"/puppeteer_dev_profile-":            "Puppeteer",
		"/org.chromium.Chromium.scoped_dir.": "ChromeDriver",
		"/com.google.Chrome.scoped_dir.":     "ChromeDriver",
		"/.org.chromium.Chromium.":           "ChromeDriver",
		"/.com.google.Chrome.":               "ChromeDriver",
		"/chromedp-runner":                   "chromedp",
		"/Cypress/cy/":                       "Cypress",
	},

	publicFlags: map[string]valueKind{
		"extension-process": noValue, "no-sandbox": noValue, "no-zygote": noValue, "single-process": noValue,
		"disable-gpu": noValue, "disable-dev-shm-usage": noValue,
		"enable-automation": noValue, "remote-debugging-pipe": noValue,
		"type": oneWord, "utility-sub-type": oneWord, "headless": oneWord, "remote-debugging-port": oneWord,
		"renderer-client-id": oneWord, "crashpad-handler-pid": oneWord, userDataDir: wholeValue,
	},
	profileFlag:     userDataDir,
	handlerFlag:     "crashpad-handler-pid",
	profilesInTitle: chromiumProfilesInTitle,

	claim:     chromiumClaim,
	isBrowser: isChromium,
	ownFiles:  []string{"icudtl.dat", "v8_context_snapshot.bin", "resources.pak", "headless_lib_data.pak"},
	handlers:  2,
	handler:   crashpadHandler,

	headless:   isHeadlessChromium,
	isForTests: isCypress,

	protocol:  "DevTools",
	pipeFlag:  "remote-debugging-pipe",
	portFlags: []string{"remote-debugging-port"},
	portFile:  "DevToolsActivePort",
})

// chromiumTypes maps the values of --type to roles. The flag alone is not
// enough, since programs such as systemctl have it too.
var chromiumTypes = map[string]Role{
	"zygote": Zygote, "renderer": Renderer, "gpu-process": GPU, "utility": Utility, "crashpad-handler": Crashpad,
	"broker": Helper, "sandbox-ipc": Helper, "ppapi": Helper, "ppapi-broker": Helper,
	"nacl-loader": Helper, "nacl-loader-nonsfi": Helper,
}

var chromiumNames = []string{
	"chrome", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge",
}

func chromiumClaim(i *program.Invocation) Claim {
	file := i.File()
	role := chromiumTypes[i.Flags.Word("type")]
	switch {
	case role == Crashpad, role == NoRole && strings.HasSuffix(file, "crashpad_handler"):
		return Claim{Role: Crashpad, Proven: crashpadHandler(i.Command).Database != ""}
	case i.Flags.Has("single-process") && i.Flags.Has("no-zygote") && !i.Flags.Has("type"):
		// Chromium puts the path of its executable first in its title.
		proven := i.Rewritten && (i.Command[0] == i.Executable || i.Executable == "" && isChromiumName(file))
		return Claim{Role: Browser, Proven: proven}
	case role == NoRole:
		return Claim{}
	case role == Renderer && i.Flags.Has("extension-process"):
		role = Extension
	}
	// Every Chromium process rewrites its command line, whatever its executable is called.
	return Claim{Role: role, Proven: i.Rewritten || isChromiumName(file)}
}

// isChromium requires a child that runs its parent's executable. A toolkit such as Qt
// has a separate executable for the children, so a zygote that has forked a child of
// another type is accepted too.
func isChromium(parent *program.Program, child Child) bool {
	if parent.Flags.Has("type") {
		return false
	}
	isWorkingZygote := child.Claim.Role == Zygote && child.Forked != Zygote && child.Forked.ProvesBrowser()
	return isWorkingZygote && !child.MayBeOrphan || sameExecutable(parent, child.Program) && !parent.IsInterpreter()
}

func isChromiumName(file string) bool {
	return slices.Contains(chromiumNames, file) || isHeadlessShell(file)
}

func isHeadlessChromium(i *program.Invocation) bool {
	return isHeadlessShell(i.File()) || i.Command.Word("ozone-platform") == "headless"
}

func isHeadlessShell(file string) bool {
	return strings.HasSuffix(strings.ReplaceAll(file, "_", "-"), "headless-shell")
}

func crashpadHandler(c program.Command) (h Handler) {
	h.Database, _ = c.Flag("database")
	if fd, ok := parseNumber(c.Word("initial-client-fd")); ok {
		h.ClientFD = &fd
	}
	return h
}

// isCypress recognises the only test browser that has both a window and a profile in the home directory.
func isCypress(l Launch) bool {
	return l.File() == "Cypress" && IsCypressProfile(l.Profile) && IsCypressProfile(l.Resolved)
}

// IsCypressProfile reports whether a clean path lies in ~/.config/Cypress, where
// Cypress keeps its settings between runs.
func IsCypressProfile(profile string) bool { return strings.Contains(profile+"/", "/.config/Cypress/") }
