package guest

import "testing"

func TestAFailureIsShownWithoutThePasses(t *testing.T) {
	const failure = `# first.test
=== RUN   TestSame
    a_test.go:1: wrong
--- FAIL: TestSame (0.01s)
FAIL
# second.test
`
	const passes = `=== RUN   TestSame
=== RUN   TestSame/part
    b_test.go:2: right
--- PASS: TestSame (0.01s)
    --- PASS: TestSame/part (0.01s)
`
	const crash = `=== RUN   TestCrash
panic: test timed out after 15m0s
`
	if got := withoutPasses(t, failure+passes+crash); got != failure+crash {
		t.Errorf("got:\n%s\nwant:\n%s", got, failure+crash)
	}
}

func TestAPanicAfterAPassIsShown(t *testing.T) {
	const hung = "=== RUN   TestHangs\n=== PAUSE TestHangs\n=== CONT  TestHangs\n"
	const passed = "=== RUN   TestQuick\n--- PASS: TestQuick (0.01s)\n"
	const crash = "panic: test timed out after 15m0s\n\trunning tests:\n\t\tTestHangs (15m0s)\n"
	if got := withoutPasses(t, hung+passed+crash+passed); got != hung+crash {
		t.Errorf("got:\n%s\nwant:\n%s", got, hung+crash)
	}
}
