// A process has one more number in each PID namespace below brood's. A client in
// a container knows it only by that, and /proc forgets it when the process ends.
#pragma once
#include "process.h"

static __always_inline bool is_nested(struct task_struct *task) { return task->thread_pid->level > namespace_level; }

// A namespace is named by its init, since its inode and its address are soon used again.
// The fork of an init has made it the reaper by the time of the fork hook.
__noinline int describe_nesting(struct nesting *nesting, u64 pid_address)
{
	struct pid *pid = (void *)pid_address;
	u32 depth = BPF_CORE_READ(pid, level) - namespace_level;

	if (!nesting)
		return 0;
#pragma unroll
	for (u32 i = 0; i < MAX_DEPTH; i++) {
		nesting->levels[i] = (struct level){};
		if (i >= depth)
			continue;
		struct upid upid = upid_at(pid, namespace_level + 1 + i);
		struct pid_namespace *namespace = (void *)upid.ns;
		struct task_struct *init = BPF_CORE_READ(namespace, child_reaper);
		nesting->levels[i].init.start = BPF_CORE_READ(init, group_leader, start_boottime);
		nesting->levels[i].init.pid = number_in_namespace(pid_of(init));
		nesting->levels[i].number = upid.nr;
	}
	return 0;
}
