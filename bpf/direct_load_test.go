package bpf

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"

	"github.com/brood/brood/internal/testkit"
)

// If the direct loader failed, the library would take over, and brood would only start more slowly. So no other test
// would notice. A program's tag is a hash of its instructions, which covers every relocation.
func TestDirectLoaderLoadsWhatTheLibraryLoads(t *testing.T) {
	testkit.NeedRoot(t)
	var o objects
	defer func() { check(t, o.close()) }()
	kernel, err := o.open(Options{MaxLive: 1, Host: true})
	check(t, err)
	defer kernel.close()
	names := slices.Sorted(maps.Keys(o.spec.Programs))
	loader, err := o.newDirectLoader(kernel, names)
	check(t, err)
	defer loader.close()

	cache := btf.NewCache()
	for _, name := range names {
		want, wantErr := takeTag(o.loadWithLibrary(cache, name))
		got, gotErr := takeTag(loader.load(o.spec.Programs[name]))
		if got != want {
			t.Errorf("%s has the tag %q (%v), want %q (%v)", name, got, gotErr, want, wantErr)
		}
		if wantErr != nil {
			t.Logf("%s: %v", name, wantErr)
		}
	}
}

// takeTag closes a program that has just been loaded, and returns its tag.
func takeTag(program *ebpf.Program, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer program.Close()
	info, err := program.Info()
	if err != nil {
		return "", err
	}
	return info.Tag, nil
}

func TestAMissingHookIsExplained(t *testing.T) {
	testkit.NeedRoot(t)
	var o objects
	defer func() { check(t, o.close()) }()
	kernel, err := o.open(Options{MaxLive: 1})
	check(t, err)
	kernel.close()
	o.spec.Programs[exitHook.program].AttachTo = "no_such_tracepoint"

	_, err = o.attach(exitHook)
	if err = explain(err); !errors.Is(err, ErrOldKernel) || !strings.Contains(err.Error(), "no_such_tracepoint") {
		t.Errorf("the error is %v, want one that names the hook and blames the kernel", err)
	}
}
