package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Chromium returns the path of a full browser: $CHROME, or one on PATH.
func Chromium(t testing.TB) string {
	t.Helper()
	return findBrowser(t, "CHROME", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
}

// HeadlessShell returns the path of Chromium's headless shell:
// $CHROME_HEADLESS_SHELL, or one on PATH.
func HeadlessShell(t testing.TB) string {
	t.Helper()
	return findBrowser(t, "CHROME_HEADLESS_SHELL", "chromium-headless-shell", "chrome-headless-shell")
}

func findBrowser(t testing.TB, variable string, names ...string) string {
	t.Helper()
	if given := os.Getenv(variable); given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			t.Fatalf("$%s: %v", variable, err)
		}
		return path
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Need(t, false, "%s on PATH, or $%s", names[0], variable)
	return ""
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

// Node returns the path of a Node.js that every user can run.
func Node(t testing.TB) string {
	t.Helper()
	return Public(t, NeedProgram(t, "node"))
}

// NodeModules returns the node_modules directory with the packages that
// testdata/node/package.json lists, for $NODE_PATH. Every user can read it.
func NodeModules(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(RepoRoot(t), ".cache/node/node_modules")
	_, err := os.Stat(filepath.Join(dir, ".package-lock.json")) // npm writes it last
	Need(t, err == nil, "the npm packages in testdata/node; `make node-modules` installs them")
	return Public(t, dir)
}
