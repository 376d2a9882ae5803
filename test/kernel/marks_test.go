package kernel

import (
	"fmt"
	"strings"
	"testing"
)

// The shell acts as an adapter. Its name has two letters, which 14 NULs fill up to 16.
func TestMarksThroughComm(t *testing.T) {
	long := strings.Repeat("é", 600)
	script := `say() { printf 'sh` + strings.Repeat(`\0`, 14) + `%s\0%s\0' "$1" "$2" >/proc/self/comm; }
		say brood:mark Tfirst; /bin/true
		say brood:mark "Tx$1"
		say brood:mark -; /bin/true
		say brood:mark '!look out'
		say brood:other TSECRET
		read name </proc/self/comm; echo "$name" >&2; printf 'a new name' >/proc/self/comm`
	result := startCommand(t, withBPF(), []string{"sh", "-c", script, "sh", long}).Wait()

	var got []string
	for _, m := range result.Marks {
		got = append(got, fmt.Sprint(m.Name, " ", m.Processes))
	}
	if want := "first 1,x" + long[:1022] + " 0"; strings.Join(got, ",") != want {
		t.Errorf("the marks are %q", got)
	}
	if len(result.Warnings) != 2 || !strings.Contains(result.Warnings[0], "1,024 bytes was cut") ||
		result.Warnings[1] != "an adapter says: look out" || !strings.HasPrefix(result.Stderr, "sh\n") {
		t.Errorf("want two warnings and an unchanged name: %q\n%s", result.Warnings, result.Stderr)
	}
}

// Only the exec's record can name this package, since the binary is no Go program.
func TestAGoTestBinaryIsNamedByItsDirectory(t *testing.T) {
	script := `echo module example.com/shop >go.mod; cp /bin/true cart.test; mkdir -p web/cart; cd web/cart
		../../cart.test -test.paniconexit0; :`
	result := startCommand(t, withBPF(), []string{"sh", "-c", script}).Wait()
	if len(result.Marks) != 1 || result.Marks[0].Name != "example.com/shop/web/cart" {
		t.Errorf("the marks are %+v\n%s", result.Marks, result.Stderr)
	}
}
