package wait_test

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// helperName is the argv[0] that makes the test binary a helper. The files that it is given begin at descriptor 3.
const helperName = "wait-helper"

// A helper runs before main, and so on the first thread.
func init() {
	if os.Args[0] != helperName {
		return
	}
	for steps := os.Args[1:]; len(steps) > 0; steps = steps[2:] {
		if err := helperSteps[steps[0]](steps[1]); err != nil {
			fmt.Fprintln(os.Stderr, steps[0], err)
			os.Exit(1)
		}
	}
	os.Exit(0)
}

func number(arg string) int {
	n, _ := strconv.Atoi(arg) // An empty argument is 0.
	return n
}

// retry repeats a call that one of the runtime's signals has interrupted.
func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // These are bare error numbers.
			return err
		}
	}
}

func second[T any](_ T, err error) error { return err }

// helperSteps each take one argument.
var helperSteps = map[string]func(arg string) error{
	"sleep": func(string) error {
		return retry(func() error { return unix.Nanosleep(&unix.Timespec{Sec: 600}, nil) })
	},
	"futex": func(string) error {
		var word uint32
		const futexWait = 0
		return retry(func() error {
			_, _, err := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&word)), futexWait, 0, 0, 0, 0)
			return err
		})
	},
	"semaphore": func(string) error {
		id, _, _ := unix.Syscall(unix.SYS_SEMGET, unix.IPC_PRIVATE, 1, 0o600)
		down := [3]int16{0, -1, 0}
		return retry(func() error {
			_, _, err := unix.Syscall(unix.SYS_SEMOP, id, uintptr(unsafe.Pointer(&down)), 1)
			return err
		})
	},
	"tick": func(string) error {
		for range 6000 {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 20e6}, nil)
		}
		return nil
	},
	"read":   func(fd string) error { return second(unix.Read(number(fd), make([]byte, 1))) },
	"send":   func(fd string) error { return second(unix.Write(number(fd), []byte("secret"))) },
	"fill":   func(fd string) error { return second(os.NewFile(uintptr(number(fd)), "").Write(make([]byte, 64<<20))) },
	"splice": func(fd string) error { return second(unix.Splice(number(fd), nil, number(fd)+1, nil, 1, 0)) },
	"accept": func(fd string) error {
		_, _, err := unix.Accept(number(fd))
		return err
	},
	"connect": func(path string) error { return unix.Connect(3, &unix.SockaddrUnix{Name: path}) },
	"open": func(path string) (err error) {
		opened, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		return err
	},
	"read-opened": func(string) error { return second(unix.Read(opened, make([]byte, 1))) },
	"create":      func(path string) error { return second(unix.Open(path, unix.O_WRONLY, 0)) },
	"chdir":       os.Chdir,
	"stat":        func(path string) error { return second(os.Stat(path)) },
	// This names a file by a string in the opened file, which the kernel has to fetch first.
	"stat-mapped": func(string) error {
		name, err := unix.Mmap(opened, 0, 4096, unix.PROT_READ, unix.MAP_PRIVATE)
		if err == nil {
			_, _, err = unix.Syscall(unix.SYS_CHDIR, uintptr(unsafe.Pointer(&name[0])), 0, 0)
		}
		return err
	},
	"undumpable": func(string) error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) },

	"flock":        func(fd string) error { return unix.Flock(number(fd), unix.LOCK_EX) },
	"flock-shared": func(fd string) error { return unix.Flock(number(fd), unix.LOCK_SH) },
	"posix-byte":   func(at string) error { return lockByte(unix.F_SETLKW, at) },
	"ofd-byte":     func(at string) error { return lockByte(unix.F_OFD_SETLKW, at) },

	"poll": func(fd string) error {
		return retry(func() error { return second(unix.Poll(withPlumbing(number(fd)), -1)) })
	},
	"select": func(fd string) error {
		return retry(func() error {
			var set unix.FdSet
			for _, polled := range withPlumbing(number(fd)) {
				set.Set(int(polled.Fd))
			}
			return second(unix.Select(64, &set, nil, nil, nil))
		})
	},
	"epoll":       func(fd string) error { return epoll(number(fd), unix.EPOLLIN, -1) },
	"epoll-out":   func(fd string) error { return epoll(number(fd), unix.EPOLLOUT, -1) },
	"epoll-edge":  func(fd string) error { return epoll(number(fd), unix.EPOLLIN|unix.EPOLLOUT|unix.EPOLLET, -1) },
	"epoll-timed": func(fd string) error { return epoll(number(fd), unix.EPOLLIN, 600_000) },
	"fill-up": func(fd string) error {
		err := unix.SetNonblock(number(fd), true)
		for err == nil {
			_, err = unix.Write(number(fd), make([]byte, 4096))
		}
		return nil
	},

	"spawn": func(string) error {
		cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{helperName, "sleep", ""}}
		defer func() { children = append(children, cmd) }()
		return cmd.Start()
	},
	"wait-any":   func(string) error { return second(unix.Wait4(-1, nil, 0, nil)) },
	"wait-first": func(string) error { return second(unix.Wait4(children[0].Process.Pid, nil, 0, nil)) },
	"wait-pidfd": func(string) error { return children[0].Wait() },
	"sigsuspend": func(string) error {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGCHLD)
		var none uint64
		return retry(func() error {
			_, _, err := unix.Syscall(unix.SYS_RT_SIGSUSPEND, uintptr(unsafe.Pointer(&none)), 8, 0)
			return err
		})
	},
	"end-first-thread": func(fd string) error {
		go func() { _, _ = unix.Read(number(fd), make([]byte, 1)) }()
		runtime.Gosched()
		_, _, err := unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
		return err
	},
}

// These are what earlier steps have left for later ones.
var (
	children []*exec.Cmd
	opened   int
)

func lockByte(command int, at string) error {
	return unix.FcntlFlock(3, command, &unix.Flock_t{Type: unix.F_WRLCK, Start: int64(number(at)), Len: 1})
}

// withPlumbing adds what an event loop uses to wake itself.
func withPlumbing(fd int) []unix.PollFd {
	pipe := make([]int, 2)
	_ = unix.Pipe(pipe)
	event, _ := unix.Eventfd(0, 0)
	var polled []unix.PollFd
	for _, fd := range []int{fd, pipe[0], event} {
		polled = append(polled, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	return polled
}

// epoll watches only the plumbing if fd is negative.
func epoll(fd int, events uint32, timeout int) error {
	instance, err := unix.EpollCreate1(0)
	for _, polled := range withPlumbing(fd) {
		if polled.Fd >= 0 && err == nil {
			err = unix.EpollCtl(instance, unix.EPOLL_CTL_ADD, int(polled.Fd), &unix.EpollEvent{Events: events})
		}
		events = unix.EPOLLIN
	}
	for err == nil {
		err = retry(func() error { return second(unix.EpollWait(instance, make([]unix.EpollEvent, 1), timeout)) })
	}
	return err
}
