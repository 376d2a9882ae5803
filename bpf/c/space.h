// The table of tracked address spaces ("spaces"), keyed by the address of their mm_struct.
//
// The hooks keep a space's memory up to date here. It cannot simply be read when a process exits, because before
// Linux 6.16 the task has already dropped its mm when sched_process_exit fires.
#pragma once
#include "counters.h"
#include "ring.h"
#include "slots.h"

// Set by the loader: by how many pages memory may change before a record is sent, at most and at least. See
// is_report_due in figures.h.
const volatile u64 step, fine_step;

// Set by the loader once the charge hook is known to work.
bool follows_charges;

// Set by the loader if mmap_lock.c takes the place of rss_stat.c.
bool follows_locks;

struct space {
	struct figures figures; // figures.space is an ID that is never reused, unlike the address of an mm
	u64 mm;                 // the key of this entry
	struct counter counters[MM_COUNTERS];
	s64 charged_at_reading; // its charges when the anonymous counter was last read
	// The values in the last record, and the highest RSS in any record.
	u64 sent_rss, sent_private, sent_highest_rss;
	s64 sent_charged;
	u64 unsent_doubt;        // the lazily freed and the unnamed pages since the last record
	u64 allocated;           // the sum of all its growth
	struct identity account; // as in struct process
	u32 job;
	s32 processes;    // how many tracked processes use it
	bool seen_unused; // a sweep has found it without a process
	// The teardown_key of the task that is tearing it down, and how many pages that may free without being counted.
	u64 teardown_key, freed_unseen;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct space);
} spaces SEC(".maps");

static __always_inline u64 larger(u64 a, u64 b) { return a > b ? a : b; }

// A job can have hundreds of tiny processes, and their steps add up.
static __always_inline u64 first_step(void) { return (fine_step + 1) / 2; }

// Returns all charges of a space, with those that are still summed in its slot.
static __always_inline s64 charges_of(const struct space *space)
{
	struct slot *slot = slot_of(space->mm);

	return space->figures.charged + (slot->owner == space->mm ? slot->charged : 0);
}

static __always_inline void update_figures(struct space *space)
{
	struct figures *figures = &space->figures;
	u64 anonymous = space->counters[MM_ANONPAGES].pages;
	u64 rss = anonymous + space->counters[MM_FILEPAGES].pages + space->counters[MM_SHMEMPAGES].pages;
	u64 private = anonymous + space->counters[MM_SWAPENTS].pages;

	figures->rss = rss;
	figures->private = private;
	figures->swap = space->counters[MM_SWAPENTS].pages;
	figures->peak_rss = larger(figures->peak_rss, rss);
	figures->peak_private = larger(figures->peak_private, private);
}

// While a space is small, the parts of its counters are much of the total, and must be read even if the shared count
// has not moved. For a large one, the error of leaving that out is small in proportion.
enum { SMALL_PAGES = 1024 };

static __always_inline bool is_small(const struct space *space, u32 member)
{
	bool is_private = member == MM_ANONPAGES || member == MM_SWAPENTS;

	return is_private ? space->figures.private < SMALL_PAGES : space->figures.rss < 2 * SMALL_PAGES;
}

// Returns by how much a space must grow before its peak is worth a reading. A small one's always is, and a large one's
// may be a step too low.
static __always_inline s64 pages_to_peak(const struct space *space)
{
	const struct figures *figures = &space->figures;

	return is_small(space, MM_ANONPAGES) ? -IMPOSSIBLE_COUNT : figures->peak_private - figures->private + figures->step;
}

// Moves the charges that were summed in the space's slot to its entry, and takes the slot if that is free. Two CPUs
// may move the same amount at once. The slot's sum is then too low by that amount, so the total is still right.
static __always_inline void collect_charges(struct space *space)
{
	u64 mm = space->mm;
	struct slot *slot = slot_of(mm);

	if (!slot->owner) {
		slot->charged = 0;
		slot->owner = mm;
	}
	if (slot->owner != mm)
		return;
	s64 pages = slot->charged;
	__sync_fetch_and_add(&slot->charged, -pages);
	__sync_fetch_and_add(&space->figures.charged, pages);
	slot->step = space->figures.step;
	if (follows_locks)
		slot->to_peak = pages_to_peak(space);
}

// Reads all counters but one. Pass MM_COUNTERS to read them all.
__noinline int read_counters(struct space *space, u32 except_member)
{
	if (!space)
		return 0;
#pragma unroll
	for (u32 member = 0; member < MM_COUNTERS; member++)
		if (member != except_member)
			read_counter(&space->counters[member], space->mm, member);
	update_figures(space);
	space->charged_at_reading = charges_of(space);
	return 0;
}

// Returns whether to keep a space's entry after its last process has left, to count the pages that its teardown
// frees. For a small space, userspace estimates them.
static __always_inline bool is_worth_measuring(const struct space *space)
{
	return follows_charges && space->figures.private > 2 * step;
}

// Sends how many physical pages the teardown of a space has freed, and ends that count.
static __always_inline void send_freed(struct space *space)
{
	struct teardown *teardown = teardown_of(space->teardown_key);
	bool was_counted = space->teardown_key && teardown->key == space->teardown_key;
	u64 freed = was_counted ? teardown->freed : 0;

	if (was_counted) {
		*teardown = (struct teardown){};
		__sync_fetch_and_add(&tracked_teardowns, -1);
	}
	// Userspace gives up waiting for this record in the end, so a lost one does not make the job incomplete.
	struct freed_record *record = try_reserve(sizeof *record, space->job);
	if (!record)
		return;
	record->header = header(KIND_FREED, 0);
	record->space = space->figures.space;
	record->least = freed;
	record->most = was_counted && !space->counters[MM_ANONPAGES].pages ? freed + space->freed_unseen :
									      space->figures.private;
	submit(record);
}

__noinline int drop_space(struct space *space)
{
	if (!space)
		return 0;
	u64 mm = space->mm;
	struct slot *slot = slot_of(mm);

	if (is_worth_measuring(space))
		send_freed(space);
	if (bpf_map_delete_elem(&spaces, &mm))
		return 0;
	__sync_fetch_and_add(&slot->spaces, -1);
	if (slot->owner == mm)
		slot->owner = 0;
	return 0;
}

// Returns the process's space, or NULL if that entry is gone or now belongs to a new mm at the same address.
static __always_inline struct space *space_of(const struct process *process)
{
	struct space *space = bpf_map_lookup_elem(&spaces, &process->mm);

	return space && space->figures.space == process->space ? space : NULL;
}

// Returns the space of an mm, or NULL if that is not tracked.
static __always_inline struct space *find_space(struct mm_struct *mm)
{
	u64 key = (u64)mm;

	return slot_of(key)->spaces ? bpf_map_lookup_elem(&spaces, &key) : NULL;
}

static __always_inline void join_space(struct process *process, struct space *space)
{
	__sync_fetch_and_add(&space->processes, 1);
	process->mm = space->mm;
	process->space = space->figures.space;
}

static __always_inline void leave_space(struct space *space)
{
	__sync_fetch_and_add(&space->processes, -1);
	if (space->processes <= 0 && !is_worth_measuring(space))
		drop_space(space);
}

static const struct space empty_space;

static __always_inline int insert_space(u64 mm)
{
	// An existing entry is left over from an earlier mm at this address.
	drop_space(bpf_map_lookup_elem(&spaces, &mm));

	int error = insert_entry(&spaces, SPACE_TABLE, &mm, &empty_space, BPF_NOEXIST);
	if (!error)
		__sync_fetch_and_add(&slot_of(mm)->spaces, 1);
	return error;
}

// Starts to track mm as the process's address space. Returns NULL if the table is full.
static __noinline struct space *open_space(struct process *process, u32 pid, struct mm_struct *mm)
{
	u64 key = (u64)mm;

	process->mm = process->space = slot_of(key)->mm = 0;
	int error = insert_space(key);
	struct space *space = bpf_map_lookup_elem(&spaces, &key);
	if (error || !space) {
		count_loss(&process->account, MAP_FULL);
		return NULL;
	}

	space->mm = key;
	space->figures.stack = mm->start_stack;
	space->figures.step = first_step();
	collect_charges(space);
	read_counters(space, MM_COUNTERS);
	space->sent_rss = space->sent_highest_rss = space->figures.rss;
	space->sent_private = space->figures.private;
	space->account = process->account;
	space->job = process->job;
	// The ID is unique, because a PID fits in 22 bits and belongs to one process at a time.
	space->figures.space = (process->start + process->execs) << 22 | pid;
	join_space(process, space);
	return space;
}

static __always_inline void copy_figures(struct figures *to, const struct space *space)
{
	*to = space ? space->figures : (struct figures){};
	if (space)
		to->charged = charges_of(space);
}
