// A container's processes descend from a runtime such as runc, which Docker starts outside the job. Following the
// whole host would find them, but every job would pay for that. So the exec hook starts to track a runtime when it
// sees one, and only once a member has written to Docker. That is in time: Docker reads the request after the hook
// on its socket has returned.
#pragma once
#include "birth.h"

// The last argument of a runtime is the container's ID.
enum { CONTAINER_ID_LENGTH = 64 };

// This only has to rule out nearly every program. Userspace parses the arguments.
static __always_inline bool may_end_in_container_id(struct mm_struct *mm)
{
	char argument[CONTAINER_ID_LENGTH + 1], before = 1;
	u64 start = mm->arg_end - sizeof argument;

	return start > mm->arg_start && !bpf_probe_read_user(&before, 1, (void *)start - 1) && !before &&
	       bpf_probe_read_user_str(argument, sizeof argument, (void *)start) == sizeof argument;
}

// Starts to track the current process, which has just exec'd, if it may be a runtime.
__noinline int track_runtime(void)
{
	if (!follow_runtimes || !docker_used)
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct identity id = identify(task), parent = identify(task->real_parent);

	if (!id.pid || !may_end_in_container_id(task->mm))
		return 0;
	struct process fresh = {
		.start = id.start,
		.creator = parent,
		.account = parent,
		.signal = (u64)BPF_CORE_READ(task, signal),
		.job = outsiders_share(),
	};
	struct process *process = insert_process(&id, &fresh);
	// If the table is full, the start has no runtime, and userspace reports that for the job that asked.
	if (process)
		send_birth(KIND_FORK, &id, process, task, 0);
	return 0;
}
