// The table of tracked address spaces.
//
// Memory is kept here, by mm, and not read when a process exits: before Linux
// 6.16 the task has already dropped its mm when sched_process_exit fires.
#pragma once
#include "counters.h"
#include "ring.h"
#include "slots.h"

struct space {
	// The id in figures is never reused, unlike the mm's address.
	struct figures figures;
	struct counter counters[MM_COUNTERS];
	u64 sent_rss, sent_private;
	u64 sent_highest_rss, sent_highest_private;
	struct identity account;
	s32 processes;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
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
	if (rss > figures->peak_rss)
		figures->peak_rss = rss;
	if (private > figures->peak_private)
		figures->peak_private = private;
}

static __noinline void retake(struct space *space, struct mm_struct *mm, u32 except_member)
{
#pragma unroll
	for (u32 member = 0; member < MM_COUNTERS; member++)
		if (member != except_member)
			take(&space->counters[member], shared_count(mm, member), false);
	add_up(space);
}

static __always_inline void drop_space(u64 mm)
{
	if (!bpf_map_delete_elem(&spaces, &mm))
		__sync_fetch_and_add(&slot_of(mm)->spaces, -1);
}

// The entry under a process's mm may be gone, or already another's.
static __always_inline struct space *space_of(const struct process *process)
{
	struct space *space = bpf_map_lookup_elem(&spaces, &process->mm);

	return space && space->figures.space == process->space ? space : NULL;
}

static __always_inline void join_space(struct process *process, struct space *space, u64 mm)
{
	__sync_fetch_and_add(&space->processes, 1);
	process->mm = mm;
	process->space = space->figures.space;
}

static __always_inline void leave_space(struct space *space, u64 mm)
{
	__sync_fetch_and_add(&space->processes, -1);
	if (space->processes <= 0)
		drop_space(mm);
}

static const struct space empty_space;

// Starts to track mm as the process's own. Returns NULL if the table is full.
static __noinline struct space *open_space(struct process *process, u32 pid, struct mm_struct *mm)
{
	u64 key = (u64)mm;

	process->mm = process->space = slot_of(key)->mm = 0;
	long error = bpf_map_update_elem(&spaces, &key, &empty_space, BPF_NOEXIST);
	if (!error)
		__sync_fetch_and_add(&slot_of(key)->spaces, 1);
	else if (error == -EEXIST)
		error = bpf_map_update_elem(&spaces, &key, &empty_space, BPF_ANY);
	struct space *space = bpf_map_lookup_elem(&spaces, &key);
	if (error || !space) {
		lose_to_map(&process->account);
		return NULL;
	}

#pragma unroll
	for (u32 member = 0; member < MM_COUNTERS; member++)
		open_counter(&space->counters[member], mm, member);
	add_up(space);
	space->sent_rss = space->sent_highest_rss = space->figures.rss;
	space->sent_private = space->sent_highest_private = space->figures.private;
	space->account = process->account;
	// A PID has 22 bits, and at no time two owners.
	space->figures.space = (process->start + process->execs) << 22 | pid;
	join_space(process, space, key);
	return space;
}

static __always_inline void copy_figures(struct figures *to, const struct space *space)
{
	*to = space ? space->figures : (struct figures){};
}
