package bpf

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
)

// objects is the maps and variables, with the programs that have been loaded.
//
// Start-up is paid by every job, so its slow parts run side by side: parsing
// the kernel's types beside allocating the maps, and then the verifier on each
// program. A program that may not be needed is loaded later.
type objects struct {
	broodVariables
	spec     *ebpf.CollectionSpec
	maps     map[string]*ebpf.Map
	programs map[string]*ebpf.Program
	refused  map[string]error
}

// open creates the maps, and returns the kernel's types for [objects.load].
func (o *objects) open(opts Options) (*btf.Cache, error) {
	types := btf.NewCache()
	var parsing sync.WaitGroup
	defer parsing.Wait()
	parsing.Go(func() { _, _ = types.Kernel() }) // The next call returns any error.

	var err error
	if o.spec, err = configure(opts); err != nil {
		return nil, err
	}
	shared, err := ebpf.NewCollection(&ebpf.CollectionSpec{Maps: o.spec.Maps, Variables: o.spec.Variables, ByteOrder: o.spec.ByteOrder})
	if err != nil {
		return nil, fmt.Errorf("create maps: %w", err)
	}
	o.maps, o.programs, o.refused = shared.Maps, map[string]*ebpf.Program{}, map[string]error{}
	if err := shared.Assign(&o.broodVariables); err != nil {
		return nil, err
	}
	parsing.Wait()
	kernel, err := types.Kernel()
	if err != nil {
		return nil, fmt.Errorf("read the kernel's types: %w", err)
	}
	return types, o.prepareTables(kernel)
}

// maxLoading bounds the programs that are loaded at one time. Each takes memory of
// the job's cgroup meanwhile, in the heap and in the verifier.
const maxLoading = 2

// load loads the programs side by side. [objects.program] says if one was refused.
func (o *objects) load(types *btf.Cache, names ...string) error {
	kernel, err := types.Kernel()
	if err != nil {
		return fmt.Errorf("read the kernel's types: %w", err)
	}
	// Without KernelTypes, those of every module would be parsed too.
	opts := ebpf.CollectionOptions{MapReplacements: o.maps, Cache: types, Programs: ebpf.ProgramOptions{KernelTypes: kernel}}
	loaded, errs := make([]*ebpf.Collection, len(names)), make([]error, len(names))
	var loading sync.WaitGroup
	turns := make(chan struct{}, maxLoading)
	for i, name := range names {
		spec := *o.spec
		spec.Programs, spec.Variables = map[string]*ebpf.ProgramSpec{name: spec.Programs[name]}, nil
		turns <- struct{}{}
		loading.Go(func() {
			defer func() { <-turns }()
			loaded[i], errs[i] = ebpf.NewCollectionWithOptions(&spec, opts)
		})
	}
	loading.Wait()
	for i, name := range names {
		if errs[i] != nil {
			o.refused[name] = fmt.Errorf("load %w", errs[i])
			continue
		}
		o.programs[name] = loaded[i].DetachProgram(name)
		loaded[i].Close()
	}
	return nil
}

// program loads the program if that has not been tried yet.
func (o *objects) program(name string) (*ebpf.Program, error) {
	if o.programs[name] == nil && o.refused[name] == nil {
		if err := o.load(btf.NewCache(), name); err != nil {
			return nil, err
		}
	}
	return o.programs[name], o.refused[name]
}

// run runs a program that is attached to no hook.
func (o *objects) run(name string) error {
	program, err := o.program(name)
	if err != nil {
		return err
	}
	if _, err := program.Run(&ebpf.RunOptions{}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (o *objects) close() error {
	var errs []error
	for _, program := range o.programs {
		errs = append(errs, program.Close())
	}
	for _, table := range o.maps {
		errs = append(errs, table.Close())
	}
	return errors.Join(errs...)
}
