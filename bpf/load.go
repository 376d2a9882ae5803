package bpf

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
)

// objects holds the maps and variables, and the programs that have been loaded so far.
//
// Every job waits for the loading, so its slow parts run in parallel: the kernel's types are parsed while the maps
// are created, and several programs are verified at once. A program that may not be needed is loaded on first use.
type objects struct {
	broodVariables
	spec     *ebpf.CollectionSpec
	maps     map[string]*ebpf.Map
	programs map[string]*ebpf.Program
	// refused holds the error of each program that could not be loaded.
	refused map[string]error
}

// kernelTypes is the running kernel's BTF. It is large, and so is not kept after loading.
type kernelTypes struct {
	spec  *btf.Spec
	cache *btf.Cache
}

func readKernelTypes() (kernelTypes, error) {
	cache := btf.NewCache()
	spec, err := cache.Kernel()
	if err != nil {
		return kernelTypes{}, fmt.Errorf("read the kernel's types: %w", err)
	}
	return kernelTypes{spec: spec, cache: cache}, nil
}

// has reports whether the kernel has a type or function of this name. That is how features are detected, since
// distributions backport them to older versions.
func (k kernelTypes) has(name string) bool {
	_, err := k.spec.AnyTypesByName(name)
	return err == nil
}

// open creates the maps, and returns the kernel's types for [objects.load].
func (o *objects) open(opts Options) (kernelTypes, error) {
	var kernel kernelTypes
	var typesErr error
	var parsing sync.WaitGroup
	parsing.Go(func() { kernel, typesErr = readKernelTypes() })
	mapsErr := o.createMaps(opts)
	parsing.Wait()
	if err := cmp.Or(mapsErr, typesErr); err != nil {
		return kernelTypes{}, err
	}
	return kernel, o.prepareTables(kernel)
}

func (o *objects) createMaps(opts Options) (err error) {
	o.spec, err = configure(opts)
	if err != nil {
		return err
	}
	withoutPrograms := ebpf.CollectionSpec{Maps: o.spec.Maps, Variables: o.spec.Variables, ByteOrder: o.spec.ByteOrder}
	created, err := ebpf.NewCollection(&withoutPrograms)
	if err != nil {
		return fmt.Errorf("create maps: %w", err)
	}
	o.maps = created.Maps
	o.programs = map[string]*ebpf.Program{}
	o.refused = map[string]error{}
	return created.Assign(&o.broodVariables)
}

// maxLoading bounds the programs that are loaded at one time. Each load takes memory from the job's cgroup, both
// in the heap and in the verifier.
const maxLoading = 2

// load loads programs in parallel. [objects.program] returns the result for each.
func (o *objects) load(kernel kernelTypes, names ...string) {
	opts := ebpf.CollectionOptions{MapReplacements: o.maps, Cache: kernel.cache}
	opts.Programs.KernelTypes = kernel.spec // Otherwise the types of every module would be parsed too.
	loaded := make([]*ebpf.Collection, len(names))
	errs := make([]error, len(names))
	var loading sync.WaitGroup
	semaphore := make(chan struct{}, maxLoading)
	for i, name := range names {
		spec := *o.spec
		spec.Programs = map[string]*ebpf.ProgramSpec{name: spec.Programs[name]}
		spec.Variables = nil
		semaphore <- struct{}{}
		loading.Go(func() {
			defer func() { <-semaphore }()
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
}

// program returns a program, and loads it first if that has not been tried yet.
func (o *objects) program(name string) (*ebpf.Program, error) {
	if o.programs[name] == nil && o.refused[name] == nil {
		kernel, err := readKernelTypes()
		if err != nil {
			return nil, err
		}
		o.load(kernel, name)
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
