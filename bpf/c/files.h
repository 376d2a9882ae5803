// The table of files in memory that tracked processes have added pages to, keyed by the address of their inode. Those
// are the files of ramfs and of tmpfs, which also backs memfds, shared anonymous mappings and System V segments.
//
// Their pages outlive address spaces, and anyone may free them. So they are counted for each file, and a free counts
// whoever makes it. A record has the file's totals, so it does no harm if two CPUs send the same change.
#pragma once
#include "counters.h"
#include "ring.h"

struct file_entry {
	u64 inode;             // the key of this entry
	struct identity adder; // the tracked process that added pages last
	s64 added;             // the pages that tracked processes have added
	s64 freed;             // the pages that anyone has freed
	s64 held;              // the pages that the file has now, whoever added them
	s64 sent;              // added plus freed, in the last record
	u64 added_at;          // the time of the last record with added pages
	s64 sent_added;
	s32 adder_tgid;
	u32 job;
	u32 generation; // tells a new file from an earlier one at the same address
	bool can_swap;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct file_entry);
} files SEC(".maps");

// How many entries the table has. While it has none, other processes' pages need no lookup.
s64 file_count;

// The file that each CPU has changed last. No other file has changes that were not sent.
u64 last_files[MAX_CPUS];

// Set by the loader: how many pages of a file may come or go before a record is sent.
const volatile s64 file_step;

static __always_inline s64 unsent_pages(const struct file_entry *file) { return file->added + file->freed - file->sent; }

// Sends a file's totals. The entry of an empty file is deleted, and must not be used afterwards.
__noinline int send_file(struct file_entry *file, enum flag flags)
{
	if (!file)
		return 0;
	// The totals are read after the record has its place in the ring, so that no record is older than the one before.
	struct file_record *record = reserve(sizeof *record, file->job, &file->adder);
	if (!record)
		return 0;
	u64 inode = file->inode;
	s64 added = file->added, freed = file->freed, held = file->held;

	record->header = header(KIND_FILE, flags);
	record->file = inode;
	record->adder = file->adder;
	record->added = added;
	record->freed = freed;
	record->held = held > 0 ? held : 0;
	if (added > file->sent_added) {
		note_growth(added - file->sent_added);
		file->added_at = record->header.time;
	}
	file->sent = added + freed;
	file->sent_added = added;
	submit(record);
	if (held <= 0 && !bpf_map_delete_elem(&files, &inode))
		__sync_fetch_and_add(&file_count, -1);
	return 0;
}

__noinline int flush_file(u64 inode)
{
	struct file_entry *file = inode ? bpf_map_lookup_elem(&files, &inode) : NULL;

	if (file && unsent_pages(file))
		send_file(file, 0);
	return 0;
}

__noinline int flush_all_files(void)
{
	for (u32 cpu = 0; cpu < cpus && cpu < MAX_CPUS; cpu++)
		flush_file(last_files[cpu]);
	return 0;
}

// Must follow each change of a file's totals.
static __always_inline void send_file_if_due(struct file_entry *file)
{
	u64 *last = &last_files[bpf_get_smp_processor_id() % MAX_CPUS];
	u64 previous = *last;

	if (previous != file->inode) {
		*last = file->inode;
		flush_file(previous);
	}
	if (unsent_pages(file) >= file_step || file->held <= 0)
		send_file(file, 0);
}

// Records that a file has at most so many pages left. Any others were freed while in swap, which no hook shows.
__noinline int limit_file(struct file_entry *file, s64 most)
{
	if (!file || file->held <= most || most < 0)
		return 0;
	__sync_fetch_and_add(&file->freed, file->held - most);
	file->held = most;
	send_file(file, FLAG_LATE);
	return 0;
}

__noinline int free_file_pages(u64 inode, s64 pages)
{
	struct file_entry *file = file_count ? bpf_map_lookup_elem(&files, &inode) : NULL;

	if (!file)
		return 0;
	__sync_fetch_and_add(&file->freed, pages);
	__sync_fetch_and_add(&file->held, -pages);
	send_file_if_due(file);
	return 0;
}

// Pages that the current task has added to a file.
struct addition {
	u64 inode;
	s64 pages;
	s64 held_before; // as the kernel counts them
	u32 generation;
	bool can_swap;
	bool has_swap; // the pages may only be returning from swap
};

static __always_inline struct file_entry *insert_file(const struct addition *addition)
{
	struct file_entry fresh = {
		.inode = addition->inode,
		.held = addition->held_before,
		.generation = addition->generation,
		.can_swap = addition->can_swap,
	};

	if (!bpf_map_update_elem(&files, &fresh.inode, &fresh, BPF_NOEXIST))
		__sync_fetch_and_add(&file_count, 1);
	return bpf_map_lookup_elem(&files, &fresh.inode);
}

static __always_inline bool is_adder(const struct file_entry *file, struct task_struct *task)
{
	return file->adder_tgid == task->tgid && file->adder.start == task->group_leader->start_boottime;
}

// Notes that a process has added to a file, and returns its job. Returns -1 if it is not tracked.
__noinline int note_adder(const struct identity *id)
{
	if (!id)
		return -1;
	struct identity key = *id; // Older kernels take a map's key only from the stack.
	struct process *process = find_process(&key);
	if (!process)
		return -1;
	process->has_files = true;
	return process->job;
}

// Returns false if the task is tracked, and the table has no room for the file.
__noinline int add_file_pages(const struct addition *addition)
{
	if (!addition)
		return true;
	struct task_struct *task = bpf_get_current_task_btf();
	u64 inode = addition->inode;
	struct file_entry *file = bpf_map_lookup_elem(&files, &inode);

	if (file && file->generation != addition->generation) {
		limit_file(file, 0);
		file = NULL;
	}
	bool is_tracked = true;
	if (!file || !is_adder(file, task)) {
		struct identity id = identify(task);
		int job = note_adder(&id);
		is_tracked = job >= 0;
		if (!file && is_tracked)
			file = insert_file(addition);
		if (!file)
			return !is_tracked;
		if (is_tracked) {
			if (file->added != file->sent_added)
				send_file(file, 0);
			file->adder = id;
			file->adder_tgid = task->tgid;
			file->job = job;
		}
	}

	// A page that returns from swap is added like a new one, but the file has counted it all along.
	s64 pages = addition->has_swap ? addition->held_before + addition->pages - file->held : addition->pages;
	if (pages <= 0)
		return true;
	__sync_fetch_and_add(&file->held, pages);
	if (is_tracked) {
		__sync_fetch_and_add(&file->added, pages);
		send_file_if_due(file);
	}
	return true;
}
