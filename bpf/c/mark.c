// An adapter sets a mark without starting a process: it writes its own name to /proc/self/comm, followed by a
// message. comm_write copies only the name, so the write changes nothing. It then calls set_task_comm, which fires
// task_rename. The task is still inside the write call at that point, so its saved registers lead to the whole
// buffer.
#include "cpu.h"
#include "mark.h"

// The buffer holds 16 bytes for the name, then MARK_WORD and a NUL, and then the message: a verb, a text and a NUL.
// The text may be one byte longer than the model keeps, so that the model can cut it between two characters.
enum { COMM_SIZE = 16, MESSAGE_OFFSET = COMM_SIZE + sizeof MARK_WORD, MESSAGE_SIZE = 1 + 1025 + 1 };
enum { SHORT_MESSAGE_SIZE = 128 };

// Returns the buffer of the write call that the task is in, or 0 if it is in another call. That quickly rules out the
// renames that come from every exec on the host.
static __always_inline u64 buffer_being_written(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

#ifdef __TARGET_ARCH_arm64
	enum { SYS_WRITE = 64 };
	return regs->syscallno == SYS_WRITE ? regs->regs[1] : 0;
#else
	enum { SYS_WRITE = 1 };
	return regs->orig_ax == SYS_WRITE ? regs->si : 0;
#endif
}

// Returns the size of the buffer of the write call that the task is in.
static __always_inline u64 size_being_written(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

#ifdef __TARGET_ARCH_arm64
	return regs->regs[2];
#else
	return regs->dx;
#endif
}

// The size must be a constant.
static __always_inline void send_mark(u64 size, u64 message, const struct identity *id, struct process *process)
{
	struct mark_record *record = reserve(sizeof *record + size, process->job, &process->account);

	if (!record)
		return;
	record->header = header(KIND_MARK, 0);
	record->process = *id;
	if (bpf_probe_read_user_str(record + 1, size, (void *)message) < 0)
		count_loss(&process->account, RUN_SKIPPED); // The buffer's page has just been swapped out.
	submit(record);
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
	send_cpu(id.pid, ALWAYS); // This divides its CPU time between the last mark and the next.
	// A fast suite sends thousands of messages a second, and most of them are short.
	if (size_being_written(task) <= MESSAGE_OFFSET + SHORT_MESSAGE_SIZE)
		send_mark(SHORT_MESSAGE_SIZE, buffer + MESSAGE_OFFSET, &id, process);
	else
		send_mark(MESSAGE_SIZE, buffer + MESSAGE_OFFSET, &id, process);
	return 0;
}
