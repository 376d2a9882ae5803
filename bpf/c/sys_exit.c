// The kernel has no tracepoint for a limit that is reached, but every system call passes sys_exit with its result.
// This hook runs for all calls on the host, so it first looks only at the result and the call's number. It is attached
// only while a job is open.
#include "full_disk.h"
#include "last_words.h"
#include "limits.h"

enum { AT_FDCWD = -100 };

// Returns the address of a struct file, or 0.
static __always_inline u64 open_file(u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(bpf_get_current_task_btf(), files, fdt);

	return fd < BPF_CORE_READ(table, max_fds) ? word_at(BPF_CORE_READ(table, fd), fd) : 0;
}

// The arguments are those of a call such as openat.
__noinline int report_full_directory(struct refusal *refusal, int directory, u64 name)
{
	void *fs = BPF_CORE_READ(bpf_get_current_task_btf(), fs);
	struct path *base = fs + bpf_core_field_offset(struct fs_struct, pwd);
	char first = 0;

	bpf_probe_read_user(&first, sizeof first, (void *)name);
	if (first == '/')
		base = fs + bpf_core_field_offset(struct fs_struct, root);
	else if (directory != AT_FDCWD)
		base = (void *)open_file(directory) + bpf_core_field_offset(struct file, f_path);
	return send_full_disk(refusal, (u64)BPF_CORE_READ(base, mnt), (u64)BPF_CORE_READ(base, dentry), name);
}

// For ENOSPC and EDQUOT. Other calls than these give ENOSPC for tables of the kernel.
__noinline int report_no_space(const struct call *call, struct refusal *refusal)
{
	if (!call || !refusal)
		return 0;
	const u64 *args = call->args;

	refusal->limit = call->result == -EDQUOT ? LIMIT_QUOTA : LIMIT_SPACE;
	switch (call->number) {
	case SYS_WRITE: case SYS_WRITEV: case SYS_PWRITE: case SYS_PWRITEV: case SYS_PWRITEV2: case SYS_SENDFILE:
	case SYS_FALLOCATE: case SYS_FTRUNCATE: case SYS_FSYNC: case SYS_FDATASYNC:
		return report_full_file(refusal, open_file(args[0]));
	case SYS_SPLICE: case SYS_COPY_FILE_RANGE:
		return report_full_file(refusal, open_file(args[2]));
	case SYS_OPEN: case SYS_CREAT: case SYS_MKDIR: case SYS_MKNOD:
		return report_full_directory(refusal, AT_FDCWD, args[0]);
	case SYS_RENAME: case SYS_LINK: case SYS_SYMLINK:
		return report_full_directory(refusal, AT_FDCWD, args[1]);
	case SYS_OPENAT: case SYS_OPENAT2: case SYS_MKDIRAT: case SYS_MKNODAT:
		return report_full_directory(refusal, args[0], args[1]);
	case SYS_SYMLINKAT:
		return report_full_directory(refusal, args[1], args[2]);
	case SYS_RENAMEAT: case SYS_RENAMEAT2: case SYS_LINKAT:
		return report_full_directory(refusal, args[2], args[3]);
	}
	return 0;
}

static __always_inline bool creates_task(s32 number)
{
	return number == SYS_CLONE || number == SYS_CLONE3 || number == SYS_FORK || number == SYS_VFORK;
}

static __always_inline bool maps_memory(s32 number)
{
	return number == SYS_MMAP || number == SYS_MREMAP || number == SYS_MPROTECT;
}

__noinline int report_failure(const struct call *call, struct process *process)
{
	if (!call)
		return 0;
	struct refusal refusal = {.process = call->process};
	bool is_refusal = false;

	switch (-call->result) {
	case EMFILE:
		is_refusal = find_file_limit(call, &refusal);
		if (is_refusal && process && !process->refusals.totals[RESOURCE_FILES])
			send_descriptors(&call->process, bpf_get_current_task());
		break;
	case ENFILE:
		is_refusal = name_limit(&refusal, LIMIT_HOST_FILES, 0);
		break;
	case EAGAIN:
		is_refusal = find_task_limit(&refusal);
		break;
	case ENOMEM:
		if (maps_memory(call->number)) {
			is_refusal = find_memory_limit(call, &refusal);
		} else if (creates_task(call->number)) {
			refusal.flags = FLAG_ROUTINE; // A fork also fails so in a PID namespace whose init has ended.
			is_refusal = name_limit(&refusal, LIMIT_OTHER_MEMORY, 0);
		}
		break;
	default:
		if (call->number != SYS_INOTIFY_ADD_WATCH)
			return report_no_space(call, &refusal);
		is_refusal = name_limit(&refusal, LIMIT_WATCHES, USER_LIMIT(UCOUNT_INOTIFY_WATCHES));
	}
	return is_refusal && send_refusal(&refusal, process);
}

__noinline int handle_call(s64 result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	struct call call = {
		.process = identify(task),
		.number = CALL_NUMBER(regs),
		.result = result,
		.args = {ARGUMENT_0(regs), ARGUMENT_1(regs), ARGUMENT_2(regs), ARGUMENT_3(regs)},
	};
	struct process *process = find_process(&call.process);

	// A return from a signal handler has no number, and repeats the result of the call that was interrupted.
	if (!process || call.number < 0 || is_compat_call(task, regs))
		return 0;
	return result > 0 ? note_last_words(&call, process) : report_failure(&call, process);
}

SEC("tp_btf/sys_exit")
int on_call_return(u64 *args)
{
	struct pt_regs *regs = (void *)args[0];
	s64 result = args[1];
	bool is_of_interest;

	if (result >= 0)
		is_of_interest = result >= SHORTEST_MESSAGE && CALL_NUMBER(regs) == SYS_WRITE &&
				 (ARGUMENT_0(regs) == STDOUT || ARGUMENT_0(regs) == STDERR);
	else if (result == -EAGAIN)
		is_of_interest = creates_task(CALL_NUMBER(regs));
	else
		is_of_interest = result == -ENOSPC || result == -EDQUOT || result == -EMFILE || result == -ENFILE ||
				 result == -ENOMEM;
	if (is_of_interest)
		handle_call(result);
	return 0;
}
