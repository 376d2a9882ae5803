// An adapter sets a mark without starting a process: it writes its own name to
// /proc/self/comm, with a message behind it. The kernel takes only the name, so the
// write changes nothing, and fires task_rename while the whole buffer is still there.
#include "mark.h"
#include "ring.h"

// The buffer has 16 bytes for the name, MARK_WORD and a NUL, and then the message: a verb,
// a text and a NUL. One byte more than the model keeps shows where a character ends.
enum { COMM_SIZE = 16, MESSAGE_SIZE = 1 + 1025 + 1 };

// The hook also fires for every exec on the host, which this rules out at once.
static __always_inline u64 buffer_being_written(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

#ifdef __TARGET_ARCH_arm64
	return regs->syscallno == 64 ? regs->regs[1] : 0;
#else
	return regs->orig_ax == 1 ? regs->si : 0;
#endif
}

SEC("tp_btf/task_rename")
int on_rename(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u64 buffer = buffer_being_written(task);

	if (!buffer)
		return 0;
	struct identity id = identify(task);
	struct process *process = find_process(&id);
	if (!process || !starts_as_mark(buffer + COMM_SIZE))
		return 0;
	struct mark_record *record = reserve(sizeof *record + MESSAGE_SIZE, process->job, &process->account);
	if (!record)
		return 0;
	record->header = header(KIND_MARK, 0);
	record->process = id;
	if (bpf_probe_read_user_str(record + 1, MESSAGE_SIZE, (void *)buffer + COMM_SIZE + sizeof MARK_WORD) < 0)
		lose(&process->account, RUN_SKIPPED); // Its page went to swap just now.
	submit(record);
	return 0;
}
