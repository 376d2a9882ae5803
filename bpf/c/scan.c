// The scan is a task iterator, which the kernel calls for each thread when userspace asks. It starts to track
// processes that are older than the hooks, and after a loss it reports all tracked processes again. Its records go
// through the ring, so they keep their order with those of the hooks.
#include "birth.h"

// Set by userspace: the number of this scan, and the PID of a tree to start tracking, or 0.
u32 scan_round;
u32 scan_root;

// Set when a pass over the tasks may have left more to do. Userspace repeats the pass until this stays 0.
u32 scan_progress;

static __always_inline bool is_running_program(struct task_struct *task)
{
	return !(task->flags & PF_KTHREAD) && task->signal->live.counter;
}

// Starts to track a running process if its parent is tracked, or if it is the top of a tree that is wanted.
static __always_inline struct process *adopt(const struct identity *id, struct task_struct *task)
{
	struct identity parent_id = identify(task->real_parent);
	struct process *parent = find_process(&parent_id);
	bool is_top = follow_host ? !parent_id.pid || !is_running_program(task->real_parent) : id->pid == scan_root;

	if (!parent && !is_top)
		return NULL;
	struct process fresh = {
		.start = id->start,
		.creator = parent_id,
		.signal = (u64)BPF_CORE_READ(task, signal),
		.account = parent ? parent->account : parent_id,
		.job = parent ? parent->job : follow_host ? 0 : newest_job,
		.adopted = true,
	};
	struct process *process = insert_process(id, &fresh);
	if (!process) {
		// A scan that repairs a loss must not count the same loss again.
		if (follow_host ? scan_round == 1 : scan_root)
			count_loss(&fresh.account, MAP_FULL);
		return NULL;
	}
	// If the process exited before its entry was inserted, the exit hook will never delete the entry.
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
	scan_progress = true;
	return process;
}

SEC("iter/task")
int scan_tasks(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	// Any live thread can represent its process, since the leader may have ended.
	if (!task || task->flags & PF_EXITING || !is_running_program(task) || is_witness(task))
		return 0;
	struct identity id = identify(task);
	if (!id.pid)
		return 0;
	// A child that has not been woken yet is left to the fork hook, which may be running right now. If the hook does
	// not insert it, the next pass does.
	if (task->__state & TASK_NEW) {
		struct identity parent = identify(task->real_parent);
		if (!find_process(&id) && find_process(&parent))
			scan_progress = true;
		return 0;
	}
	struct process *process = find_process(&id) ?: adopt(&id, task);
	if (!process || process->scan_round == scan_round)
		return 0;

	// A creator must be reported before its children, even if its PID is higher. The next pass returns to this one.
	struct process *creator = find_process(&process->creator);
	if (creator && creator->scan_round != scan_round)
		return 0;
	process->scan_round = scan_round;
	scan_progress = true;
	send_birth(KIND_FOUND, &id, process, task, 0);
	return 0;
}
