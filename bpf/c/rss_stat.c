// The kernel changes an mm's counters through add_mm_counter and its variants, which fire rss_stat afterwards. The
// current task need not own the mm: reclaim and the OOM reaper change other processes' counters. So the space is
// found by the mm alone. This runs at almost every page fault on the host, and must return quickly. It is attached
// only where mmap_lock.c cannot be used.
#include "teardown.h"

// Swapping moves pages between two counters, so a change of one needs a reading of the other.
static __always_inline void update_figures_with_swap(struct space *space, u64 member)
{
	if (member == MM_SWAPENTS) {
		read_counter(&space->counters[MM_ANONPAGES], space->mm, MM_ANONPAGES);
		space->charged_at_reading = charges_of(space);
	} else if (member == MM_ANONPAGES && space->figures.swap) {
		read_counter(&space->counters[MM_SWAPENTS], space->mm, MM_SWAPENTS);
	}
	update_figures(space);
}

static __noinline void handle_change(struct mm_struct *mm, u64 member, struct slot *slot)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	barrier_var(member);
	if (!space || member >= MM_COUNTERS)
		return;
	if (!mm->mm_users.counter) {
		handle_teardown(space, member);
		return;
	}
	// The end of this space's teardown was missed, and a new mm has the same address.
	if (space->teardown_key) {
		drop_space(space);
		return;
	}
	// Reclaim raises the counter of swap next. Until then the space would seem to have shrunk.
	if (space->processes <= 0 || (member == MM_ANONPAGES && bpf_get_current_task_btf()->flags & PF_MEMALLOC))
		return;

	struct counter *counter = &space->counters[member];
	s64 shared = shared_count(mm, member);
	bool small = is_small(space, member);
	if (small || shared != counter->shared) {
		update_counter(counter, shared, small);
		if (member == MM_ANONPAGES) {
			// The current thread has just handed in its own part, but may not have cleared it yet.
			add_parts_of_threads(counter, space->mm, bpf_get_current_task());
			space->charged_at_reading = charges_of(space);
		}
		update_figures_with_swap(space, member);
		send_memory_if_due(space);
	}

	slot->mm = key;
#pragma unroll
	for (u32 i = 0; i < MM_COUNTERS; i++)
		slot->seen_counts[i] = is_small(space, i) ? IMPOSSIBLE_COUNT : space->counters[i].shared;
}

SEC("tp_btf/rss_stat")
int on_rss_stat(u64 *args)
{
	struct mm_struct *mm = (void *)args[0];
	struct slot *slot = slot_of((u64)mm);

	if (!slot->spaces)
		return 0;
	u64 member = args[1];
	barrier_var(member);
	if (member >= MM_COUNTERS)
		return 0;
	if (slot->mm != (u64)mm || slot->seen_counts[member] != shared_count(mm, member) || !mm->mm_users.counter)
		handle_change(mm, member, slot);
	return 0;
}
