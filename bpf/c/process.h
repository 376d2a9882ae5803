// The table of tracked processes, and the way from a task to its entry.
#pragma once
#include "records.h"
#include "spares.h"

// Set by the loader: whether to track every process, instead of chosen trees.
const volatile bool follow_host;

// Set by the loader, in place of follow_host: whether to add container runtimes to the chosen trees. See runtime.h.
const volatile bool follow_runtimes;

// Set by docker.c at the first request of a tracked process.
bool docker_used;

// Returns whether the processes of a new container would be tracked.
static __always_inline bool is_docker_followed(void) { return follow_host || (follow_runtimes && docker_used); }

// Set by calibrate: the PID namespace that brood's /proc shows.
u32 namespace_level;
u64 namespace_address;

// The process that created the last root. It is not tracked, but the signals that it gets are reported.
struct identity last_launcher;

// The last sign that a process may be about to die. See symptom.h.
struct last_symptom {
	u64 thread, regs; // the addresses of the thread that gave it, until that exits, and of its saved registers
	u64 stack;        // for a fault: the thread's stack pointer
	u32 time;         // in units of about a millisecond
	u8 kind;          // an enum symptom
	u8 fault;         // the signal of the last fault, or 0
	bool own_exit;    // the thread has called exit_group
};

// What limits the records about a process's refusals. See refusal.h.
struct refusals {
	u32 totals[RESOURCES];
	u32 sent_kinds; // two bits for each enum limit: one for routine refusals, and one for the others
	u32 sent_at;    // the period of the last record
};

struct process {
	u64 start;
	struct identity creator;
	// Lost records are counted against this process. It is the process itself once userspace has the record of
	// its birth, and until then the nearest ancestor of which that is true.
	struct identity account;
	u64 mm, space;     // the key of its address space's entry, and the ID of that space
	u64 signal;        // the address of its signal_struct, which has the list of its threads
	u64 cpu_checksum;  // tells whether its CPU time has changed since the last record
	struct last_symptom symptom;
	struct refusals refusals;
	u32 descriptors;   // how many it had open at the last record of that
	u32 last_signal;   // the last signal that was reported, and its sender
	u32 exec_id;       // the task's self_exec_id at the last exec that was seen
	u32 execs;         // how many execs were seen
	u32 scan_round;    // the last scan that reported it
	u32 job;           // the job whose share of the ring its records use
	u32 launched_job;  // the last job whose root it has created, or 0
	u32 name_at_title; // the first bytes of its name when its title was last read, or 0
	bool adopted;      // a scan found it, so creator is only its parent at that time
	bool lossy;        // lost records were counted against it
	bool has_files;    // it has added pages to a file in files.h
	bool title_due;    // it has started no thread since its fork or its last exec
	bool below_zygote; // it is one of Chromium's zygotes, or was forked from one and has not exec'd
};

// The table is keyed by PID. Task storage would not work, because an exec from a second thread replaces the leader's
// task_struct.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u32);
	__type(value, struct process);
} processes SEC(".maps");

static __always_inline struct upid upid_at(struct pid *pid, u32 level)
{
	struct upid upid = {};
	void *numbers = (void *)pid + bpf_core_field_offset(pid->numbers);

	bpf_probe_read_kernel(&upid, sizeof upid, numbers + level * sizeof upid);
	return upid;
}

// Returns the number that brood's /proc shows for pid, or 0 if it does not show it. The helper
// bpf_get_ns_current_pid_tgid would miss tasks in deeper namespaces, such as every sandboxed renderer.
static __noinline u32 number_in_namespace(struct pid *pid)
{
	u32 level = namespace_level;

	if (BPF_CORE_READ(pid, level) < level)
		return 0;
	struct upid upid = upid_at(pid, level);
	return upid.ns == namespace_address ? upid.nr : 0;
}

static __always_inline struct pid *pid_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, signal, pids[PIDTYPE_TGID]);
}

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

// This must equal event.WitnessExitSignal.
enum { WITNESS_EXIT_SIGNAL = 23 };

// Returns whether the task is a signal witness of some brood. Those are never tracked.
static __always_inline bool is_witness(struct task_struct *task)
{
	return task->exit_signal == WITNESS_EXIT_SIGNAL;
}

// Returns NULL if the process is not tracked. The start time is compared because an entry outlives its process if the
// kernel skips the exit hook.
static __always_inline struct process *find_process(const struct identity *id)
{
	struct process *process = bpf_map_lookup_elem(&processes, &id->pid);

	return process && process->start == id->start ? process : NULL;
}
