package event

// Refusal is a system call or a page fault that has failed at a limit. Of many in a short time, only some are reported.
type Refusal struct {
	At      Time
	Process ID
	Limit   Limit
	// Value is that of the limit, in bytes or as a count. It is 0 if it is unknown.
	Value uint64
	// Routine says that programs make such calls only to try them. It matters only if the process then fails.
	Routine bool
	// Total counts the process's refusals of this resource so far, without the routine ones.
	Total uint32
	// A full disk has a MountPoint, or the Path of a file that could not be created, or neither if they are unknown.
	// Both are as in the MountNamespace, which is an inode number.
	MountPoint, Path string
	MountNamespace   uint64
}

// Resource is what a limit applies to.
type Resource uint8

// The resources. Tasks are processes and threads.
const (
	DiskResource Resource = iota
	FilesResource
	TasksResource
	MemoryResource

	// Resources is the number of resources.
	Resources = int(iota)
)

// Limit is the reason for a refusal.
type Limit uint8

// The limits, ordered by resource.
const (
	SpaceLimit      Limit = iota // a file system is full
	InodeLimit                   // it has no inodes left, which only the engine can tell
	QuotaLimit                   // a disk quota
	MappedFileLimit              // a mapped file could not be written, perhaps for lack of space

	OpenFilesLimit // RLIMIT_NOFILE
	HostFilesLimit // fs.file-max
	WatchersLimit  // fs.inotify.max_user_instances
	WatchesLimit   // fs.inotify.max_user_watches

	UserTasksLimit   // RLIMIT_NPROC
	CgroupTasksLimit // pids.max
	OtherTasksLimit  // neither of those

	AddressSpaceLimit // RLIMIT_AS
	DataLimit         // RLIMIT_DATA
	MappingsLimit     // vm.max_map_count
	OtherMemoryLimit  // none of those; the value is the size that was asked for
)

// Resource returns what the limit applies to.
func (l Limit) Resource() Resource {
	switch {
	case l < OpenFilesLimit:
		return DiskResource
	case l < UserTasksLimit:
		return FilesResource
	case l < AddressSpaceLimit:
		return TasksResource
	}
	return MemoryResource
}

// Descriptors is a change in how many descriptors a process has open. They are counted just before each of its marks,
// and before its first [Refusal] of one.
type Descriptors struct {
	At      Time
	Process ID
	// Count is 0 if there are too many to count.
	Count int
}
