// The last CPU time of each thread. At the exit hook a thread's total lacks its current time slice and the teardown
// of its process, which are most of the life of a brief one. So that hook only enters the thread in a table. Its total
// is sent when the kernel frees it, or earlier if userspace asks.
#pragma once
#include "cpu.h"

struct dying_thread {
	struct identity process, account;
	u64 start; // the thread's own, since an entry outlives it if the kernel skips the hook that frees it
	u64 job;
};

// The table is keyed by the address of the task_struct. If it is full, a thread's CPU time is what the kernel has
// added to its process.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 8192);
	__type(key, u64);
	__type(value, struct dying_thread);
} dying SEC(".maps");

// Sends the totals of a thread that will not run again, if it is in the table.
__noinline int send_dead_thread(u64 address)
{
	struct task_struct *thread = (void *)address;
	struct dying_thread *found = bpf_map_lookup_elem(&dying, &address);

	if (!found)
		return 0;
	// Read first. Once the entry is deleted, the thread can be freed without this function's noticing.
	struct dying_thread entry = *found;
	u64 run = BPF_CORE_READ(thread, se.sum_exec_runtime), wait = has_waits() ? finished_waits(thread) : 0;
	bool is_leader = BPF_CORE_READ(thread, group_leader) == thread;
	// If the address has been reused, the totals are gone. Userspace still has to stop waiting for them.
	bool is_unread = BPF_CORE_READ(thread, start_boottime) != entry.start;
	if (is_unread) {
		run = wait = 0;
		is_leader = entry.start == entry.process.start;
	}
	if (bpf_map_delete_elem(&dying, &address))
		return 0;

	struct process *process = find_process(&entry.process);
	if (process)
		process->cpu_checksum = 0; // Userspace adds the thread at the next reading.
	struct thread_record *record = reserve(sizeof *record, entry.job, &entry.account);
	if (!record)
		return 0;
	record->header = header(KIND_THREAD, (is_leader ? FLAG_LEADER : 0) | (is_unread ? FLAG_UNREAD : 0));
	record->process = entry.process;
	record->run = run;
	record->wait = wait;
	submit(record);
	return 0;
}

// Returns whether the entry of an earlier thread at this address is in the way.
__noinline int insert_dying(u64 address, const struct dying_thread *from)
{
	struct task_struct *thread = (void *)address;

	if (!from)
		return false;
	struct dying_thread entry = *from; // Older verifiers accept a new value only from the stack.
	entry.start = BPF_CORE_READ(thread, start_boottime);
	if (!bpf_map_update_elem(&dying, &address, &entry, BPF_NOEXIST))
		return false;
	struct dying_thread *found = bpf_map_lookup_elem(&dying, &address);
	return found && found->start != entry.start;
}

// The calls are not nested, because older kernels have too little stack for that.
static __always_inline void add_dying(u64 address, const struct dying_thread *entry)
{
	if (insert_dying(address, entry)) {
		send_dead_thread(address);
		insert_dying(address, entry);
	}
}

// Called in the exit hook of every thread, before the entry of its process is deleted. process is NULL if there is none.
static __always_inline void note_dying(struct task_struct *task, const struct identity *id, struct process *process,
				       bool is_last)
{
	u64 thread = bpf_get_current_task(), leader = (u64)BPF_CORE_READ(task, group_leader);

	if (process) {
		struct dying_thread entry = {.process = *id, .account = process->account, .job = process->job};
		add_dying(thread, &entry);
		// Threads that reach the hook after the process's entry has gone are recognised by their leader's.
		if (thread != leader && is_last)
			add_dying(leader, &entry);
	} else if (thread != leader) {
		struct dying_thread *found = bpf_map_lookup_elem(&dying, &leader);
		if (!found || found->process.start != id->start)
			return;
		struct dying_thread entry = *found;
		add_dying(thread, &entry);
	}
}
