// What goes through the ring. Times are the kernel's boot clock in
// nanoseconds, and memory is in pages.
#pragma once
#include "kernel.h"

enum kind {
	KIND_FORK, KIND_FOUND, KIND_EXEC, KIND_TITLE, KIND_MEMORY, KIND_EXIT, KIND_FREED, KIND_SHARED, KIND_KILL, KIND_MARK,
	KIND_CONNECT, KIND_REQUEST, KIND_ANSWER,
};

enum flag {
	FLAG_ADOPTED = 1 << 0,    // found: the creator is only the current parent
	FLAG_TRUNCATED = 1 << 1,  // exec: the arguments are not whole
	FLAG_ENDED = 1 << 2,      // memory: the address space is being torn down
	FLAG_OOM_VICTIM = 1 << 3, // exit
	FLAG_LOSSY = 1 << 4,      // exit: records were lost on this process's account
	FLAG_CUT = 1 << 5,        // exec, title: only the start was taken, as the ring ran short
	FLAG_SENT = 1 << 6,       // kill: the sender asked for it
	FLAG_OWN_LIMIT = 1 << 7,  // kill: by the kernel, in the victim's own task
	FLAG_CGROUP_FULL = 1 << 8, // kill: by the kernel, while the victim's cgroup was at its limit
	FLAG_FROM_BROOD = 1 << 9, // kill, connect, request: it bears the signature of a brood
};

struct identity {
	u64 start;
	u32 pid;
	u32 zero; // a map's key may hold no padding
};

// All zero when there is nothing to tell.
struct figures {
	u64 space;
	u64 rss, private;
	u64 peak_rss, peak_private;
	u64 swap;    // a part of private
	s64 charged; // moves by each physical page that the space makes or frees
};

struct header {
	enum kind kind;
	enum flag flags;
	u64 time;
};

// event.MaxDepth is the same.
enum { MAX_DEPTH = 4 };

// A process's numbers in the PID namespaces below brood's, from the outermost. Unused levels are zero.
struct nesting {
	struct level {
		struct identity init;
		u64 number;
	} levels[MAX_DEPTH];
};

// KIND_FORK and KIND_FOUND. A nesting may follow.
struct birth_record {
	struct header header;
	struct identity process, creator;
	struct identity ancestor; // the nearest that userspace has been told of
	struct figures figures;
	u32 creator_thread;
	u32 uid;
};

enum { NAME_SIZE = 256, PATH_SIZE = 768 };

// The names along a path, innermost first, each ending in NUL.
struct reversed_path {
	u32 length;
	u32 whole;
	u8 names[PATH_SIZE];
};

// The arguments follow.
struct exec_record {
	struct header header;
	struct identity process;
	struct figures figures;
	u32 uid;
	u32 args_length;
	u64 mounts; // the inode of its mount namespace
	u8 name[16];
	struct reversed_path executable;
};

// The title follows.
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

struct exit_record {
	struct header header;
	struct identity process;
	struct figures figures;
	s64 cpu;
	u32 wait_status;
	u32 uid;
};

// How many physical pages the teardown of a space has freed.
struct freed_record {
	struct header header;
	u64 space;
	u64 least, most;
};

struct shared_record {
	struct header header;
	struct identity process; // zero if only young has moved
	s64 change;
	s64 young;
	s64 file_born; // not 0 if the change frees pages that are older than the newest job
};

struct kill_record {
	struct header header;
	struct identity process, sender;
	u8 sender_name[16];
	u64 sender_uid;
};

// The message follows.
struct mark_record {
	struct header header;
	struct identity process;
};

enum { HEAD_SIZE = 512 };

// KIND_CONNECT, KIND_REQUEST and KIND_ANSWER. The start of what was written follows.
struct traffic_record {
	struct header header;
	struct identity process;
	u64 connection;
	u64 length;
	u32 uid;
	u32 peer;
};

// Only types that a variable names reach the object's BTF, and so bpf2go.
const union {
	struct birth_record birth;
	struct exec_record exec;
	struct title_record title;
	struct memory_record memory;
	struct exit_record exit;
	struct freed_record freed;
	struct shared_record shared;
	struct kill_record kill;
	struct mark_record mark;
	struct nesting nesting;
	struct traffic_record traffic;
} *any_record __attribute__((unused));
