package cgroup

// memoryKind holds the keys of one kind of memory: in memory.stat of both versions, and in meminfo.
type memoryKind struct{ v1, v2, meminfo string }

var (
	sharedMemory    = memoryKind{v1: "total_shmem", v2: "shmem", meminfo: "Shmem"}
	anonymousMemory = memoryKind{v1: "total_rss", v2: "anon", meminfo: "AnonPages"}
)

// SharedMemoryOf returns a function that reads the bytes of shared memory in the memory cgroup of a
// process, or else on the host. The source is chosen once, so that any two readings can be compared.
// Each call of the function opens one file, and still works after the process has ended.
func SharedMemoryOf(pid int) func() (uint64, error) { return sharedMemory.reader("/", pid) }

// AnonymousMemoryOf is like [SharedMemoryOf], for the private memory that is not in swap.
func AnonymousMemoryOf(pid int) func() (uint64, error) { return anonymousMemory.reader("/", pid) }

func (k memoryKind) reader(root string, pid int) func() (uint64, error) {
	// A cgroup without the controller is charged to the nearest ancestor that has it.
	for _, dir := range memoryCgroups(root, pid) {
		read := func() (uint64, error) { return dir.readField("memory.stat", dir.byVersion(k.v1, k.v2)) }
		if _, err := read(); err == nil {
			return read
		}
	}
	proc := hostProc(root)
	return func() (uint64, error) { return proc.Meminfo(k.meminfo) }
}
