// Package chromium finds an installed Chromium, keeps it offline, and serves it pages on
// loopback. It is separate from devtools, because a DevTools client is slow to compile.
package chromium

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// ErrNotInstalled means that no browser was named, and that none is on PATH.
var ErrNotInstalled = errors.New("no browser")

// Kind is a kind of browser to look for.
type Kind struct {
	// Variable is the environment variable that may name its executable.
	Variable string
	// Names are tried on PATH in this order.
	Names []string
}

var (
	// Full is the whole browser, which can also open a window.
	Full = Kind{"CHROME", []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"}}
	// HeadlessShell is the smaller build that Playwright uses.
	HeadlessShell = Kind{"CHROME_HEADLESS_SHELL", []string{"chromium-headless-shell", "chrome-headless-shell"}}
	// Any is either of them, and prefers the whole browser.
	Any = Kind{Full.Variable, slices.Concat(Full.Names, HeadlessShell.Names)}
)

// Find returns the path of the browser that the variable names, or else of one on PATH.
func (k Kind) Find() (string, error) {
	if given := os.Getenv(k.Variable); given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("$%s must name a browser's executable: %w", k.Variable, err)
		}
		return path, nil
	}
	for _, name := range k.Names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: none of %s is on PATH\n"+
		"Install one (on Debian: sudo apt-get install %s chromium-sandbox), or set %s to its executable",
		ErrNotInstalled, strings.Join(k.Names, ", "), k.Names[0], k.Variable)
}

// OfflineFlags keep a browser from reaching anything but loopback. For a
// browser that runs as root, uid 0, they also turn the sandbox off, as it demands.
func OfflineFlags(uid int) []string {
	flags := []string{
		"--disable-background-networking",
		"--disable-component-update",
		"--disable-sync",
		"--disable-quic",
		"--no-first-run",
		"--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*, EXCLUDE ::1",
	}
	if uid == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return flags
}
