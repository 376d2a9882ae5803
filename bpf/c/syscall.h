// The numbers of system calls, and where a task's saved registers have the number and the arguments.
#pragma once
#include "kernel.h"

enum { SYS_CLONE3 = 435, SYS_OPENAT2 = 437 };

#ifdef __TARGET_ARCH_arm64

enum {
	SYS_FCNTL = 25, SYS_INOTIFY_INIT1 = 26, SYS_INOTIFY_ADD_WATCH = 27, SYS_MKNODAT = 33, SYS_MKDIRAT = 34,
	SYS_SYMLINKAT = 36, SYS_LINKAT = 37, SYS_RENAMEAT = 38, SYS_FTRUNCATE = 46, SYS_FALLOCATE = 47, SYS_OPENAT = 56,
	SYS_WRITE = 64, SYS_WRITEV = 66, SYS_PWRITE = 68, SYS_PWRITEV = 70, SYS_SENDFILE = 71, SYS_SPLICE = 76,
	SYS_FSYNC = 82, SYS_FDATASYNC = 83, SYS_EXIT_GROUP = 94, SYS_MREMAP = 216, SYS_CLONE = 220, SYS_MMAP = 222,
	SYS_MPROTECT = 226, SYS_FANOTIFY_INIT = 262, SYS_RENAMEAT2 = 276, SYS_COPY_FILE_RANGE = 285, SYS_PWRITEV2 = 287,
	// arm64 lacks these, so they get numbers that no call has.
	SYS_OPEN = 1 << 20, SYS_CREAT, SYS_MKDIR, SYS_MKNOD, SYS_RENAME, SYS_LINK, SYS_SYMLINK, SYS_INOTIFY_INIT,
	SYS_FORK, SYS_VFORK,
};

#define CALL_NUMBER(r) ((r)->syscallno)
#define READ_CALL_NUMBER(r) BPF_CORE_READ(r, syscallno)
#define ARGUMENT_0(r) ((r)->orig_x0) // The result overwrites the register itself.
#define ARGUMENT_1(r) ((r)->regs[1])
#define ARGUMENT_2(r) ((r)->regs[2])
#define ARGUMENT_3(r) ((r)->regs[3])

// Returns whether the call is one of a 32-bit program, which has other numbers.
static __always_inline bool is_compat_call(struct task_struct *task, struct pt_regs *regs)
{
	enum { PSR_MODE32_BIT = 0x10 };
	return regs->pstate & PSR_MODE32_BIT;
}

#else

enum {
	SYS_WRITE = 1, SYS_OPEN = 2, SYS_MMAP = 9, SYS_MPROTECT = 10, SYS_PWRITE = 18, SYS_WRITEV = 20, SYS_MREMAP = 25,
	SYS_SENDFILE = 40, SYS_CLONE = 56, SYS_FORK = 57, SYS_VFORK = 58, SYS_FCNTL = 72, SYS_FSYNC = 74,
	SYS_FDATASYNC = 75, SYS_FTRUNCATE = 77, SYS_RENAME = 82, SYS_MKDIR = 83, SYS_CREAT = 85, SYS_LINK = 86,
	SYS_SYMLINK = 88, SYS_MKNOD = 133, SYS_EXIT_GROUP = 231, SYS_INOTIFY_INIT = 253, SYS_INOTIFY_ADD_WATCH = 254,
	SYS_OPENAT = 257, SYS_MKDIRAT = 258, SYS_MKNODAT = 259, SYS_RENAMEAT = 264, SYS_LINKAT = 265,
	SYS_SYMLINKAT = 266, SYS_SPLICE = 275, SYS_FALLOCATE = 285, SYS_INOTIFY_INIT1 = 294, SYS_PWRITEV = 296,
	SYS_FANOTIFY_INIT = 300, SYS_RENAMEAT2 = 316, SYS_COPY_FILE_RANGE = 326, SYS_PWRITEV2 = 328,
};

#define CALL_NUMBER(r) ((s32)(r)->orig_ax)
#define READ_CALL_NUMBER(r) ((s32)BPF_CORE_READ(r, orig_ax))
#define ARGUMENT_0(r) ((r)->di)
#define ARGUMENT_1(r) ((r)->si)
#define ARGUMENT_2(r) ((r)->dx)
#define ARGUMENT_3(r) ((r)->r10)

// Returns whether the call is one of a 32-bit program, which has other numbers.
static __always_inline bool is_compat_call(struct task_struct *task, struct pt_regs *regs)
{
	enum { TS_COMPAT = 2 };
	return task->thread_info.status & TS_COMPAT;
}

#endif

// A system call that has returned.
struct call {
	struct identity process;
	s64 number, result;
	u64 args[4];
};
