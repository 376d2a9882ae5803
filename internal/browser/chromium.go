package browser

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/program"
)

const (
	// ActivePortFile is the file in a profile that names the DevTools port.
	ActivePortFile = "DevToolsActivePort"
	// CommandFD is where a browser with a DevTools pipe reads its commands.
	CommandFD = 3

	profileFlag = "user-data-dir"
)

// chromiumTypes lists the values of --type. Any value would not do, since
// programs such as systemctl have the flag too.
var chromiumTypes = map[string]Role{
	"zygote": Zygote, "renderer": Renderer, "gpu-process": GPU, "utility": Utility, "crashpad-handler": Crashpad,
	"broker": Helper, "sandbox-ipc": Helper, "ppapi": Helper, "ppapi-broker": Helper, "nacl-loader": Helper, "nacl-loader-nonsfi": Helper,
}

var (
	chromiumDrivers = []string{"chromedriver", "msedgedriver", "operadriver"}
	chromiumNames   = []string{"chrome", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"}
)

// chromiumHarnesses are parts of the paths that harnesses give their profiles.
var chromiumHarnesses = []struct{ part, harness string }{
	{"/playwright_chromiumdev_profile-", "Playwright"},
	{"/ms-playwright/", "Playwright"},
	{"/puppeteer_dev_chrome_profile-", "Puppeteer"},
	{"/puppeteer_dev_profile-", "Puppeteer"},
	{"/org.chromium.Chromium.scoped_dir.", "ChromeDriver"},
	{"/com.google.Chrome.scoped_dir.", "ChromeDriver"},
	{"/.org.chromium.Chromium.", "ChromeDriver"},
	{"/.com.google.Chrome.", "ChromeDriver"},
	{"/chromedp-runner", "chromedp"},
	{"/Cypress/cy/", "Cypress"},
}

func chromiumClaim(i *program.Invocation) Claim {
	file := i.File()
	role := chromiumTypes[i.Flags.Word("type")]
	switch {
	case role == Crashpad, role == NoRole && strings.HasSuffix(file, "crashpad_handler"):
		return Claim{Role: Crashpad, Proven: CrashDatabase(i.Command) != ""}
	case role == NoRole && slices.Contains(chromiumDrivers, file):
		return Claim{Role: Driver}
	case role == NoRole:
		return Claim{}
	case role == Renderer && i.Flags.Has("extension-process"):
		role = Extension
	}
	// Every process of Chromium's rewrites its command line, whatever it is called.
	return Claim{Role: role, Proven: i.Rewritten || IsCommonName(file) || isHeadlessShell(file)}
}

// IsCommonName reports whether people start a browser by this name.
func IsCommonName(name string) bool { return slices.Contains(chromiumNames, name) }

// IsRoleTitle reports whether a title is that of a zygote's child, which tells
// its role in no other way. Other programs put what they like in their titles.
func IsRoleTitle(raw []byte) bool { return program.ParseCommand(raw).Word("type") != "" }

// Headless reports whether a process runs without a window.
func Headless(i *program.Invocation) bool {
	return isHeadlessShell(i.File()) || i.Command.Has("headless") || i.Command.Word("ozone-platform") == "headless"
}

func isHeadlessShell(file string) bool {
	return strings.HasSuffix(strings.ReplaceAll(file, "_", "-"), "headless-shell")
}

// CrashpadPID returns the crashpad handler that the process reports to, or 0.
func CrashpadPID(c program.Command) int {
	pid, err := strconv.Atoi(c.Word("crashpad-handler-pid"))
	if err != nil || pid < 0 {
		return 0
	}
	return pid
}

// CrashDatabase returns the directory in which a crashpad handler keeps its
// reports. It is all that a handler tells of its browser's profile.
func CrashDatabase(c program.Command) string {
	dir, _ := c.Flag("database")
	return dir
}

// CrashClientFD returns the socket on which a crashpad handler serves the
// process that started it.
func CrashClientFD(c program.Command) (fd int, ok bool) {
	fd, err := strconv.Atoi(c.Word("initial-client-fd"))
	return fd, err == nil && fd >= 0
}

// DevToolsPort returns the value of --remote-debugging-port. It is 0 when the
// browser chooses a port itself, and then [ActivePortFile] has it.
func DevToolsPort(c program.Command) (port uint16, given bool) {
	return parsePort(c.Word("remote-debugging-port")), c.Has("remote-debugging-port")
}

// DevToolsPipe reports whether the browser takes commands on [CommandFD].
func DevToolsPipe(c program.Command) bool { return c.Has("remote-debugging-pipe") }

// DriverPort returns the port that a driver was told to listen on, or 0.
func DriverPort(c program.Command) uint16 { return parsePort(c.Word("port")) }

// ParseActivePort returns the port in the content of [ActivePortFile].
func ParseActivePort(content []byte) (uint16, error) {
	line, _, _ := strings.Cut(string(content), "\n")
	if port := parsePort(line); port != 0 {
		return port, nil
	}
	return 0, errors.New("does not start with a port")
}

func parsePort(s string) uint16 {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0
	}
	return uint16(port)
}
