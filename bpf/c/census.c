// The census walks the kernel's tasks on request. It starts to track processes
// that are older than the hooks, and after a loss it announces the tracked ones
// again. Its records go through the ring, and so keep their order with others.
#include "birth.h"

// Set by userspace, which repeats a round's walk until census_progress stays 0.
u32 census_round;
u32 census_root;
u32 census_progress;

static __always_inline bool is_running_program(struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && task->signal->live.counter;
}

static __always_inline struct process *adopt(const struct identity *id, struct task_struct *task)
{
	struct identity parent_id = identify(task->real_parent);
	struct process *parent = find_process(&parent_id);
	bool is_top = follow_host ? !parent_id.pid || !is_running_program(task->real_parent) : id->pid == census_root;

	if (!parent && !is_top)
		return NULL;
	struct process fresh = {
		.start = id->start,
		.creator = parent_id,
		.account = parent ? parent->account : parent_id,
		.job = parent ? parent->job : follow_host ? 0 : newest_job,
		.adopted = true,
	};
	struct process *process = enter(id, &fresh);
	if (!process) {
		// A round that only makes up for a loss must not count it again.
		if (follow_host ? census_round == 1 : census_root)
			lose(&fresh.account, MAP_FULL);
		return NULL;
	}
	// The exit hook may have come and gone before the entry was there.
	if (!task->signal->live.counter) {
		bpf_map_delete_elem(&processes, &id->pid);
		return NULL;
	}

	struct mm_struct *mm = task->mm;
	u64 key = (u64)mm;
	struct space *shared = bpf_map_lookup_elem(&spaces, &key);
	if (shared)
		join_space(process, shared);
	else if (mm)
		open_space(process, id->pid, mm);
	census_progress = true;
	return process;
}

SEC("iter/task")
int census(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	// Any live thread stands for its process, whose leader may have ended.
	if (!task || task->flags & PF_EXITING || !is_running_program(task))
		return 0;
	struct identity id = identify(task);
	if (!id.pid)
		return 0;
	// A child that has not been woken yet is left to the fork hook, which may be running.
	// If that does not enter it, the next walk does.
	if (task->__state & TASK_NEW) {
		struct identity parent = identify(task->real_parent);
		if (!find_process(&id) && find_process(&parent))
			census_progress = true;
		return 0;
	}
	struct process *process = find_process(&id) ?: adopt(&id, task);
	if (!process || process->census_round == census_round)
		return 0;

	// Creators go first, whatever their PIDs.
	struct process *creator = find_process(&process->creator);
	if (creator && creator->census_round != census_round)
		return 0;
	process->census_round = census_round;
	census_progress = true;
	announce(KIND_FOUND, &id, process, task, 0);
	return 0;
}
