// These hooks report that a tracked process connects to a container engine. They serve where docker.c cannot follow
// the requests, so that a job can say that it may have containers which are not counted.
//
// Userspace attaches one of the first three, and the one for TCP.
#include "docker_socket.h"

// Set by userspace while a job's engine has a socket of another name. Userspace then compares the names.
bool report_every_socket;

// server is a listener, or the end of a connection that it has accepted. to_listener is a socket whose peer is the
// process that listens. It and client are NULL if the hook does not have them.
static __always_inline void report_connection(struct unix_sock *server, struct sock *client, struct sock *to_listener)
{
	struct unix_address *address = BPF_CORE_READ(server, addr);

	if (!address || (!report_every_socket && !is_docker_socket(server)))
		return;
	struct identity id = identify(bpf_get_current_task_btf());
	struct process *process = find_process(&id);
	if (!process)
		return;
	enum { PATH_ROOM = 112 };
	struct traffic_record *record = reserve(sizeof *record + PATH_ROOM, process->job, &process->account);
	if (!record)
		return;
	*record = (struct traffic_record){
		.header = header(KIND_CONNECT, client && is_brood_socket((void *)client) ? FLAG_FROM_BROOD : 0),
		.process = id,
		.peer = to_listener ? peer_of(to_listener) : 0,
	};
	long length = bpf_core_read_str(record + 1, PATH_ROOM, &address->name[0].sun_path);
	record->length = length > 0 ? length - 1 : 0;
	submit(record);
}

// This runs once for each connection, and so does not slow the traffic. It hooks the function's return, because the
// sockets are unlocked by then.
SEC("fexit/unix_stream_connect")
int on_connect(u64 *args)
{
	struct sock *sk = ((struct socket *)args[0])->sk;

	report_connection((void *)BPF_CORE_READ((struct unix_sock *)sk, peer), sk, sk);
	return 0;
}

// This is for kernels that refuse function hooks, from Linux 6.3. It runs whenever any socket gets data. A Unix
// listener gets data only from unix_stream_connect, in the client's task.
SEC("tp_btf/sk_data_ready")
int on_data_ready(u64 *args)
{
	struct sock *sk = (void *)args[0];

	if (sk->__sk_common.skc_state == TCP_LISTEN && sk->__sk_common.skc_family == AF_UNIX)
		report_connection((void *)sk, NULL, sk);
	return 0;
}

// This is for older kernels that refuse function hooks. It runs whenever a task reads from any socket. The buffer of
// a Unix socket belongs to its sender, so this shows who reads an answer. It cannot tell who listens.
SEC("tp_btf/skb_copy_datagram_iovec")
int on_receive(u64 *args)
{
	struct sock *sender = ((struct sk_buff *)args[0])->sk;

	if (sender && sender->__sk_common.skc_family == AF_UNIX)
		report_connection((void *)sender, NULL, NULL);
	return 0;
}

// Set by userspace: a bit for each TCP port on which an engine may listen.
u8 engine_ports[65536 / 8];

struct dialler {
	struct identity process, account;
	u64 job;
};

// The connections to those ports that wait for the server's first answer, by the address of their socket.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 64);
	__type(key, u64);
	__type(value, struct dialler);
} diallers SEC(".maps");

static __noinline void report_port(enum kind kind, struct sock_common *common, u32 port, const struct dialler *dialler)
{
	struct port_record *record = reserve(sizeof *record, dialler->job, &dialler->account);

	if (!record)
		return;
	*record = (struct port_record){.header = header(kind, 0), .process = dialler->process, .port = port};
	if (BPF_CORE_READ(common, skc_family) == AF_INET) {
		record->address[10] = record->address[11] = 0xff;
		bpf_core_read(&record->address[12], 4, &common->skc_daddr);
	} else if (bpf_core_field_exists(common->skc_v6_daddr)) {
		bpf_core_read(record->address, sizeof record->address, &common->skc_v6_daddr);
	}
	submit(record);
}

// A socket enters SYN_SENT and LISTEN in the task that asked for that, but leaves SYN_SENT in any task. A connection
// is reported only once it is established, because a client that finds no engine starts nothing.
SEC("tp_btf/inet_sock_set_state")
int on_tcp_state(u64 *args)
{
	struct sock *sk = (void *)args[0];
	u64 key = args[0];
	int old = args[1], new = args[2];

	if (old != TCP_SYN_SENT && new != TCP_SYN_SENT && new != TCP_LISTEN)
		return 0;
	u16 port = new == TCP_LISTEN ? sk->__sk_common.skc_num : __builtin_bswap16(sk->__sk_common.skc_dport);
	if (!(engine_ports[port / 8] & 1 << port % 8))
		return 0;
	if (old == TCP_SYN_SENT) {
		struct dialler *waiting = bpf_map_lookup_elem(&diallers, &key);
		if (waiting && new == TCP_ESTABLISHED)
			report_port(KIND_DIAL, (void *)sk, port, waiting);
		bpf_map_delete_elem(&diallers, &key);
		return 0;
	}
	struct dialler dialler = {.process = identify(bpf_get_current_task_btf())};
	struct process *process = find_process(&dialler.process);
	if (!process)
		return 0;
	dialler.account = process->account;
	dialler.job = process->job;
	// Without room to wait for the answer, the connection is taken as established.
	if (new == TCP_LISTEN || bpf_map_update_elem(&diallers, &key, &dialler, BPF_ANY))
		report_port(new == TCP_LISTEN ? KIND_LISTEN : KIND_DIAL, (void *)sk, port, &dialler);
	return 0;
}
