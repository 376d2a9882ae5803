// The kernel's types, reduced to the fields that brood uses. The loader finds the real offsets in the running
// kernel's BTF (CO-RE), so the build needs no kernel headers.
#pragma once

typedef unsigned char __u8, u8;
typedef unsigned short __u16, __be16, u16;
typedef int __s32, s32;
typedef unsigned int __u32, __be32, __wsum, u32;
typedef long long __s64, s64;
typedef unsigned long long __u64, u64;
typedef _Bool bool;
enum { false, true };

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

enum { BPF_MAP_TYPE_HASH = 1, BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_PROG_ARRAY };
enum { BPF_MAP_TYPE_PERCPU_ARRAY = 6, BPF_MAP_TYPE_LRU_HASH = 9, BPF_MAP_TYPE_RINGBUF = 27 };
enum { BPF_ANY, BPF_NOEXIST };
enum { BPF_F_NO_PREALLOC = 1 };
enum { BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP };
enum { BPF_RB_AVAIL_DATA };
enum { BPF_RINGBUF_HDR_SZ = 8 };
enum { MM_FILEPAGES, MM_ANONPAGES, MM_SWAPENTS, MM_SHMEMPAGES, MM_COUNTERS };
enum { PIDTYPE_TGID = 1 };
enum { TASK_RUNNING, TASK_DEAD = 0x80, TASK_NEW = 0x800 };
enum { EAGAIN = 11, ENOMEM, EEXIST = 17, ENFILE = 23, EMFILE, ENOSPC = 28, EDQUOT = 122 };
enum { SIGHUP = 1, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL };
enum { SIGSEGV = 11, SIGPIPE = 13, SIGTERM = 15, SIGCHLD = 17, SIGURG = 23, SIGXFSZ = 25, SIGWINCH = 28, SIGSYS = 31 };
enum { RLIMIT_DATA = 2, RLIMIT_NPROC = 6, RLIMIT_NOFILE, RLIMIT_AS = 9, RLIMITS = 16 };
enum { AF_UNIX = 1, AF_INET };
enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT, TCP_CLOSE = 7, TCP_LISTEN = 10 };
enum { SIGNAL_GROUP_EXIT = 0x4 };
enum { PF_EXITING = 0x4, PF_FORKNOEXEC = 0x40, PF_MEMALLOC = 0x800, PF_KTHREAD = 0x200000 };
enum { TMPFS_MAGIC = 0x01021994, RAMFS_MAGIC = 0x858458f6 };

// The values of these differ between kernels. Read them with bpf_core_enum_value.
enum node_stat_item { NR_ANON_MAPPED, NR_SHMEM, NR_INACTIVE_FILE, NR_ACTIVE_FILE, NR_FILE_MAPPED, NR_PAGETABLE };
enum cgroup_subsys_id { memory_cgrp_id, pids_cgrp_id };
enum ucount_type { UCOUNT_INOTIFY_INSTANCES, UCOUNT_INOTIFY_WATCHES, UCOUNT_RLIMIT_NPROC };
enum iter_type { ITER_IOVEC, ITER_UBUF };

typedef struct { int counter; } atomic_t;
typedef struct { s64 counter; } atomic_long_t;
typedef struct { u32 val; } kuid_t;
typedef struct {} seqlock_t;
typedef struct { unsigned long sig[1]; } sigset_t;

struct upid {
	int nr;
	u64 ns;
};

struct iovec {
	void *base;
	u64 length;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head { struct list_head *next; };
struct vfsmount { struct dentry *mnt_root; };
struct rq { u64 clock; };
struct cfs_rq { struct rq *rq; }; // the field exists with CONFIG_FAIR_GROUP_SCHED
struct bpf_prog_aux { bool priv_stack_requested; }; // the field exists from Linux 6.13
struct bpf_mem_alloc { void *caches; }; // from Linux 6.1
struct bpf_array { void *pptrs[0]; };
struct bpf_iter__task { struct task_struct *task; };

struct user_namespace { long ucount_max[1]; };

struct ucounts {
	atomic_long_t ucount[1];
	atomic_long_t rlimit[1]; // from Linux 6.1; its first is the count of tasks
};

struct cred {
	kuid_t uid;
	struct user_namespace *user_ns;
	struct ucounts *ucounts;
};

struct sched_entity {
	u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct sched_info { unsigned long long run_delay, last_queued; };

struct qstr {
	u32 len;
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fs_struct { struct path root, pwd; };

struct file {
	struct path f_path;
	struct inode *f_inode;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
	unsigned long *open_fds;
};

struct files_struct { struct fdtable *fdt; };

struct vm_area_struct {
	unsigned long vm_start, vm_pgoff;
	struct file *vm_file;
};

struct percpu_counter {
	s64 count;
	s32 *counters;
};

struct mm_struct {
	atomic_t mm_users;
	unsigned long start_stack, arg_start, arg_end;
	unsigned long total_vm, data_vm;
	int map_count;
	struct percpu_counter rss_stat[MM_COUNTERS];
	struct file *exe_file;
	struct task_struct *owner;
};

// The layout of the memory counters before Linux 6.2.
struct mm_rss_stat { atomic_long_t count[MM_COUNTERS]; };
struct mm_struct___atomic { struct mm_rss_stat rss_stat; };
struct task_rss_stat { int count[MM_COUNTERS]; };
struct task_struct___cached { struct task_rss_stat rss_stat; };

struct pid {
	unsigned int level;
	struct upid numbers[0];
};

struct timespec64 {
	s64 tv_sec;
	long tv_nsec;
};

struct page_counter {
	atomic_long_t usage;
	unsigned long max;
	struct page_counter *parent;
};

struct mem_cgroup { struct page_counter memory; };
struct css_set { void *subsys[1]; };
struct cgroup_subsys_state { struct cgroup_subsys_state *parent; };

struct pids_cgroup {
	struct cgroup_subsys_state css;
	atomic_long_t counter, limit;
};

union __sifields {}; // For a fault, it begins with the address.

struct kernel_siginfo {
	int si_errno, si_code;
	union __sifields _sifields;
};

struct super_block {
	unsigned long s_flags, s_magic;
	void *s_fs_info;
};

struct shmem_sb_info { unsigned long max_blocks; };

struct xarray { struct spinlock {} xa_lock; };

struct address_space {
	struct inode *host;
	struct xarray i_pages;
	unsigned long nrpages;
};

struct inode {
	struct super_block *i_sb;
	unsigned short i_mode;
	unsigned long i_ino;
	s64 i_size;
	struct address_space i_data;
	u32 i_generation;
};

struct page { struct address_space *mapping; };
struct folio { struct address_space *mapping; };
struct linux_binprm { unsigned long exec; };

struct shmem_inode_info {
	unsigned long alloced, swapped;
	struct inode vfs_inode;
};

#ifdef __TARGET_ARCH_arm64
struct pt_regs {
	u64 regs[31];
	u64 sp, pstate, orig_x0;
	s32 syscallno;
};
#else
struct pt_regs { unsigned long di, si, dx, r10, sp, orig_ax; };
struct thread_info { u32 status; };
#endif

struct timens_offsets { struct timespec64 boottime; };
struct time_namespace { struct timens_offsets offsets; };
struct pid_namespace { struct task_struct *child_reaper; };
struct ns_common { unsigned int inum; };
struct mnt_namespace { struct ns_common ns; };

struct nsproxy {
	struct mnt_namespace *mnt_ns;
	struct time_namespace *time_ns;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct in6_addr {};

struct sock_common {
	__be32 skc_daddr;
	__be16 skc_dport;
	u16 skc_num;
	unsigned short skc_family;
	volatile unsigned char skc_state;
	struct in6_addr skc_v6_daddr; // only if the kernel has IPv6
};

struct sk_buff { struct sock *sk; };

struct sock {
	struct sock_common __sk_common;
	struct socket *sk_socket;
	struct pid *sk_peer_pid;
};

struct sockaddr_un {
	unsigned short sun_family;
	char sun_path[108];
};

struct unix_address {
	int len;
	struct sockaddr_un name[0];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct iov_iter {
	u8 iter_type;
	const struct iovec *iov;
	void *ubuf; // from Linux 6.0
};

struct msghdr { struct iov_iter msg_iter; };

struct rlimit { unsigned long rlim_cur, rlim_max; };
struct sigaction { void *sa_handler; };
struct k_sigaction { struct sigaction sa; };
struct sighand_struct { struct k_sigaction action[1]; };

struct signal_struct {
	atomic_t live;
	int nr_threads;
	struct list_head thread_head;
	int group_exit_code;
	unsigned int flags;
	struct pid *pids[4];
	seqlock_t stats_lock;
	unsigned long long sum_sched_runtime;
	struct mm_struct *oom_mm;
	struct rlimit rlim[RLIMITS];
};

struct task_struct {
#ifndef __TARGET_ARCH_arm64
	struct thread_info thread_info;
#endif
	unsigned int __state;
	unsigned int flags;
	struct sched_entity se;
	struct sched_info sched_info;
	struct mm_struct *mm;
	int exit_code, exit_signal;
	unsigned int in_execve : 1;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	u64 start_boottime;
	u64 self_exec_id;
	const struct cred *real_cred;
	char comm[16];
	struct fs_struct *fs;
	struct nsproxy *nsproxy;
	struct css_set *cgroups;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	struct files_struct *files;
	sigset_t blocked;
	unsigned long sas_ss_sp, sas_ss_size;
};

#pragma clang attribute pop

// Returns an element of an array of longs or pointers in the kernel's memory, or 0 if it cannot be read.
static __always_inline u64 word_at(const void *array, u64 index)
{
	u64 word;

	bpf_probe_read_kernel(&word, sizeof word, array + index * sizeof word);
	return word;
}
