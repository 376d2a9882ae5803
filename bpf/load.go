package bpf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// objects holds the maps and variables, and the programs that have been loaded so far.
//
// Every job waits for the loading, so a program that may not be needed is loaded on first use.
type objects struct {
	broodVariables
	spec     *ebpf.CollectionSpec
	maps     map[string]*ebpf.Map
	programs map[string]*ebpf.Program
	// refused holds the error of each program that could not be loaded.
	refused map[string]error
}

// open creates the maps, and returns the kernel's types for [objects.load]. The caller must close those.
func (o *objects) open(opts Options) (kernelTypes, error) {
	if err := o.createMaps(opts); err != nil {
		return kernelTypes{}, err
	}
	kernel, err := readKernelTypes()
	if err != nil {
		return kernelTypes{}, err
	}
	if err := o.prepareTables(kernel); err != nil {
		kernel.close()
		return kernelTypes{}, err
	}
	return kernel, nil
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

// errTryLibrary stands for an error of the [directLoader], until the program is asked for.
var errTryLibrary = errors.New("the program could not be loaded directly")

// load loads programs. [objects.program] returns the result for each. Of each list of alternatives, it loads only the
// first that the kernel does not forbid.
//
// It loads one at a time. Two at a time would take more CPU, and more memory from the job's cgroup.
func (o *objects) load(kernel kernelTypes, names []string, alternatives ...[]string) {
	loader, err := o.newDirectLoader(kernel, slices.Concat(names, slices.Concat(alternatives...)))
	if err != nil {
		for _, name := range names {
			o.refused[name] = errTryLibrary
		}
		return
	}
	defer loader.close()
	for _, name := range names {
		o.loadDirectly(loader, name)
	}
	for _, list := range alternatives {
		for _, name := range list {
			if o.loadDirectly(loader, name); !errors.Is(o.refused[name], unix.EPERM) {
				break
			}
		}
	}
}

func (o *objects) loadDirectly(loader *directLoader, name string) {
	switch program, err := loader.load(o.spec.Programs[name]); {
	case err == nil:
		o.programs[name] = program
	case errors.Is(err, unix.EPERM) && len(o.programs) > 0:
		// The kernel forbids this kind of program, as some do function hooks. A second try would only take time.
		o.refused[name] = fmt.Errorf("load program %s: %w", name, err)
	default:
		o.refused[name] = errTryLibrary
	}
}

// forgetCode frees the programs' instructions and types. They would count against the job's limit, and be most of
// what each garbage collection has to visit.
func (o *objects) forgetCode() {
	o.spec.Types = nil
	for _, program := range o.spec.Programs {
		program.Instructions = nil
	}
}

// recallCode undoes forgetCode, for a program that is loaded late.
func (o *objects) recallCode() error {
	if o.spec.Types != nil {
		return nil
	}
	spec, err := loadBrood()
	if err == nil {
		o.spec.Types, o.spec.Programs = spec.Types, spec.Programs
	}
	return err
}

// loadWithLibrary is slow, since the library indexes all the kernel's types. But it explains why the verifier refuses
// a program, and it knows rare cases, such as a hook in a module.
func (o *objects) loadWithLibrary(cache *btf.Cache, name string) (*ebpf.Program, error) {
	kernel, err := cache.Kernel()
	if err != nil {
		return nil, fmt.Errorf("read the kernel's types: %w", err)
	}
	opts := ebpf.CollectionOptions{MapReplacements: o.maps, Cache: cache}
	opts.Programs.KernelTypes = kernel // Otherwise the types of every module would be parsed too.
	spec := *o.spec
	spec.Programs = map[string]*ebpf.ProgramSpec{name: spec.Programs[name]}
	spec.Variables = nil
	loaded, err := ebpf.NewCollectionWithOptions(&spec, opts)
	if err != nil {
		return nil, fmt.Errorf("load %w", err)
	}
	defer loaded.Close()
	return loaded.DetachProgram(name), nil
}

// program returns a program, and loads it first if that has not been tried yet.
func (o *objects) program(name string) (*ebpf.Program, error) {
	if program := o.programs[name]; program != nil {
		return program, nil
	}
	if refusal := o.refused[name]; refusal != nil && !errors.Is(refusal, errTryLibrary) {
		return nil, refusal
	}
	if err := o.recallCode(); err != nil {
		return nil, err
	}
	if o.refused[name] == nil {
		kernel, err := readKernelTypes()
		if err != nil {
			return nil, err
		}
		o.load(kernel, []string{name})
		kernel.close()
	}
	if errors.Is(o.refused[name], errTryLibrary) {
		program, err := o.loadWithLibrary(btf.NewCache(), name)
		o.refused[name] = err
		if err == nil {
			o.programs[name] = program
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
