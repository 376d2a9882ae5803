// sched_process_exec fires in the process once its new image is in place. Other
// threads are gone, and an exec from one of them has taken over the leader's
// PID and start time. This is the only moment when arguments have their true
// boundaries. A failed exec never comes here.
#include "backup.h"
#include "path.h"
#include "space.h"

// Set by the loader.
const volatile u32 page_shift;

enum { ZYGOTE_ARGS = 6 };

// Chromium puts --type among the first arguments. This only decides whose titles
// are also read at exit; userspace judges roles.
__noinline int is_zygote(u64 arg, u64 end)
{
	u64 text[NAME_SIZE / sizeof(u64)] = {};

#pragma nounroll
	for (int i = 0; i < ZYGOTE_ARGS && arg < end; i++) {
		long length = bpf_probe_read_user_str(text, sizeof text, (void *)arg);
		if (length <= 0)
			break;
		if (length == sizeof "--type=zygote" && text[0] == *(const u64 *)"--type=z")
			return true;
		arg += length;
	}
	return false;
}

// The ring hands out only constant sizes, hence a few classes of them.
static __always_inline struct exec_record *reserve_with_args(u64 room, struct process *process, u64 args, u64 length)
{
	struct exec_record *record = reserve(sizeof *record + room, &process->account);

	if (!record)
		return NULL;
	u64 taken = length;
	barrier_var(taken);
	if (taken > room)
		taken = room;
	record->args_length = bpf_probe_read_user(record + 1, taken, (void *)args) ? 0 : taken;
	return record;
}

SEC("tp_btf/sched_process_exec")
int on_exec(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[0];
	struct identity id = identify(task);
	struct process *process = find_process(&id);

	stamp(task, EXEC_HOOK);
	if (!process || process->exec_id == (u32)task->self_exec_id)
		return 0;
	struct mm_struct *mm = task->mm;
	struct space *old = space_of(process);
	if (old) {
		// The pages of the new arguments were booked to the old space, which outlives a vfork.
		s64 pages = (((struct linux_binprm *)ctx[2])->exec >> page_shift) - (mm->arg_start >> page_shift) + 1;
		if (old->related)
			__sync_fetch_and_add(&old->figures.charged, -pages);
		leave_space(old);
	}
	process->exec_id = task->self_exec_id;
	process->execs++;
	struct figures figures;
	copy_figures(&figures, open_space(process, id.pid, mm));

	u64 args = mm->arg_start, length = mm->arg_end - args;
	process->title_due = false;
	process->below_zygote = is_zygote(args, args + length);

	struct exec_record *record;
	if (length <= 256)
		record = reserve_with_args(256, process, args, length);
	else if (length <= 4096)
		record = reserve_with_args(4096, process, args, length);
	else
		record = reserve_with_args(32768, process, args, length);
	if (!record)
		return 0;
	record->header = header(KIND_EXEC, record->args_length < length ? FLAG_TRUNCATED : 0);
	record->process = id;
	record->figures = figures;
	record->uid = task->real_cred->uid.val;
	bpf_get_current_comm(record->name, sizeof record->name);
	copy_path((u64)BPF_CORE_READ(mm, exe_file), &record->executable);
	note_growth(figures.private);
	submit(record);
	return 0;
}

BACKUP(exec, EXEC_HOOK, 0)
