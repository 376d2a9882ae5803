package browser

import (
	"path"
	"strings"
	"testing"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

// execOf parses a command as separate arguments.
func execOf(command string) *program.Invocation {
	executable, _, _ := strings.Cut(command, " ")
	args := []byte(strings.ReplaceAll(command, " ", "\x00"))
	return new(Parse(event.Image{Name: path.Base(executable), Executable: executable, Args: args}))
}

// titleOf parses a command as one string that the process has written over its arguments.
func titleOf(title string) *program.Invocation {
	executable, _, _ := strings.Cut(title, " ")
	image := event.Image{Name: path.Base(executable), Executable: executable, Args: []byte(title), Retitled: true}
	return new(Parse(image))
}

func TestClaims(t *testing.T) {
	for i, want := range map[*program.Invocation]Claim{
		titleOf("/opt/app --type=renderer http://localhost"):    {Chromium, Renderer, true},
		titleOf("/opt/app --type=zygote --type=utility"):        {Chromium, Utility, true},
		execOf("/x/chrome --extension-process --type=renderer"): {Chromium, Extension, true},
		execOf("/x/headless_shell --type=broker"):               {Chromium, Helper, true},
		execOf("/bin/grep -e --type=renderer"):                  {Chromium, Renderer, false},
		execOf("/x/chrome_crashpad_handler --database=x"):       {Chromium, Crashpad, true},
		execOf("/x/chrome_crashpad_handler 60"):                 {Chromium, Crashpad, false},
		execOf("/bin/chromedriver --port=0"):                    {Chromium, Driver, false},

		execOf("/x/app --single-process --no-zygote"):  {Chromium, Browser, false},
		titleOf("/x/app --single-process --no-zygote"): {Chromium, Browser, true},

		titleOf("/x/firefox -contentproc -parentPid 7 3 tab"):     {Firefox, Renderer, true},
		execOf("/x/firefox -contentproc -parentPid 7 forkserver"): {Firefox, Zygote, true},
		execOf("/bin/grep -contentproc tab"):                      {Firefox, Renderer, false},
		execOf("/x/crashhelper 7 9 /tmp/ 11"):                     {Firefox, Crashpad, true},
		execOf("/x/crashhelper 60"):                               {Firefox, Crashpad, false},
		execOf("/bin/geckodriver"):                                {Firefox, Driver, false},
		execOf("/webkit/WebKitWebProcess 4 18"):                   {WebKit, Renderer, true},
		execOf("/x/WPEGPUProcess 4 18"):                           {WebKit, GPU, false},

		execOf("/x/WebKitWebProcess 60"):            {},
		execOf("/bin/grep WebKitWebProcess 4 18"):   {},
		execOf("/bin/node -contentproc tab"):        {},
		execOf("/x/firefox tab -contentproc"):       {},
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

func TestAChildsClaimAloneDoesNotProveABrowser(t *testing.T) {
	for _, c := range []struct {
		parent, child  string
		forked, beside Role
		mayBeOrphan    bool
		want           bool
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
		{parent: "/ff/firefox", child: "/ff/firefox -contentproc 1 forkserver", want: true},
		{parent: "/ff/firefox", child: "/ff/plugin-container -contentproc 1 tab", want: true},
		{parent: "/bin/make", child: "/bin/grep -contentproc tab"},
		{parent: "/ff/firefox -contentproc 1 forkserver", child: "/ff/firefox -contentproc 2 tab"},
		{parent: "/bin/python3 gui.py", child: "/x/WebKitNetworkProcess 1 9", beside: Renderer, want: true},
		{parent: "/bin/python3 gui.py", child: "/x/WebKitNetworkProcess 1 9"},
		{parent: "/x/MiniBrowser --automation", child: "/webkit/WebKitNetworkProcess 1 9", want: true},
		{parent: "/x/MiniBrowser --automation", child: "/x/WebKitNetworkProcess 1 9"},
		{parent: "/bin/dash", child: "/x/WebKitNetworkProcess 1 9", beside: Renderer},
		{parent: "/sbin/init", child: "/x/WebKitNetworkProcess 1 9", beside: Renderer, mayBeOrphan: true},
	} {
		invocation := execOf(c.child)
		child := Child{Program: &invocation.Program, Claim: ClaimOf(invocation), Forked: c.forked}
		child.HasRelative = func(role Role) bool { return role == c.beside }
		child.MayBeOrphan = c.mayBeOrphan
		if got := IsBrowser(&execOf(c.parent).Program, child); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
