// The charge hook counts physical pages. It is the only way to see a page that is copied after a fork, since that
// changes no counter of an mm.
//
// The memory controller keeps its statistics through mod_memcg_lruvec_state. NR_ANON_MAPPED changes when an anonymous
// page gets its first mapping or loses its last, and NR_SHMEM when a page enters or leaves a file of tmpfs. So each
// changes once for each physical page. The call names neither the page nor the mm, so the change is attributed to the
// current task.
//
// The same function runs for page cache and slab, and in interrupts. That makes it the most frequent of all hooks,
// and those other items must return right after the comparisons in handle_charge.
#include "file_age.h"
#include "shared.h"

enum { CHARGE_BATCH = 8 };

// Returns how many charged pages are worth a record. There can be thousands of forked processes that each allocate
// little beside what they inherited. So the step grows with what the space itself has allocated.
static __always_inline s64 charge_step(const struct space *space)
{
	s64 part = (space->figures.charged - space->charged_at_fork) >> 5;

	return part < CHARGE_BATCH ? CHARGE_BATCH : part < (s64)step ? part : step;
}

// Adds pages to a space's charges, and sends a record if they have grown by a step.
static __noinline void add_charges(struct mm_struct *mm, s64 pages)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	if (!space || !space->fork_related)
		return;
	if (pages)
		__sync_fetch_and_add(&space->figures.charged, pages);
	// When pages are freed, the mm's counters have not been lowered yet. rss_stat fires next, and sends the record.
	if (pages < 0)
		return;
	collect_charges(space);
	if (space->figures.charged - space->sent_charged >= charge_step(space)) {
		read_counter(&space->counters[MM_ANONPAGES], space->mm, MM_ANONPAGES);
		update_figures(space);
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
	// PF_MEMALLOC is set in reclaim and compaction. Those move other processes' pages, and a page that is swapped out
	// must still count.
	if (!slot->fork_related || !mm || task->flags & PF_MEMALLOC)
		return;
	if (slot->owner == (u64)mm) {
		__sync_fetch_and_add(&slot->charged, pages);
		if (pages < 0 || slot->charged < CHARGE_BATCH)
			return;
		pages = 0;
	}
	add_charges(mm, pages);
}

// Returns how many shared pages are worth a record. Hundreds of processes may each hold a few, so the step starts
// small.
static __always_inline s64 shared_step(const struct shmem_user *user)
{
	return user->sent < 32 * CHARGE_BATCH ? CHARGE_BATCH : 4 * fine_step;
}

static __noinline void charge_shared(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct shmem_user *user = shmem_user_at(shmem_user_index(task));
	s64 file_created = pages < 0 ? creation_of_freed_file(-pages) : 0;

	if (!user || task->flags & PF_MEMALLOC || (file_created && file_created < epoch))
		return;
	if (pages > 0 || !ages_unknown)
		__sync_fetch_and_add(&new_pages, pages);
	if (!is_shmem_user(user, task)) {
		struct identity id = identify(task);
		struct process *process = find_process(&id);
		if (!process) {
			if (sent_new_pages - new_pages >= (s64)(4 * fine_step))
				send_shared(NULL);
			return;
		}
		claim_shmem_user(user, task, &id, process->job);
	}
	if (user->file_created != file_created) {
		flush_shmem_user(user);
		user->file_created = file_created;
	}
	user->last_added = pages;
	__sync_fetch_and_add(&user->unsent, pages);
	if (user->unsent >= shared_step(user) || user->unsent <= -(s64)(4 * fine_step))
		send_shared(user);
}

// A shared page that returns from swap is charged like a new one, and leaves the swap cache right afterwards. It was
// still counted while in swap, so this undoes the charge.
static __noinline void handle_swap_cache(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct shmem_user *user = shmem_user_at(shmem_user_index(task));

	if (!user || task->flags & PF_MEMALLOC || !is_shmem_user(user, task))
		return;
	if (pages < 0 && user->last_added == -pages) {
		__sync_fetch_and_add(&user->unsent, pages);
		__sync_fetch_and_add(&new_pages, pages);
	}
	user->last_added = 0;
}

static __always_inline int handle_charge(u64 *args)
{
	u32 item = args[1];
	s64 pages = (s32)args[2];

	if (item == bpf_core_enum_value(enum node_stat_item, NR_ANON_MAPPED))
		charge_private(pages);
	else if (item == bpf_core_enum_value(enum node_stat_item, NR_SHMEM))
		charge_shared(pages);
	else if (bpf_core_enum_value_exists(enum node_stat_item, NR_SWAPCACHE) &&
		 item == bpf_core_enum_value(enum node_stat_item, NR_SWAPCACHE))
		handle_swap_cache(pages);
	return 0;
}

// The tracepoint exists from Linux 6.13. Older kernels need the function hook below.
SEC("tp_btf/mod_memcg_lruvec_state")
int on_charge(u64 *args) { return handle_charge(args); }

SEC("fentry/__mod_memcg_lruvec_state")
int on_charge_call(u64 *args) { return handle_charge(args); }
