// This hook notes when a tracked process opens a TCP socket, which /proc does not show. That ties a port or a
// connection to its test. The table is read only to explain a hang, so the hook sends nothing.
//
// A socket enters LISTEN and SYN_SENT in the task that asked for that. It always ends in CLOSE, in any task.
#include "process.h"

struct opened_socket {
	u64 inode, time;
};

// The table is keyed by the address of the sock, since a closed socket has no inode any more. If it is full, the time
// of a new socket stays unknown.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 4096);
	__type(key, u64);
	__type(value, struct opened_socket);
} sockets SEC(".maps");

SEC("tp_btf/inet_sock_set_state")
int on_socket_state(u64 *args)
{
	struct sock *sk = (void *)args[0];
	u64 key = args[0];
	int state = args[2];

	if (state == TCP_CLOSE)
		bpf_map_delete_elem(&sockets, &key);
	if (state != TCP_LISTEN && state != TCP_SYN_SENT)
		return 0;
	struct identity id = identify(bpf_get_current_task_btf());
	if (!find_process(&id))
		return 0;
	struct opened_socket opened = {.inode = sk->sk_socket->file->f_inode->i_ino, .time = bpf_ktime_get_boot_ns()};
	if (opened.inode) // The kernel's own sockets, as below one of MPTCP, have no file.
		bpf_map_update_elem(&sockets, &key, &opened, BPF_ANY);
	return 0;
}
