// The memory controller's statistics move once for each physical page, also when
// it is copied after a fork, which no counter of an mm shows. A change names no
// page and no mm, so it is booked to the current task.
//
// The hook also runs for page cache and slab, and in interrupts. It is the hottest
// path of the host, and all other items leave after the comparisons in charge.
#include "file_age.h"
#include "shared.h"

enum { CHARGE_BATCH = 8 };

// A fork's own pages can be few beside those that it inherited, and there can be
// thousands of forks. So the step goes by what the space itself has made.
static __always_inline s64 charge_step(const struct space *space)
{
	s64 part = (space->figures.charged - space->charged_at_fork) >> 5;

	return part < CHARGE_BATCH ? CHARGE_BATCH : part < (s64)step ? part : step;
}

static __noinline void check_charges(struct mm_struct *mm, s64 unbooked)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	if (!space || !space->related)
		return;
	if (unbooked)
		__sync_fetch_and_add(&space->figures.charged, unbooked);
	// While pages are freed the counters are behind, and rss_stat follows at once.
	if (unbooked < 0)
		return;
	collect_charges(space);
	if (space->figures.charged - space->sent_charged >= charge_step(space)) {
		take_anew(&space->counters[MM_ANONPAGES], space->mm, MM_ANONPAGES);
		add_up(space);
		send_memory(space, 0);
	}
}

static __always_inline void charge_private(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (pages < 0) {
		struct teardown *teardown = teardown_of((u64)task);
		if (teardown->task == (u64)task) {
			teardown->freed -= pages;
			return;
		}
	}
	struct mm_struct *mm = task->mm;
	struct slot *slot = slot_of((u64)mm);
	// Reclaim and compaction move other people's pages, and swapped ones still count.
	if (!slot->related || !mm || task->flags & PF_MEMALLOC)
		return;
	if (slot->owner == (u64)mm) {
		__sync_fetch_and_add(&slot->charged, pages);
		if (pages < 0 || slot->charged < CHARGE_BATCH)
			return;
		pages = 0;
	}
	check_charges(mm, pages);
}

// Hundreds of processes may each hold a little, so the step starts small here too.
static __always_inline s64 shared_step(const struct sharer *sharer)
{
	return sharer->sent < 32 * CHARGE_BATCH ? CHARGE_BATCH : 4 * fine_step;
}

static __noinline void charge_shared(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct sharer *sharer = sharer_at(sharer_index(task));
	s64 file_born = pages < 0 ? birth_of_freed(-pages) : 0;

	if (!sharer || task->flags & PF_MEMALLOC || (file_born && file_born < epoch))
		return;
	if (pages > 0 || !ages_unknown)
		__sync_fetch_and_add(&young, pages);
	if (!is_sharer(sharer, task)) {
		struct identity id = identify(task);
		struct process *process = find_process(&id);
		if (!process) {
			if (sent_young - young >= (s64)(4 * fine_step))
				send_shared(NULL);
			return;
		}
		claim_sharer(sharer, task, &id, process->job);
	}
	if (sharer->file_born != file_born) {
		flush_sharer(sharer);
		sharer->file_born = file_born;
	}
	sharer->last_added = pages;
	__sync_fetch_and_add(&sharer->unsent, pages);
	if (sharer->unsent >= shared_step(sharer) || sharer->unsent <= -(s64)(4 * fine_step))
		send_shared(sharer);
}

// A shared page that returns from swap is charged like a new one, and then at once
// leaves the swap cache. It was counted all along, so the charge is taken back.
static __noinline void change_swap_cache(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct sharer *sharer = sharer_at(sharer_index(task));

	if (!sharer || task->flags & PF_MEMALLOC || !is_sharer(sharer, task))
		return;
	if (pages < 0 && sharer->last_added == -pages) {
		__sync_fetch_and_add(&sharer->unsent, pages);
		__sync_fetch_and_add(&young, pages);
	}
	sharer->last_added = 0;
}

static __always_inline int charge(u64 *args)
{
	u32 item = args[1];
	s64 pages = (s32)args[2];

	if (item == bpf_core_enum_value(enum node_stat_item, NR_ANON_MAPPED))
		charge_private(pages);
	else if (item == bpf_core_enum_value(enum node_stat_item, NR_SHMEM))
		charge_shared(pages);
	else if (bpf_core_enum_value_exists(enum node_stat_item, NR_SWAPCACHE) &&
		 item == bpf_core_enum_value(enum node_stat_item, NR_SWAPCACHE))
		change_swap_cache(pages);
	return 0;
}

// From Linux 6.13.
SEC("tp_btf/mod_memcg_lruvec_state")
int on_charge(u64 *args) { return charge(args); }

SEC("fentry/__mod_memcg_lruvec_state")
int on_charge_call(u64 *args) { return charge(args); }
