package annotations

import (
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func render(t *testing.T, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOnlyTroubleIsAnnotated(t *testing.T) {
	if got := render(t, reporttest.Counted()); got != "" {
		t.Errorf("a clean job has %q", got)
	}
	got := render(t, reporttest.Troubled())
	want := `^::error title=brood%3A a gate failed::--max-memory: .*\n` +
		`::error title=brood%3A a gate is unproven::--max-renderer: .*\n` +
		`::error .*::--fail-on-leak: .*server \(pid 1007\).*\n` +
		`::warning .*::renderer \(pid 1005\) was OOM-killed.*\n` +
		`::notice .*::the true peak may be higher: shared memory is unknown\n$`
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("got:\n%s", got)
	}
}

func TestNamesStayText(t *testing.T) {
	command := regexp.MustCompile(`^::(error|warning|notice) title=brood[^:,]*::[^\x00-\x1f]+$`)
	for _, name := range []string{reporttest.Attack, "a%0A::error::forged", strings.Repeat("long ", 3000)} {
		for line := range strings.Lines(render(t, reporttest.Named(name))) {
			line = strings.TrimSuffix(line, "\n")
			if !command.MatchString(line) || strings.Contains(line, "%0A") || strings.Contains(line, "##[") {
				t.Errorf("not inert: %q", line)
			}
		}
	}
}
