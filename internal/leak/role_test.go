package leak

import (
	"testing"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

func TestATabAmidItsTitleIsNoBrowserToItsSandboxHelper(t *testing.T) {
	const (
		executable = "/ff/firefox"
		forkServer = executable + "\x00-contentproc\x00-parentPid\x002\x001\x00forkserver\x00"
	)
	add := func(parent *proc, args string) *proc {
		invocation := browser.Parse(event.Image{Executable: executable, Args: []byte(args), Retitled: true})
		p := &proc{Entry: &process.Entry{}, parent: parent}
		p.cachedImage = &image{Invocation: invocation, claim: browser.ClaimOf(&invocation)}
		p.reaper.done = true // Finding that out would read /proc.
		if parent != nil {
			parent.children = append(parent.children, p)
		}
		return p
	}
	main := add(nil, executable+"\x00--headless\x00")
	tab := add(add(main, forkServer), "\x00\x00\x00")
	add(tab, forkServer)

	if !main.isBrowser() || tab.isBrowser() {
		t.Errorf("want only the main process as a browser, got %t for it and %t for the tab",
			main.isBrowser(), tab.isBrowser())
	}
}
