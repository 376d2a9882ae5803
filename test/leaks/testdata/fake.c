// A fake browser, for process trees that Chromium cannot be made to form.
// It has a browser's flags and typed children, and these flags of its own:
//
//   --children=N  start N renderers (default 1)
//   --mib=N       make each process hold N MiB
//   --forking     keep forking children, and grandchildren that are orphaned at once
//   --spin        stay runnable
//   --log=FILE    on SIGTERM, append its PID to FILE
//   --helper=CMD  also start a shell command
//   --title       join the arguments with spaces, as Chromium may
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static char **args;
static int log_fd = -1;

static const char *flag(const char *name) {
	for (char **arg = args + 1; *arg; arg++)
		if (strncmp(*arg, name, strlen(name)) == 0)
			return *arg + strlen(name);
	return NULL;
}

static int number(const char *name, int fallback) { return flag(name) ? atoi(flag(name)) : fallback; }

static void log_and_exit(int signal) {
	pid_t pid = getpid();
	_exit(write(log_fd, &pid, sizeof pid) < 0 ? 1 : 128 + signal);
}

static void start_renderer(int argc) {
	if (fork() != 0)
		return;
	char **child = calloc(argc + 2, sizeof *child);
	memcpy(child, args, argc * sizeof *child);
	child[argc] = "--type=renderer";
	execv(child[0], child);
	_exit(127);
}

static void listen_on(int port) {
	struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	ioctl(fd, SIOCSIFFLAGS, &loopback); // In a new network namespace, loopback is down.
	if (bind(fd, (struct sockaddr *)&any, sizeof any) != 0 || listen(fd, 8) != 0)
		exit(1);
}

// Grandchildren are orphaned only after SIGTERM, so that none is older than the attempt to end the tree.
static volatile sig_atomic_t got_term;
static void on_term(int signal) { got_term = signal; }

static void keep_forking(void) {
	signal(SIGCHLD, SIG_IGN);
	signal(SIGTERM, on_term);
	for (int i = 0; i < 1500; i++) {
		if (fork() == 0) {
			if (got_term && fork() != 0)
				_exit(0);
			if (got_term && i % 2)
				setsid();
			signal(SIGTERM, SIG_IGN);
			for (;;)
				pause();
		}
		usleep(got_term ? 20000 : 100000);
	}
}

int main(int argc, char **argv) {
	args = argv;
	int is_browser = !flag("--type="), spin = is_browser && flag("--spin");
	size_t size = (size_t)number("--mib=", 0) << 20;
	volatile char *memory = malloc(size);
	for (size_t i = 0; i < size; i += 4096)
		memory[i] = 1;
	if (flag("--log=")) {
		log_fd = open(flag("--log="), O_WRONLY | O_APPEND | O_CREAT, 0600);
		signal(SIGTERM, log_and_exit);
	}
	if (is_browser && flag("--remote-debugging-port="))
		listen_on(number("--remote-debugging-port=", 0));
	if (is_browser && flag("--helper=") && fork() == 0) {
		execlp("sh", "sh", "-c", flag("--helper="), NULL);
		_exit(127);
	}
	for (int i = number("--children=", 1); is_browser && i > 0; i--)
		start_renderer(argc);
	if (is_browser && flag("--forking"))
		keep_forking();
	if (flag("--title"))
		for (int i = 1; i < argc; i++)
			argv[i][-1] = ' ';
	while (spin)
		;
	for (;;)
		pause();
}
