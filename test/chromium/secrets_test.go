//go:build browsers

package chromium_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestSecretsNeedFullArgv(t *testing.T) {
	// Chromium passes the user agent to its children, which put it into their titles.
	arguments := []string{"1", "--user-agent=agent swordfish", "--homepage=http://127.0.0.1/?token=hunter2"}
	secrets := []string{"swordfish", "hunter2", "about:blank"}

	for name, flags := range map[string][]string{
		"bpf":       nil,
		"procfs":    {"--source", "procfs"},
		"full argv": {"--full-argv"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testkit.TempDir(t)
			html, markdown := filepath.Join(dir, "report.html"), filepath.Join(dir, "report.md")
			options := broodtest.Options{Flags: append(flags, "--html", html, "--markdown", markdown)}
			job := setups[2].job(t, options, "tabs", arguments...)
			result := finish(t, job.Start(), 0)
			onlyBrowser(t, result.Report)

			outputs := map[string]string{"JSON": read(t, job.ReportPath())}
			want := name == "full argv"
			if !want {
				outputs["HTML"] = read(t, html)
				outputs["Markdown"] = read(t, markdown)
				outputs["summary"] = result.Stderr
			}
			for format, output := range outputs {
				for _, secret := range secrets {
					if got := strings.Contains(output, secret); got != want {
						t.Errorf("%q is in the %s: %t, want %t", secret, format, got, want)
					}
				}
			}
		})
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
