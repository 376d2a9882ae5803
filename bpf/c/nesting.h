// A process has another PID in each PID namespace below brood's. A client in a container knows the process only by
// that PID. /proc no longer shows it after the process has ended, so it is sent with the birth.
#pragma once
#include "process.h"

static __always_inline bool is_nested(struct task_struct *task) { return task->thread_pid->level > namespace_level; }

static __always_inline struct identity init_of(struct upid upid)
{
	struct pid_namespace *namespace = (void *)upid.ns;
	struct task_struct *init = BPF_CORE_READ(namespace, child_reaper);

	return (struct identity){
		.start = BPF_CORE_READ(init, group_leader, start_boottime),
		.pid = number_in_namespace(pid_of(init)),
	};
}

// Returns the init of a task's own namespace, or zero unless that is below brood's.
static __always_inline struct identity namespace_init_of(struct task_struct *task)
{
	return is_nested(task) ? init_of(upid_at(pid_of(task), task->thread_pid->level)) : (struct identity){};
}

// A namespace is identified by its init process, because its inode number and its address are soon reused. That works
// for a new init too: copy_process has made it the child_reaper before the fork hook runs.
__noinline int describe_nesting(struct nesting *nesting, u64 pid_address)
{
	struct pid *pid = (void *)pid_address;
	u32 depth = BPF_CORE_READ(pid, level) - namespace_level;

	if (!nesting)
		return 0;
#pragma nounroll
	for (u32 i = 0; i < MAX_DEPTH; i++) {
		nesting->levels[i] = (struct level){};
		if (i >= depth)
			continue;
		struct upid upid = upid_at(pid, namespace_level + 1 + i);
		nesting->levels[i].init = init_of(upid);
		nesting->levels[i].number = upid.nr;
	}
	return 0;
}
