// Pages that a process gives back with MADV_FREE stay in its counters until the kernel needs them. The call moves them
// to the lists of file pages, and that is charged. No hook shows when such a page is written again, so the count only
// grows, and userspace treats it as a doubt.
#pragma once
#include "advice.h"
#include "figures.h"

// The pages that any task has moved within such a call. The kernel moves them in batches, so the last ones may be moved
// by another call or task. Userspace finds how many those are.
s64 lazily_freed_pages;

// Runs when pages enter a list of file pages.
static __noinline void count_if_lazily_freed(s64 pages)
{
	if (current_advice() != MADV_FREE)
		return;
	__sync_fetch_and_add(&lazily_freed_pages, pages);
	struct space *space = find_space(bpf_get_current_task_btf()->mm);
	if (!space || !is_in_use(space))
		return;
	add_doubt(space, &space->figures.lazily_freed, pages);
	send_memory_if_due(space);
}
