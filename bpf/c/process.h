// Who a task is, and the table of tracked processes.
#pragma once
#include "records.h"
#include "spares.h"

// Set by the loader: track every process, not only chosen trees.
const volatile bool follow_host;

// Set by calibrate: the PID namespace that brood's /proc shows.
u32 namespace_level;
u64 namespace_address;

struct process {
	u64 start;
	struct identity creator;
	// The nearest of itself and its ancestors whose birth reached userspace.
	struct identity account;
	u64 mm, space;
	u32 exec_id; // of the last exec that was seen
	u32 execs;
	u32 census_round;
	u32 job; // whose share of the ring its records take
	u32 titled_as; // the start of its name when its title was last read, or 0
	bool adopted;
	bool lossy;
	bool title_due;
	bool below_zygote;
};

// Keyed by PID rather than kept in task storage, because an exec from a second
// thread replaces the leader's task_struct.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u32);
	__type(value, struct process);
} processes SEC(".maps");

static __always_inline struct upid upid_at(struct pid *pid, u32 level)
{
	struct upid upid = {};

	bpf_probe_read_kernel(&upid, sizeof upid, (void *)pid + bpf_core_field_offset(pid->numbers) + level * sizeof upid);
	return upid;
}

// bpf_get_ns_current_pid_tgid would miss tasks in deeper namespaces, and every
// sandboxed renderer is in one. Returns 0 for a task that brood cannot see.
static __noinline u32 number_in_namespace(struct pid *pid)
{
	u32 level = namespace_level;

	if (BPF_CORE_READ(pid, level) < level)
		return 0;
	struct upid upid = upid_at(pid, level);
	return upid.ns == namespace_address ? upid.nr : 0;
}

static __always_inline struct pid *pid_of(struct task_struct *task) { return BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]); }

static __always_inline u32 thread_id(struct task_struct *task)
{
	return namespace_level ? number_in_namespace(BPF_CORE_READ(task, thread_pid)) : task->pid;
}

static __always_inline struct identity identify(struct task_struct *task)
{
	return (struct identity){
		.start = task->group_leader->start_boottime,
		.pid = namespace_level ? number_in_namespace(pid_of(task)) : task->tgid,
	};
}

// An entry can outlive its process when a run of the exit hook was skipped.
static __always_inline struct process *find_process(const struct identity *id)
{
	struct process *process = bpf_map_lookup_elem(&processes, &id->pid);

	return process && process->start == id->start ? process : NULL;
}
