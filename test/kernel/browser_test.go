package kernel

import (
	"syscall"
	"testing"
)

// The children of this browser's zygote never exec, and live for milliseconds.
func TestRolesOfShortLivedZygoteChildren(t *testing.T) {
	o := runScenario(t, "browser")
	o.wantExact()
	o.wantMemory()
	browser := o.record(o.selfReport("browser"))
	if len(o.Browsers) != 1 || o.Browsers[0].Root != browser.ID {
		t.Fatalf("browsers: %+v, want only %s", o.Browsers, browser.ID)
	}
	o.wantCount("the browser's processes", o.Browsers[0].Processes, o.Totals.Processes-1)
	o.wantCount("crashes", o.Totals.Crashed, 1)

	for _, w := range o.finalSelfReports() {
		wantRole, wantBrowser := w.Label, any(browser.ID)
		if w.Label == "root" {
			wantRole, wantBrowser = "", nil
		}
		p := o.record(w)
		if string(p.Role) != wantRole || value(p.Browser) != wantBrowser {
			t.Errorf("%s has role %q in browser %v, want %q in %v", p.ID, p.Role, value(p.Browser), wantRole, wantBrowser)
		}
		if p.Crashed != (w.Signal == int(syscall.SIGSEGV)) {
			t.Errorf("%s: crashed is %t after signal %d", p.ID, p.Crashed, w.Signal)
		}
	}
}
