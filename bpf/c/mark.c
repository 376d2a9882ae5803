// An adapter sets a mark without starting a process: it writes its own name to /proc/self/comm, followed by a
// message. comm_write copies only the name, so the write changes nothing. It then calls set_task_comm, which fires
// task_rename. The task is still inside the write call at that point, so its saved registers lead to the whole
// buffer.
#include "cpu.h"
#include "descriptors.h"
#include "mark.h"
#include "syscall.h"

// The buffer holds 16 bytes for the name, then MARK_WORD and a NUL, and then the message: a verb, a text and a NUL.
// The text may be one byte longer than the model keeps, so that the model can cut it between two characters.
enum { COMM_SIZE = 16, MESSAGE_OFFSET = COMM_SIZE + sizeof MARK_WORD, MESSAGE_SIZE = 1 + 1025 + 1 };
enum { SHORT_MESSAGE_SIZE = 128 };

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
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

	// This quickly rules out the renames that come from every exec on the host.
	if (CALL_NUMBER(regs) != SYS_WRITE)
		return 0;
	u64 buffer = ARGUMENT_1(regs);
	struct identity id = identify(task);
	struct process *process = find_process(&id);
	if (!process || !starts_as_mark(buffer + COMM_SIZE))
		return 0;
	send_cpu(id.pid, ALWAYS); // This divides its CPU time between the last mark and the next.
	send_descriptors(&id, bpf_get_current_task());
	// A fast suite sends thousands of messages a second, and most of them are short.
	if (ARGUMENT_2(regs) <= MESSAGE_OFFSET + SHORT_MESSAGE_SIZE)
		send_mark(SHORT_MESSAGE_SIZE, buffer + MESSAGE_OFFSET, &id, process);
	else
		send_mark(MESSAGE_SIZE, buffer + MESSAGE_OFFSET, &id, process);
	return 0;
}
