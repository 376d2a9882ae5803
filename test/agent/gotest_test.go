package agent_test

import (
	"os"
	"slices"
	"testing"

	"github.com/brood/brood/internal/testkit/broodtest"
)

// The files go.mod are in the container alone, and only root can read the second.
func TestTheAgentNamesAGoPackageAsItsUserCould(t *testing.T) {
	withAgent(t, func(h *host) {
		self, err := os.Executable()
		must(t, err)
		c := h.newContainer(isolation{})
		c.shell(root, `mount -t tmpfs none /mnt; cd /mnt; mkdir -p open/cart closed/cart
			echo module example.com/open >open/go.mod; echo module example.com/closed >closed/go.mod
			chmod -R a+rwX .; chmod 600 closed/go.mod`).want(0)
		r := c.shell(alice, `brood job start --id build
			for dir in open closed; do
				cd /mnt/$dir/cart; ln -s `+broodtest.Copy(t, self, "cart.test")+` link
				./link -test.paniconexit0 -test.run='^$' >/dev/null 2>&1
			done
			brood job stop --id build --json -`).want(0).report()
		var names []string
		for _, m := range r.Marks {
			names = append(names, m.Name)
		}
		// Without the go.mod, the binary's own build information gives the name.
		want := []string{"example.com/open/cart", "github.com/brood/brood/test/agent"}
		if !slices.Equal(names, want) {
			t.Errorf("the marks are %q, want %q", names, want)
		}
	})
}
