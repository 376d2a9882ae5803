// From Linux 7.0 a hook can be preempted, and until it resumes, the kernel skips its
// other runs on that CPU. It only counts them, and does not say whose they were.
// A witness is attached behind a hook, and notices when that has missed a tracked
// process. A missed exit needs none, since it leaves its entry behind.
#include "ring.h"

SEC("tp_btf/sched_process_fork")
int witness_fork(u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];

	if (child->tgid == parent->tgid || !child->mm)
		return 0;
	struct identity creator_id = identify(parent);
	struct process *creator = find_process(&creator_id);
	if (!creator)
		return 0;
	struct identity id = identify(child);
	if (id.pid && id.pid != creator->refused_child && !find_process(&id))
		lose(&creator->account, RUN_SKIPPED);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int witness_exec(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct identity id = identify(task);
	struct process *process = find_process(&id);

	if (process && process->exec_id != (u32)task->self_exec_id)
		lose(&process->account, RUN_SKIPPED);
	return 0;
}
