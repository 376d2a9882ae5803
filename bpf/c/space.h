// The table of tracked address spaces.
//
// Memory is kept here, by mm, and not read when a process exits: before Linux
// 6.16 the task has already dropped its mm when sched_process_exit fires.
#pragma once
#include "counters.h"
#include "ring.h"
#include "slots.h"

// Set by the loader, in pages.
const volatile u64 step, fine_step;

// Set by the loader once the charge hook is known to work.
bool follows_charges;

struct space {
	// The id in figures is never reused, unlike the mm's address.
	struct figures figures;
	u64 mm; // its key
	struct counter counters[MM_COUNTERS];
	u64 sent_rss, sent_private;
	u64 sent_highest_rss, sent_highest_private;
	s64 sent_charged, charged_at_fork;
	struct identity account;
	u32 job;
	s32 processes;
	// Only a space that is related to another by a fork can share private pages,
	// so only its charges are followed.
	bool related;
	bool abandoned; // a sweep has found it without a process
	// The task that tears it down, and what that may have freed before we knew.
	u64 destroyer, freed_unseen;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u64);
	__type(value, struct space);
} spaces SEC(".maps");

static __always_inline void add_up(struct space *space)
{
	struct figures *figures = &space->figures;
	u64 anonymous = space->counters[MM_ANONPAGES].pages;
	u64 rss = anonymous + space->counters[MM_FILEPAGES].pages + space->counters[MM_SHMEMPAGES].pages;
	u64 private = anonymous + space->counters[MM_SWAPENTS].pages;

	figures->rss = rss;
	figures->private = private;
	figures->swap = space->counters[MM_SWAPENTS].pages;
	if (!space->related)
		figures->charged = private;
	if (rss > figures->peak_rss)
		figures->peak_rss = rss;
	if (private > figures->peak_private)
		figures->peak_private = private;
}

// Two CPUs may move the same amount at once. That leaves the slot in debt, and the total right.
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

// Takes every counter but the given one anew.
__noinline int retake(struct space *space, u32 except_member)
{
	if (!space)
		return 0;
#pragma unroll
	for (u32 member = 0; member < MM_COUNTERS; member++)
		if (member != except_member)
			take_anew(&space->counters[member], space->mm, member);
	add_up(space);
	collect_charges(space);
	return 0;
}

static __noinline void relate(struct space *space)
{
	struct slot *slot = slot_of(space->mm);

	space->related = true;
	space->charged_at_fork = space->figures.charged;
	__sync_fetch_and_add(&slot->related, 1);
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
	struct teardown *teardown = teardown_of(space->destroyer);
	bool related = space->related;

	if (space->destroyer && teardown->task == space->destroyer)
		teardown->task = 0;
	if (bpf_map_delete_elem(&spaces, &mm))
		return 0;
	__sync_fetch_and_add(&slot->spaces, -1);
	if (related)
		__sync_fetch_and_add(&slot->related, -1);
	if (slot->owner == mm)
		slot->owner = 0;
	return 0;
}

// Userspace guesses what a teardown frees. For a large space that may share its
// pages the guess can be far off, so the entry stays to measure it. Freeing a
// page that is swapped out makes no charge.
static __always_inline bool is_worth_measuring(const struct space *space)
{
	return space->related && space->figures.private > 2 * step && !space->figures.swap;
}

// The entry under a process's mm may be gone, or already another's.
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

// Starts to track mm as the process's own. Returns NULL if the table is full.
static __noinline struct space *open_space(struct process *process, u32 pid, struct mm_struct *mm)
{
	u64 key = (u64)mm;

	process->mm = process->space = slot_of(key)->mm = 0;
	int error = insert_space(key);
	struct space *space = bpf_map_lookup_elem(&spaces, &key);
	if (error || !space) {
		lose(&process->account, MAP_FULL);
		return NULL;
	}

	space->mm = key;
	retake(space, MM_COUNTERS);
	space->sent_rss = space->sent_highest_rss = space->figures.rss;
	space->sent_private = space->sent_highest_private = space->figures.private;
	space->sent_charged = space->figures.charged;
	space->account = process->account;
	space->job = process->job;
	// A PID has 22 bits, and at no time two owners.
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

// A small figure is read exactly at every change. For a large one, the error of
// waiting for the next fold is small, and waiting is nearly free.
enum { SMALL_PAGES = 1024 };

static __always_inline bool is_small(const struct space *space, u32 member)
{
	bool is_private = member == MM_ANONPAGES || member == MM_SWAPENTS;

	return is_private ? space->figures.private < SMALL_PAGES : space->figures.rss < 2 * SMALL_PAGES;
}
