// These tracepoints fire when a page enters or leaves the page cache of any file. The first never fires for tmpfs.
// ramfs has no statistic of its own, so its pages are counted here. They are never larger than one page.
#include "shmem.h"

// The argument is a page before Linux 5.16.
static __always_inline struct inode *inode_of_page(u64 *args)
{
	if (bpf_core_type_exists(struct folio))
		return ((struct folio *)args[0])->mapping->host;
	return ((struct page *)args[0])->mapping->host;
}

static __always_inline u64 address_of(struct inode *inode) { return (u64)BPF_CORE_READ(inode, i_data.host); }

SEC("tp_btf/mm_filemap_add_to_page_cache")
int on_cache_add(u64 *args)
{
	struct inode *inode = inode_of_page(args);

	if (inode->i_sb->s_magic != RAMFS_MAGIC)
		return 0;
	struct addition addition = {.inode = address_of(inode), .pages = 1, .held_before = inode->i_data.nrpages - 1};
	if (names_files && add_file_pages(&addition))
		return 0;
	// This is too rare to be worth the code for a record. The space's next one has it.
	struct space *space = find_space(bpf_get_current_task_btf()->mm);
	if (space)
		add_doubt(space, &space->figures.unnamed, 1);
	return 0;
}

// For tmpfs, the kernel lowers NR_SHMEM next, with interrupts off. So the next charge on this CPU is for this file, and
// has the number of pages.
SEC("tp_btf/mm_filemap_delete_from_page_cache")
int on_cache_delete(u64 *args)
{
	struct inode *inode = inode_of_page(args);
	u64 magic = inode->i_sb->s_magic;

	if (magic == TMPFS_MAGIC)
		freeing[bpf_get_smp_processor_id() % MAX_CPUS] = address_of(inode);
	else if (magic == RAMFS_MAGIC)
		free_file_pages(address_of(inode), 1);
	return 0;
}
