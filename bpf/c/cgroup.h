// The way from a task to its cgroup.
#pragma once
#include "kernel.h"

// Returns a controller's own structure for the task's cgroup, such as a mem_cgroup. The array points to the first
// member of each, and so to the structure itself.
static __always_inline void *cgroup_of(struct task_struct *task, u64 controller)
{
	void *states = (void *)BPF_CORE_READ(task, cgroups) + bpf_core_field_offset(struct css_set, subsys);

	return (void *)word_at(states, controller);
}
