//go:build browsers

package harness_test

import (
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/suite"
)

// The kernel's own counter is up to a tick late, which would give most of these tests no CPU time, and some a tick's.
func TestABriefTestHasItsOwnCPUTime(t *testing.T) {
	const node = `let sum = 0;
		for (let n = 0; n < 40; n++) test("brief " + n, () => { for (let i = 0; i < 20_000; i++) sum += i ** 0.3; });`
	const python = `import pytest
@pytest.mark.parametrize("n", range(40))
def test_brief(n): sum(range(30_000))
`
	for harness, source := range map[string]string{"jest": node, "pytest": python} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			var tests, withTime int
			for _, m := range runFile(t, release{harness: harness}, suite.Plan{}, source).Marks {
				if m.Kind == report.TestMark {
					tests++
					if *m.CPU > 0.1 {
						withTime++
					}
				}
			}
			if tests != 40 || withTime < 38 {
				t.Errorf("%d of %d tests have CPU time, want at least 38 of 40", withTime, tests)
			}
		})
	}
}
