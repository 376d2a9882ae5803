// Tells userspace of a process, for the fork hook and the census alike.
#pragma once
#include "nesting.h"
#include "space.h"

static __always_inline struct birth_record *reserve_birth(struct process *process, struct task_struct *task)
{
	if (!follow_host || !is_nested(task))
		return reserve(sizeof(struct birth_record), process->job, &process->account);
	struct birth_record *record = reserve(sizeof *record + sizeof(struct nesting), process->job, &process->account);
	if (record)
		describe_nesting((void *)(record + 1), (u64)pid_of(task));
	return record;
}

static __always_inline void announce(enum kind kind, const struct identity *id, struct process *process,
				     struct task_struct *task, u32 creator_thread)
{
	struct space *space = space_of(process);
	struct birth_record *record = reserve_birth(process, task);

	if (!record)
		return;
	record->header = header(kind, process->adopted ? FLAG_ADOPTED : 0);
	record->process = *id;
	record->creator = process->creator;
	record->ancestor = process->account;
	record->creator_thread = creator_thread;
	record->uid = task->real_cred->uid.val;
	copy_figures(&record->figures, space);
	submit(record);

	process->account = *id;
	if (space && space->processes == 1)
		space->account = *id;
}

// Returns the table's own copy of the process, or NULL if the table is full.
static __always_inline struct process *enter(const struct identity *id, const struct process *process)
{
	if (bpf_map_update_elem(&processes, &id->pid, process, BPF_ANY)) {
		free_spare(&processes, PROCESS_TABLE);
		if (bpf_map_update_elem(&processes, &id->pid, process, BPF_ANY))
			return NULL;
	}
	return find_process(id);
}
