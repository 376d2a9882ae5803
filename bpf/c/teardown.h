// The end of an address space. The task that drops the last reference to an mm frees its pages in exit_mmap. That is
// nearly always the mm's own process, but it can be a reader of /proc. For a space that may share pages, the charge
// hook counts what that task frees, and this file starts and ends the count.
#pragma once
#include "space.h"

static __always_inline void send_freed(struct space *space, s64 freed)
{
	// This record only refines an estimate, so a lost one does not make the job incomplete.
	struct freed_record *record = try_reserve(sizeof *record, space->job);

	if (!record)
		return;
	record->header = header(KIND_FREED, 0);
	record->space = space->figures.space;
	record->least = freed;
	record->most = freed + space->freed_unseen;
	submit(record);
}

// Runs at each change to a counter of an mm that has no user left. The kernel frees the pages of a page table first,
// and lowers the counters afterwards. So at the first call only this one counter has fallen, and when the anonymous
// counter reaches 0, all charges have been seen.
static __noinline void handle_teardown(struct space *space, struct mm_struct *mm, u32 member)
{
	u64 task = bpf_get_current_task();
	struct teardown *teardown = teardown_of(task);
	struct counter *anonymous = &space->counters[MM_ANONPAGES];
	bool is_first = !space->teardown_task;

	if (is_first) {
		// From Linux 6.16 the exit hook runs earlier than this, and has sent the last figures already.
		if (space->processes > 0) {
			read_counters(space, member);
			send_memory(space, FLAG_ENDED);
		}
		if (!is_worth_measuring(space) || teardown->task) {
			drop_space(space);
			return;
		}
		space->teardown_task = task;
		teardown->freed = 0;
		teardown->task = task;
	}
	if (member != MM_ANONPAGES)
		return;
	s64 before = anonymous->pages;
	update_counter(anonymous, shared_count(mm, MM_ANONPAGES), !is_first);
	if (is_first && before > anonymous->pages)
		space->freed_unseen = before - anonymous->pages;
	if (anonymous->pages)
		return;
	if (teardown->task == space->teardown_task)
		send_freed(space, teardown->freed);
	drop_space(space);
}
