package testkit

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/brood/brood/internal/testkit/chromium"
)

// Chromium returns the path of a full browser: $CHROME, or one on PATH.
func Chromium(t testing.TB) string {
	t.Helper()
	return needBrowser(t, chromium.Full)
}

// HeadlessShell returns the path of Chromium's headless shell:
// $CHROME_HEADLESS_SHELL, or one on PATH.
func HeadlessShell(t testing.TB) string {
	t.Helper()
	return needBrowser(t, chromium.HeadlessShell)
}

func needBrowser(t testing.TB, kind chromium.Kind) string {
	t.Helper()
	path, err := kind.Find()
	Need(t, !errors.Is(err, chromium.ErrNotInstalled), "%s on PATH, or $%s", kind.Names[0], kind.Variable)
	must(t, err)
	return path
}

// OfflineFlags returns [chromium.OfflineFlags] for a browser that runs as uid.
func OfflineFlags(uid int) []string { return chromium.OfflineFlags(uid) }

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
