// The charge hook counts physical pages. It is the only way to see a page that is copied after a fork, since that
// changes no counter of an mm.
//
// The memory controller keeps its statistics through mod_memcg_lruvec_state. NR_ANON_MAPPED changes when an anonymous
// page gets its first mapping or loses its last, and NR_SHMEM when a page enters or leaves a file of tmpfs. So each
// changes once for each physical page. The call names neither the page nor the mm. An anonymous page is attributed to
// the current task, and a shared one to its file, as shmem.h explains. Other items show lazily freed pages, and changes
// of RSS.
//
// The same function runs for page cache and slab, and in interrupts. That makes it the most frequent of all hooks,
// and those other items must return right after the comparisons in handle_charge.
#include "lazy_free.h"
#include "shmem.h"
#include "teardown.h"

// The kernel lowers the counter only after the charges of a whole page table, so a reading would be behind.
static __always_inline void update_after_free(struct space *space)
{
	struct counter *anonymous = &space->counters[MM_ANONPAGES];
	s64 fall = space->charged_at_reading - charges_of(space);

	if (fall > anonymous->pages)
		fall = anonymous->pages;
	if (fall <= 0)
		return;
	anonymous->pages -= fall;
	space->charged_at_reading -= fall;
}

static __always_inline void update_after_allocation(struct space *space, s64 pages)
{
	struct counter *anonymous = &space->counters[MM_ANONPAGES];
	s64 expected = anonymous->pages + charges_of(space) - space->charged_at_reading;
	bool had_swap = space->figures.swap;

	refresh_counters(space, is_small(space, MM_FILEPAGES) ? IN_DETAIL : ONLY_PRIVATE);
	// A new huge page is charged before the counter is raised. Copies are single pages. A collapse, which may be of
	// another process's pages, and a return from swap both raise the counter first.
	s64 missing = expected - anonymous->pages;
	if (pages > 1 && missing > 0 && !had_swap && !space->figures.swap && current_advice() != MADV_COLLAPSE)
		anonymous->pages += missing < pages ? missing : pages;
}

static __noinline void add_charges(struct mm_struct *mm, s64 pages, bool is_in_slot)
{
	struct space *space = find_space(mm);

	if (!space || !is_in_use(space))
		return;
	if (!is_in_slot) {
		__sync_fetch_and_add(&space->figures.charged, pages);
		if (distance(space->figures.charged, space->sent_charged) < space->figures.step)
			return;
	}
	if (pages < 0)
		update_after_free(space);
	else
		update_after_allocation(space, pages);
	update_figures(space);
	send_memory(space, 0);
}

static __always_inline void charge_private(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (pages < 0 && count_if_teardown(task, -pages))
		return;
	struct mm_struct *mm = task->mm;
	struct slot *slot = slot_of((u64)mm);
	// PF_MEMALLOC is set in reclaim and compaction. Those move other processes' pages, and a page that is swapped out
	// must still count.
	if (!slot->spaces || !mm || task->flags & PF_MEMALLOC)
		return;
	bool is_in_slot = slot->owner == (u64)mm;
	if (is_in_slot) {
		__sync_fetch_and_add(&slot->charged, pages);
		if (distance(slot->charged, 0) < slot->step)
			return;
	}
	add_charges(mm, pages, is_in_slot);
}

// Without rss_stat, nothing reports a change of RSS by pages that others map too. But such pages need page tables,
// which are charged before the pages are mapped, and after they are unmapped.
static __noinline void charge_mapping(void) { follow_change(bpf_get_current_task_btf()->mm, false); }

#define ITEM(name) bpf_core_enum_value(enum node_stat_item, name)

static __always_inline int handle_charge(u64 *args)
{
	u32 item = args[1];
	s64 pages = (s32)args[2];

	if (item == ITEM(NR_ANON_MAPPED)) {
		charge_private(pages);
	} else if (item == ITEM(NR_SHMEM)) {
		charge_shared(args, pages);
	} else if (item == ITEM(NR_INACTIVE_FILE) || item == ITEM(NR_ACTIVE_FILE)) {
		if (pages > 0)
			count_if_lazily_freed(pages);
	} else if (item == ITEM(NR_PAGETABLE) || (item == ITEM(NR_FILE_MAPPED) && pages > 0)) {
		if (follows_locks)
			charge_mapping();
	}
	return 0;
}

// The tracepoint exists from Linux 6.13. Older kernels need the function hook below.
SEC("tp_btf/mod_memcg_lruvec_state")
int on_charge(u64 *args) { return handle_charge(args); }

SEC("fentry/__mod_memcg_lruvec_state")
int on_charge_call(u64 *args) { return handle_charge(args); }
