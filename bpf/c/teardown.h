// The end of an address space. The task that drops the last reference to an mm frees its pages in exit_mmap. That is
// nearly always the mm's own process, but it can be a reader of /proc. The charge hook counts what that task frees,
// which is less than the space's size if it shares pages with a relative. This file starts and ends the count.
#pragma once
#include "figures.h"

static __always_inline bool is_in_exec(struct task_struct *task) { return BPF_CORE_READ_BITFIELD(task, in_execve); }

static __always_inline bool has_left_its_space(struct task_struct *task) { return !task->mm || is_in_exec(task); }

// Counts pages that a task has freed, and returns true, if it is tearing down an address space.
//
// rss_stat first fires when the pages of one page table have been freed. So without the hook on the lock, the count
// starts for every task that exits or execs, before it is known whether its space is tracked.
static __always_inline bool count_if_teardown(struct task_struct *task, s64 pages)
{
	if (follows_locks && !tracked_teardowns)
		return false;
	u64 key = teardown_key(task);
	struct teardown *teardown = teardown_of(key);
	if (teardown->is_tracked) {
		if (teardown->key != key)
			return false;
	} else if (follows_locks || !has_left_its_space(task)) {
		return false;
	} else if (teardown->key != key) {
		*teardown = (struct teardown){.key = key};
	}
	teardown->freed += pages;
	return true;
}

// The pages for an exec's arguments were charged while the task still had its old space. They are all that the new
// space has so far.
static __always_inline s64 argument_pages(struct task_struct *task)
{
	struct counter counter = {};

	read_counter(&counter, (u64)BPF_CORE_READ(task, mm), MM_ANONPAGES);
	return counter.pages;
}

static __always_inline void begin_count(struct space *space, struct task_struct *task)
{
	u64 key = teardown_key(task);
	struct teardown *teardown = teardown_of(key);

	space->teardown_key = key;
	// Freeing a page that is in swap causes no charge.
	space->freed_unseen = space->figures.swap;
	if (!follows_locks && !has_left_its_space(task))
		space->freed_unseen += (1 << page_shift) / sizeof(u64);
	if (teardown->is_tracked)
		return;
	*teardown = (struct teardown){.key = key, .freed = teardown->key == key ? teardown->freed : 0, .is_tracked = true};
	__sync_fetch_and_add(&tracked_teardowns, 1);
}

// Runs whenever a hook meets an mm that has no user left. lowered is the counter that has just fallen, or MM_COUNTERS
// if none has. The kernel lowers the anonymous counter after its charges, so at 0 all charges have been seen.
static __always_inline void handle_teardown(struct space *space, u32 lowered)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!space->teardown_key) {
		// From Linux 6.16 the exit hook runs earlier than this, and has sent the last figures already.
		if (space->processes > 0) {
			read_counters(space, lowered);
			if (is_in_exec(task))
				space->figures.charged -= argument_pages(task);
			send_memory(space, FLAG_ENDED);
		}
		if (!is_worth_measuring(space)) {
			drop_space(space);
			return;
		}
		begin_count(space, task);
	} else if (space->teardown_key != teardown_key(task)) {
		space->freed_unseen = space->figures.private; // Another task, such as the OOM reaper, frees pages too.
	}
	if (lowered != MM_ANONPAGES && lowered != MM_COUNTERS)
		return;
	read_counter(&space->counters[MM_ANONPAGES], space->mm, MM_ANONPAGES);
	if (!space->counters[MM_ANONPAGES].pages)
		drop_space(space);
}
