// The end of an address space. Whoever drops the last reference to the mm tears it
// down: nearly always its own process, but it can be a reader of /proc.
#pragma once
#include "space.h"

static __always_inline void send_freed(struct space *space, s64 freed)
{
	// A correction that is lost costs precision, and no evidence.
	struct freed_record *record = try_reserve(sizeof *record, space->job);

	if (!record)
		return;
	record->header = header(KIND_FREED, 0);
	record->space = space->figures.space;
	record->least = freed;
	record->most = freed + space->freed_unseen;
	submit(record);
}

// Runs at each change to an mm that has no user left. The kernel frees a page
// table's pages first and then lowers the counters, so at the first call only this
// member has shrunk, and at an anonymous count of 0 all charges have been seen.
static __noinline void follow_teardown(struct space *space, struct mm_struct *mm, u32 member)
{
	u64 task = bpf_get_current_task();
	struct teardown *teardown = teardown_of(task);
	struct counter *anonymous = &space->counters[MM_ANONPAGES];
	bool is_first = !space->destroyer;

	if (is_first) {
		// From Linux 6.16 the exit comes first, and has told the last figures.
		if (space->processes > 0) {
			retake(space, member);
			send_memory(space, FLAG_ENDED);
		}
		if (!is_worth_measuring(space) || teardown->task) {
			drop_space(space);
			return;
		}
		space->destroyer = task;
		teardown->freed = 0;
		teardown->task = task;
	}
	if (member != MM_ANONPAGES)
		return;
	s64 before = anonymous->pages;
	take(anonymous, shared_count(mm, MM_ANONPAGES), !is_first);
	if (is_first && before > anonymous->pages)
		space->freed_unseen = before - anonymous->pages;
	if (anonymous->pages)
		return;
	if (teardown->task == space->destroyer)
		send_freed(space, teardown->freed);
	drop_space(space);
}
