// The records that the programs write to the ring buffer, and decode.go reads. Times are nanoseconds on the kernel's
// boot clock, and memory is in pages.
#pragma once
#include "kernel.h"

// Set by the loader: the size of a page is 2 to the power of this.
const volatile u32 page_shift;

enum kind {
	KIND_FORK, KIND_FOUND, KIND_EXEC, KIND_TITLE, KIND_MEMORY, KIND_EXIT, KIND_FREED, KIND_FILE, KIND_KILL,
	KIND_MARK, KIND_CONNECT, KIND_REQUEST, KIND_ANSWER, KIND_DIAL, KIND_LISTEN, KIND_CPU, KIND_THREAD,
	KIND_WORKDIR, KIND_REFUSAL, KIND_DESCRIPTORS,
};

// Each comment begins with the kinds of record that can have the flag.
enum flag {
	FLAG_ADOPTED = 1 << 0,     // found: the creator is unknown, and the record has the current parent instead
	FLAG_TRUNCATED = 1 << 1,   // exec: the arguments are incomplete
	FLAG_ENDED = 1 << 2,       // memory: the address space is being torn down
	FLAG_OOM_VICTIM = 1 << 3,  // exit: the OOM killer chose the process
	FLAG_LOSSY = 1 << 4,       // exit: lost records were counted against the process
	FLAG_CUT = 1 << 5,         // exec, title: only the start was copied, because the ring was short of room
	FLAG_SENT = 1 << 6,        // kill: a process asked for the signal
	FLAG_OWN_LIMIT = 1 << 7,   // kill: the kernel sent it while running in the victim's own process
	FLAG_CGROUP_FULL = 1 << 8, // kill: the kernel sent it while the victim's cgroup was at its memory limit
	FLAG_FROM_BROOD = 1 << 9,  // kill, connect, request: the signal or the socket has brood's signature
	FLAG_LATE = 1 << 10,       // file: the pages were freed at an unknown time since the file's last record
	FLAG_FORKED = 1 << 11,     // found: the process has not exec'd since its fork
	FLAG_LEADER = 1 << 12,     // thread: it is the main thread, which the kernel releases last
	FLAG_ROUTINE = 1 << 13,    // refusal: programs try such calls, and do without them
	FLAG_OWN_EXIT = 1 << 14,   // exit: the thread that gave the symptom went on to call exit_group
	FLAG_UNREAD = 1 << 15,     // thread: it was freed before its totals were read
};

// A process is identified by its start time and its PID, since PIDs are reused.
struct identity {
	u64 start;
	u32 pid;
	u32 zero; // explicit padding, because a map compares every byte of a key
};

// The memory of an address space. All fields are zero if it is unknown.
struct figures {
	u64 space;        // the ID of the address space
	u64 stack;        // where its stack starts
	u64 rss, private; // private is anonymous RSS plus swap
	u64 peak_rss, peak_private;
	u64 swap;    // included in private
	s64 charged; // changes by one for each physical page that the space allocates or frees
	u64 step;    // by how much private and charged may change before the next record
	// Running totals: the pages that it has given back with MADV_FREE, and those that it has added to files
	// which have no entry.
	s64 lazily_freed, unnamed;
};

struct header {
	enum kind kind;
	enum flag flags;
	u64 time;
};

// This must equal event.MaxDepth.
enum { MAX_DEPTH = 4 };

// A process's PIDs in the PID namespaces below brood's, outermost first. Unused levels are zero.
struct nesting {
	struct level {
		struct identity init;
		u64 number;
	} levels[MAX_DEPTH];
};

// For KIND_FORK and KIND_FOUND. A struct nesting may follow the record.
struct birth_record {
	struct header header;
	struct identity process, creator;
	struct identity ancestor; // the nearest one that userspace has a record of
	struct figures figures;
	u32 creator_thread;
	u32 uid;
};

enum { NAME_SIZE = 256, PATH_SIZE = 768 };

// The components of a path, last one first, each ending in NUL.
struct reversed_path {
	u32 length;
	u32 whole; // whether the names reach the root
	u8 names[PATH_SIZE];
};

// The arguments follow the record.
struct exec_record {
	struct header header;
	struct identity process;
	struct figures figures;
	u32 uid;
	u32 args_length;
	u64 mounts; // the inode number of the mount namespace
	u8 name[16];
	struct reversed_path executable;
};

// It belongs to the process's next exec record.
struct workdir_record {
	struct header header;
	struct identity process;
	struct reversed_path path;
};

// The title follows the record.
struct title_record {
	struct header header;
	struct identity process;
	u64 length;
	u8 name[NAME_SIZE];
};

struct memory_record {
	struct header header;
	struct figures figures;
};

// The order must match event.Resource.
enum resource { RESOURCE_DISK, RESOURCE_FILES, RESOURCE_TASKS, RESOURCE_MEMORY, RESOURCES };

// The order must match event.Limit, which explains them.
enum limit {
	LIMIT_SPACE, LIMIT_INODES, LIMIT_QUOTA, LIMIT_MAPPED_FILE,
	LIMIT_OPEN_FILES, LIMIT_HOST_FILES, LIMIT_WATCHERS, LIMIT_WATCHES,
	LIMIT_USER_TASKS, LIMIT_CGROUP_TASKS, LIMIT_OTHER_TASKS,
	LIMIT_ADDRESS_SPACE, LIMIT_DATA, LIMIT_MAPPINGS, LIMIT_OTHER_MEMORY,
};

// A struct place follows the record if the resource is the disk.
struct refusal_record {
	struct header header;
	struct identity process;
	u64 value; // of the limit, in bytes or as a count
	enum limit limit;
	u32 total; // the process's refusals of this resource so far, without the routine ones
};

// Either base is a mount point and name is empty, or name is a path that a call has passed, and starts from base.
struct place {
	u64 mounts; // the inode number of the mount namespace
	struct reversed_path base;
	u8 name[512];
};

struct descriptors_record {
	struct header header;
	struct identity process;
	u64 count;
};

// The order must match event.Symptom, which explains them.
enum symptom {
	NO_SYMPTOM, SYMPTOM_HANDLER, SYMPTOM_GO_FAULT, SYMPTOM_NO_MEMORY, SYMPTOM_NODE_HEAP, SYMPTOM_JAVA_HEAP,
	SYMPTOM_JAVA_MEMORY, SYMPTOM_NODE_GIVES_UP,
};

struct exit_record {
	struct header header;
	struct identity process;
	struct figures figures;
	u64 run, wait; // of its threads so far; those that the kernel has released lack their waits
	u32 wait_status;
	u32 uid;
	u32 refusals[RESOURCES]; // as total in struct refusal_record
	enum symptom symptom;
	u32 fault; // the signal of its last fault, or 0
};

// The totals of the threads in a process's list, in nanoseconds.
struct cpu_figures {
	u64 run, wait;
	u64 released;   // the run time of the threads that have left the list, less their last slices
	u64 false_wait; // sleep that the kernel is going to add to the waits of false_waiters threads
	u32 threads, false_waiters;
};

struct cpu_record {
	struct header header;
	struct identity process;
	struct cpu_figures figures;
};

// The totals of a thread that has ended.
struct thread_record {
	struct header header;
	struct identity process;
	u64 run, wait;
};

// Bounds on the number of physical pages that the teardown of an address space has freed.
struct freed_record {
	struct header header;
	u64 space;
	u64 least, most;
};

// The totals of a file in memory. struct file_entry in files.h explains the fields.
struct file_record {
	struct header header;
	u64 file;
	struct identity adder;
	u64 added, freed, held;
};

struct kill_record {
	struct header header;
	struct identity process, sender;
	u8 sender_name[16];
	u32 sender_uid;
	u32 signal;
};

// The message follows the record.
struct mark_record {
	struct header header;
	struct identity process;
};

enum { HEAD_SIZE = 512 };

// For KIND_CONNECT, KIND_REQUEST and KIND_ANSWER. The socket's path or the start of the write follows the record.
struct traffic_record {
	struct header header;
	struct identity process, namespace_init;
	u8 name[16];
	u64 connection;
	u64 length;
	u32 uid;
	u32 peer;
};

// For KIND_DIAL and KIND_LISTEN.
struct port_record {
	struct header header;
	struct identity process;
	u8 address[16]; // the server's, in IPv6's form
	u64 port;
};

// bpf2go generates Go types from the object's BTF, which has only the types that some variable uses.
const union {
	struct birth_record birth;
	struct exec_record exec;
	struct workdir_record workdir;
	struct title_record title;
	struct memory_record memory;
	struct exit_record exit;
	struct cpu_record cpu;
	struct thread_record thread;
	struct freed_record freed;
	struct file_record file;
	struct kill_record kill;
	struct mark_record mark;
	struct nesting nesting;
	struct traffic_record traffic;
	struct port_record port;
	struct refusal_record refusal;
	struct place place;
	struct descriptors_record descriptors;
} *any_record __attribute__((unused));
