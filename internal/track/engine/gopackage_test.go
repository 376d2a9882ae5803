package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/track/event"
)

func TestASearchForAGoPackageMayHangOrPanic(t *testing.T) {
	const hangs, panics, works = 1, 2, 3
	release := make(chan struct{})
	defer close(release)
	f := goPackageFinder{timeout: time.Millisecond, find: func(run program.GoTestRun) string {
		switch run.UID {
		case hangs:
			<-release
		case panics:
			panic("a bug")
		}
		return "example.com/cart"
	}}
	var names []string
	for _, uid := range []uint32{hangs, hangs, panics, works} {
		invocation := browser.Parse(event.Image{Executable: "/tmp/cart.test", Args: []byte("cart.test\x00-test.v\x00")})
		invocation.UID = uid
		names = append(names, f.name(program.GoTestRun{Invocation: &invocation}))
		f.timeout = time.Hour
	}
	if want := []string{"cart", "cart", "cart", "example.com/cart"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
