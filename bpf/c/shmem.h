// Finds the file that a charge for shared memory is about. The charge itself gives only the number of pages.
//
// For a page that is freed, page_cache.c has just seen the file. For a page that is added, no tracepoint fires. But
// shmem_add_to_page_cache makes the charge while it has an XA_STATE on its stack, whose first word points to the file's
// tree of pages, and while it holds the lock of that tree. So the hook searches the stack above its own arguments for
// such a pointer. The stack is no stable interface, so the loader tests this, and pages whose file is not found are
// counted as unnamed.
#pragma once
#include "figures.h"
#include "files.h"

// Set by the loader once its test has passed.
bool names_files;

// For that test, the loader sets the number of an inode. The hooks count the pages that enter and leave it.
u64 test_inode_number;
s64 test_added, test_freed;

// The loader also watches this, to see that the hook runs at all.
bool saw_shared_charge;

// For each CPU, the file whose pages it is about to free, or 0.
u64 freeing[MAX_CPUS];

enum { STACK_WORDS = 128 };

// The position at which the pointer was last found. It changes when another program joins the same tracepoint.
u32 stack_word;

static __always_inline bool is_locked(u64 tree)
{
	u32 lock = 0;

	bpf_probe_read_kernel(&lock, sizeof lock, (void *)tree + bpf_core_field_offset(struct xarray, xa_lock));
	return lock;
}

// Returns the inode whose locked tree of pages the word at this address points to, or 0.
static __always_inline u64 locked_inode_at(u64 address)
{
	s64 tree = 0;

	bpf_probe_read_kernel(&tree, sizeof tree, (void *)address);
	if (tree >= 0) // A kernel address has its top bit set.
		return 0;
	struct address_space *mapping = (void *)tree - bpf_core_field_offset(struct address_space, i_pages);
	u64 inode = (u64)mapping - bpf_core_field_offset(struct inode, i_data);
	if ((u64)BPF_CORE_READ(mapping, host) != inode)
		return 0;
	return is_locked(tree) ? inode : 0;
}

__noinline int has_locked_inode_at(u64 address) { return locked_inode_at(address) != 0; }

__noinline int search_stack(u64 stack)
{
#pragma nounroll
	for (u32 word = 0; word < STACK_WORDS; word++)
		if (has_locked_inode_at(stack + word * sizeof(u64)))
			return word;
	return -1;
}

// Returns the inode that pages are being added to, or 0.
static __always_inline u64 inode_on_stack(u64 *args)
{
	u64 stack = 0;

	bpf_probe_read_kernel(&stack, sizeof stack, &args); // This makes the pointer a plain number.
	u64 inode = locked_inode_at(stack + stack_word * sizeof(u64));
	if (inode)
		return inode;
	int word = search_stack(stack);
	if (word < 0)
		return 0;
	stack_word = word;
	return locked_inode_at(stack + word * sizeof(u64));
}

static __always_inline struct shmem_inode_info *shmem_info(u64 inode)
{
	return (void *)inode - bpf_core_field_offset(struct shmem_inode_info, vfs_inode);
}

// Returns false if the table has no room for the file.
static __always_inline bool add_shmem_pages(u64 inode, s64 pages)
{
	struct shmem_inode_info *info = shmem_info(inode);
	// alloced counts the file's pages in memory and in swap. The kernel raises it after the charge.
	struct addition addition = {
		.inode = inode,
		.pages = pages,
		.held_before = BPF_CORE_READ(info, alloced),
		.generation = BPF_CORE_READ(info, vfs_inode.i_generation),
		.can_swap = true,
		.has_swap = BPF_CORE_READ(info, swapped),
	};

	return add_file_pages(&addition);
}

static __always_inline void count_unnamed(struct task_struct *task, s64 pages)
{
	struct space *space = find_space(task->mm);

	if (!space || !is_in_use(space))
		return;
	add_doubt(space, &space->figures.unnamed, pages);
	send_memory_if_due(space);
}

static __always_inline void count_for_test(s64 *count, u64 inode, s64 pages)
{
	if (inode && BPF_CORE_READ((struct inode *)inode, i_ino) == test_inode_number)
		*count += pages;
}

static __noinline void charge_shared(u64 *args, s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();
	u64 inode = 0;

	if (!saw_shared_charge)
		saw_shared_charge = true;
	if (pages < 0) {
		u64 *freed_file = &freeing[bpf_get_smp_processor_id() % MAX_CPUS];
		inode = *freed_file;
		*freed_file = 0;
	} else if (test_inode_number || (names_files && (file_count || slot_of((u64)task->mm)->spaces))) {
		inode = inode_on_stack(args);
	}
	if (test_inode_number) {
		count_for_test(pages < 0 ? &test_freed : &test_added, inode, distance(pages, 0));
		return;
	}
	if (pages < 0 && inode) {
		free_file_pages(inode, -pages);
		return;
	}
	// Reclaim and compaction move pages to swap and between nodes, and that changes no file. Another task can move
	// a page too, which takes it off and adds it again without a name.
	if (task->flags & PF_MEMALLOC || (pages < 0 && !names_files))
		return;
	if (!inode || !add_shmem_pages(inode, pages))
		count_unnamed(task, pages);
}
