package program

import (
	"strings"
	"testing"
)

func invocationOf(line string) *Invocation {
	command := Command(strings.Fields(line))
	return &Invocation{Program: Program{Names: Names{Executable: command[0]}}, Command: command}
}

func TestWhatMayRunGoTests(t *testing.T) {
	for line, want := range map[string]bool{
		"/b001/cart.test -test.paniconexit0 -test.timeout=10m0s": true,
		"/src/cart.test": true,
		"/src/cart.test --ginkgo.seed=1 --test.timeout=0":     true,
		"/src/renamed -test.v":                                true,
		"/b001/cart.test -test.paniconexit0 -test.list=.":     false,
		"/b001/cart.test -test.fuzzworker -test.paniconexit0": false,
		"/src/smoke.test --quick":                             false,
		"/bin/env /b001/cart.test -test.paniconexit0":         false,
		"/bin/true": false,
	} {
		if got := invocationOf(line).MayRunGoTests(); got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestANextestRunIsNamedByItsBinaryAndTestAlone(t *testing.T) {
	const binary = "/deps/shop-0123456789abcdef"
	for line, want := range map[string]string{
		binary + " --exact cart::pays --nocapture --ignored":                        "shop > cart::pays",
		"/bin/runner --token=secret " + binary + " --exact pays --nocapture secret": "shop > pays",
		binary + " --list --format terse":                                           "",
		binary + " --exact pays":                                                    "",
	} {
		if _, got, _ := invocationOf(line).NextestRun(); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
