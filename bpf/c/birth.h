// Adding a process to the table and reporting it to userspace. The fork hook and the scan both do this.
#pragma once
#include "nesting.h"
#include "space.h"

static __always_inline struct birth_record *reserve_birth(struct process *process, struct task_struct *task)
{
	if (!is_docker_followed() || !is_nested(task))
		return reserve(sizeof(struct birth_record), process->job, &process->account);
	u64 size = sizeof(struct birth_record) + sizeof(struct nesting);
	struct birth_record *record = reserve(size, process->job, &process->account);
	if (record)
		describe_nesting((void *)(record + 1), (u64)pid_of(task));
	return record;
}

static __always_inline void send_birth(enum kind kind, const struct identity *id, struct process *process,
				       struct task_struct *task, u32 creator_thread)
{
	struct space *space = space_of(process);
	struct birth_record *record = reserve_birth(process, task);

	if (!record)
		return;
	enum flag forked = task->group_leader->flags & PF_FORKNOEXEC ? FLAG_FORKED : 0;
	record->header = header(kind, forked | (process->adopted ? FLAG_ADOPTED : 0));
	record->process = *id;
	record->creator = process->creator;
	record->ancestor = process->account;
	record->creator_thread = creator_thread;
	record->uid = task->real_cred->uid.val;
	copy_figures(&record->figures, space);
	submit(record);

	// Userspace now has a record of the process, so losses can be counted against it.
	process->account = *id;
	if (space && space->processes == 1)
		space->account = *id;
}

// Returns the new entry in the table, or NULL if the table is full.
static __always_inline struct process *insert_process(const struct identity *id, const struct process *process)
{
	if (insert_entry(&processes, PROCESS_TABLE, &id->pid, process, BPF_ANY))
		return NULL;
	return find_process(id);
}
