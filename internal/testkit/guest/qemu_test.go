package guest

import "testing"

func TestOnlyQEMUsOwnFaultIsRetried(t *testing.T) {
	for console, want := range map[string]bool{
		"Oops: int3: 0000 [#1] SMP\nRIP: trace_rss_stat\nCode: cc 66 90 66 <90> c3 cc\nCode: 07 <c6>": true,
		"Oops: int3: 0000 [#1] SMP\nRIP: trace_rss_stat\nCode: 66 90 90 cc <90> c3 cc\nCode: 07 <c6>": false,
		"Oops: 0000 [#1] SMP\nRIP: bpf_prog_on_exit\nCode: 66 90 66 <90> c3":                          false,
	} {
		if got := ranStaleCode(console); got != want {
			t.Errorf("got %v for %q", got, console)
		}
	}
}
