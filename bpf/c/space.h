// The table of tracked address spaces ("spaces"), keyed by the address of their mm_struct.
//
// The hooks keep a space's memory up to date here. It cannot simply be read when a process exits, because before
// Linux 6.16 the task has already dropped its mm when sched_process_exit fires.
#pragma once
#include "counters.h"
#include "ring.h"
#include "slots.h"

// Set by the loader: by how many pages memory may change before a record is sent. See is_report_due in rss_stat.c.
const volatile u64 step, fine_step;

// Set by the loader once the charge hook is known to work.
bool follows_charges;

struct space {
	struct figures figures; // figures.space is an ID that is never reused, unlike the address of an mm
	u64 mm;                 // the key of this entry
	struct counter counters[MM_COUNTERS];
	// The values in the last record, and the highest ones in any record.
	u64 sent_rss, sent_private;
	u64 sent_highest_rss, sent_highest_private;
	s64 sent_charged, charged_at_fork;
	struct identity account; // as in struct process
	u32 job;
	s32 processes; // how many tracked processes use it
	// The space was copied by a fork, or is such a copy. Only then can it share private pages with another, so
	// only then are its charges followed.
	bool fork_related;
	bool seen_unused; // a sweep has found it without a process
	// The task that is tearing it down, and how many pages that may have freed before counting began.
	u64 teardown_task, freed_unseen;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct space);
} spaces SEC(".maps");

static __always_inline void update_figures(struct space *space)
{
	struct figures *figures = &space->figures;
	u64 anonymous = space->counters[MM_ANONPAGES].pages;
	u64 rss = anonymous + space->counters[MM_FILEPAGES].pages + space->counters[MM_SHMEMPAGES].pages;
	u64 private = anonymous + space->counters[MM_SWAPENTS].pages;

	figures->rss = rss;
	figures->private = private;
	figures->swap = space->counters[MM_SWAPENTS].pages;
	if (!space->fork_related)
		figures->charged = private;
	if (rss > figures->peak_rss)
		figures->peak_rss = rss;
	if (private > figures->peak_private)
		figures->peak_private = private;
}

// Moves the charges that were summed in the space's slot to its entry. Two CPUs may move the same amount at once. The
// slot's sum is then too low by that amount, so the total is still right.
static __always_inline void collect_charges(struct space *space)
{
	u64 mm = space->mm;
	struct slot *slot = slot_of(mm);
	s64 pages = slot->charged;

	if (slot->owner != mm || !pages)
		return;
	__sync_fetch_and_add(&slot->charged, -pages);
	__sync_fetch_and_add(&space->figures.charged, pages);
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
	collect_charges(space);
	return 0;
}

static __noinline void set_fork_related(struct space *space)
{
	struct slot *slot = slot_of(space->mm);

	space->fork_related = true;
	space->charged_at_fork = space->figures.charged;
	__sync_fetch_and_add(&slot->fork_related, 1);
	if (!slot->owner) {
		slot->charged = 0;
		slot->owner = space->mm;
	}
}

__noinline int drop_space(struct space *space)
{
	if (!space)
		return 0;
	u64 mm = space->mm;
	struct slot *slot = slot_of(mm);
	struct teardown *teardown = teardown_of(space->teardown_task);
	bool fork_related = space->fork_related;

	if (space->teardown_task && teardown->task == space->teardown_task)
		teardown->task = 0;
	if (bpf_map_delete_elem(&spaces, &mm))
		return 0;
	__sync_fetch_and_add(&slot->spaces, -1);
	if (fork_related)
		__sync_fetch_and_add(&slot->fork_related, -1);
	if (slot->owner == mm)
		slot->owner = 0;
	return 0;
}

// Returns whether to keep a space's entry after its last process has left, to count the pages that its teardown
// frees. Otherwise userspace estimates them, which can be far off for a large space that may share its pages.
// Counting does not work for a space with swap, since freeing a swapped page causes no charge.
static __always_inline bool is_worth_measuring(const struct space *space)
{
	return space->fork_related && space->figures.private > 2 * step && !space->figures.swap;
}

// Returns the process's space, or NULL if that entry is gone or now belongs to a new mm at the same address.
static __always_inline struct space *space_of(const struct process *process)
{
	struct space *space = bpf_map_lookup_elem(&spaces, &process->mm);

	return space && space->figures.space == process->space ? space : NULL;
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
	int error = bpf_map_update_elem(&spaces, &mm, &empty_space, BPF_NOEXIST);

	if (error) {
		// An existing entry is left over from an earlier mm at this address.
		if (error == -EEXIST)
			drop_space(bpf_map_lookup_elem(&spaces, &mm));
		else
			free_spare(&spaces, SPACE_TABLE);
		error = bpf_map_update_elem(&spaces, &mm, &empty_space, BPF_NOEXIST);
	}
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
	read_counters(space, MM_COUNTERS);
	space->sent_rss = space->sent_highest_rss = space->figures.rss;
	space->sent_private = space->sent_highest_private = space->figures.private;
	space->sent_charged = space->figures.charged;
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
}

static __always_inline u64 larger(u64 a, u64 b) { return a > b ? a : b; }

__noinline int send_memory(struct space *space, enum flag flags)
{
	if (!space)
		return 0;
	collect_charges(space);
	note_growth(space->figures.charged - space->sent_charged);
	space->sent_charged = space->figures.charged;
	space->sent_rss = space->figures.rss;
	space->sent_private = space->figures.private;
	space->sent_highest_rss = larger(space->sent_highest_rss, space->sent_rss);
	space->sent_highest_private = larger(space->sent_highest_private, space->sent_private);

	struct memory_record *record = reserve(sizeof *record, space->job, &space->account);
	if (!record)
		return 0;
	record->header = header(KIND_MEMORY, flags);
	record->figures = space->figures;
	submit(record);
	return 0;
}

// While a space is small, its counters are read exactly at every change. For a large one it is enough to read them
// when the shared count moves: the error is small in proportion, and the check is nearly free.
enum { SMALL_PAGES = 1024 };

static __always_inline bool is_small(const struct space *space, u32 member)
{
	bool is_private = member == MM_ANONPAGES || member == MM_SWAPENTS;

	return is_private ? space->figures.private < SMALL_PAGES : space->figures.rss < 2 * SMALL_PAGES;
}
