package browser

import (
	"path"
	"strings"
	"testing"

	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/internal/program"
)

// execOf takes a command line with its true boundaries, and titleOf a rewritten one.
func execOf(command string) *program.Invocation {
	executable, _, _ := strings.Cut(command, " ")
	return new(program.Parse(event.Image{Name: path.Base(executable), Executable: executable, Args: []byte(strings.ReplaceAll(command, " ", "\x00"))}))
}

func titleOf(title string) *program.Invocation {
	executable, _, _ := strings.Cut(title, " ")
	return new(program.Parse(event.Image{Name: path.Base(executable), Executable: executable, Args: []byte(title), Retitled: true}))
}

func TestClaims(t *testing.T) {
	for i, want := range map[*program.Invocation]Claim{
		titleOf("/opt/app --type=renderer http://localhost"):    {Renderer, true},
		titleOf("/opt/app --type=zygote --type=utility"):        {Utility, true},
		execOf("/x/chrome --extension-process --type=renderer"): {Extension, true},
		execOf("/x/headless_shell --type=broker"):               {Helper, true},
		execOf("/bin/grep -e --type=renderer"):                  {Renderer, false},
		execOf("/x/chrome_crashpad_handler --database=x"):       {Crashpad, true},
		execOf("/x/chrome_crashpad_handler 60"):                 {Crashpad, false},
		execOf("/bin/chromedriver --port=0"):                    {Driver, false},

		execOf("/x/chrome --headless"):              {},
		execOf("/bin/grep -- --type=renderer"):      {},
		execOf("/bin/systemctl --type=service"):     {},
		execOf("/bin/notchromedriver --port=0"):     {},
		execOf("/bin/node tool.js --type=renderer"): {},
		execOf("/bin/sh -c x --type=zygote"):        {},
		titleOf("/bin/node --type=utility"):         {},
	} {
		if got := ClaimOf(i); got != want {
			t.Errorf("%q claims %+v, want %+v", i.Command, got, want)
		}
	}
}

func TestABrowserNeedsASecondSign(t *testing.T) {
	for _, c := range []struct {
		parent, child string
		forked        Role
		mayBeOrphan   bool
		want          bool
	}{
		{parent: "/opt/app", child: "/opt/app --type=zygote", want: true},
		{parent: "/opt/app", child: "/opt/app --type=renderer", mayBeOrphan: true, want: true},
		{parent: "/bin/python3 gui.py", child: "/qt/QtWebEngineProcess --type=zygote", forked: Renderer, want: true},
		{parent: "/bin/python3 gui.py", child: "/qt/QtWebEngineProcess --type=zygote", forked: Zygote},
		{parent: "/sbin/init", child: "/x/chrome --type=zygote", forked: Renderer, mayBeOrphan: true},
		{parent: "/bin/dash", child: "/bin/grep -e --type=renderer"},
		{parent: "/bin/dash", child: "/x/chrome --type=renderer"},
		{parent: "/bin/node a.js", child: "/bin/node b.js --type=renderer"},
		{parent: "/opt/app --type=zygote", child: "/opt/app --type=renderer"},
		{parent: "/opt/app", child: "/opt/app --type=broker"},
	} {
		child := execOf(c.child)
		if got := IsBrowser(&execOf(c.parent).Program, Child{&child.Program, ClaimOf(child).Role, c.forked, c.mayBeOrphan}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
