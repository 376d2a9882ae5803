from __future__ import annotations

import atexit
import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress
# These functions are captured now, so that a test that patches them does not affect this file.
from os import close, open as open_fd, read, readlink, write
from time import thread_time
from typing import Any, Callable, Generator, Iterator

import pytest


def _read(path: str) -> bytes:
    fd = open_fd(path, os.O_RDONLY)
    try:
        return read(fd, 4096)
    finally:
        close(fd)


def _write(path: str, flags: int, data: bytes) -> None:
    fd = open_fd(path, flags)
    try:
        write(fd, data)
    finally:
        close(fd)


def _leads_to(link: str, prefix: str) -> bool:
    with suppress(OSError):
        return readlink(link).startswith(prefix)
    return False


def _find_memfds() -> list[str]:
    """Returns the links to brood's memfds in this process and its ancestors, the nearest first."""
    memfds: list[str] = []
    with suppress(Exception):
        pid = "self"
        while pid != "0":
            after_name = _read(f"/proc/{pid}/stat").rpartition(b")")[2]
            with suppress(OSError):
                links = [f"/proc/{pid}/fd/{fd}" for fd in os.listdir(f"/proc/{pid}/fd")]
                memfds += [link for link in links if _leads_to(link, "/memfd:brood:")]
            pid = after_name.split()[1].decode()
    return memfds


def _pipe_named_by(link: str) -> str | None:
    """Returns the path of brood's pipe for marks, if a link in /proc/PID/fd names one.

    A brood without BPF holds a memfd whose name has the pipe's descriptor number.
    """
    with suppress(OSError):
        before, found, fd = readlink(link).partition("/memfd:brood:marks:")
        if found and not before:
            return f"{link.rpartition('/')[0]}/{fd.partition(' ')[0]}"
    return None


def _private_kibibytes() -> int:
    lines = _read("/proc/self/status").splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith((b"RssAnon:", b"VmSwap:")))


# The first character of a message says what it means.
_VERBS = {
    "test": "T", "file": "F", "load": "L", "fixture": "X",
    "end": "-", "conclude": "=", "retry": "R", "collected": "C", "warn": "!",
}


class Marks:
    """Sets the marks of this process. Its methods never raise, and never wait for brood."""

    def __init__(self, memfds: list[str]) -> None:
        self.name: str | None = None
        self.test: str | None = None  # It has had a mark, but no outcome yet.
        self.memfds = list(filter(_pipe_named_by, memfds))

    def set(self, name: str | None, kind: str = "test") -> None:
        """Ends the current mark and begins a new one, unless the name is None or unchanged."""
        if name == self.name:
            return
        self.name = name
        # The kernel adds a running thread's CPU time only at a tick, or when it is asked for it.
        with suppress(Exception):
            thread_time()
        if name is None:
            self.send("end")
            return
        if kind == "test":
            self.test = name
        self.send(kind, name)

    def conclude(self, name: str, outcome: str) -> None:
        """Says how a test has ended. A test that never ran gets its mark now."""
        if name != self.test:
            self.set(name)
        self.test = None
        self.send("conclude", outcome)

    def send(self, verb: str, text: str = "") -> None:
        message = (_VERBS[verb] + text).replace("\0", " ").encode(errors="replace")[:2048] + b"\0"
        # This writes the process's own name back to comm, followed by the message. The kernel
        # uses only the name, so nothing changes, but brood's BPF program sees the whole write.
        with suppress(Exception):
            name = _read("/proc/self/comm")[:-1].ljust(16, b"\0")
            _write("/proc/self/comm", os.O_WRONLY, name + b"brood:mark\0" + message)
        # A brood without BPF learns of a mark a little later, so it is told what the process holds.
        with suppress(Exception):
            for pipe in filter(None, map(_pipe_named_by, self.memfds)):
                sender = b"%s,%d " % (readlink(b"/proc/self"), _private_kibibytes())
                _write(pipe, os.O_RDWR | os.O_NONBLOCK, sender + message)


class StackOffer:
    """Lets a brood with a timeout ask for the stacks of all threads.

    brood sends its signal only to a process that has its file open. The handler is written in C,
    so it also answers while Python is blocked.
    """

    SIGNAL = 57  # This is a real-time signal that no known program uses.

    def __init__(self, memfds: list[str]) -> None:
        self.fd: int | None = None
        links = [link for link in memfds if _leads_to(link, "/memfd:brood:stacks")]
        with suppress(Exception):
            caught = _read("/proc/self/status").partition(b"SigCgt:")[2].split()[0]
            if links and not int(caught, 16) >> (self.SIGNAL - 1) & 1 and self._is_free():
                self.fd = open_fd(links[0], os.O_WRONLY | os.O_APPEND)
                faulthandler.register(self.SIGNAL, self.fd)

    def _is_free(self) -> bool:
        return signal.getsignal(self.SIGNAL) == signal.SIG_DFL

    def withdraw_if_taken(self) -> None:
        """Keeps brood from setting off a handler that the tests have installed since."""
        with suppress(Exception):
            if self.fd is not None and not self._is_free():
                close(self.fd)
                self.fd = None


_memfds = _find_memfds()
_marks = Marks(_memfds)
_stacks = StackOffer(_memfds)
_running: list[pytest.Item] = []
_outcome = "passed"  # This is of the running test's latest try.
_overlapped = False  # Once two tests have run at the same time, no more marks are set.


def _set(name: str | None, kind: str = "test") -> None:
    _stacks.withdraw_if_taken()
    _marks.set(None if _overlapped else name, kind)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Iterator[None]:
    is_file = isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package)
    _set(f"{collector.nodeid} (loading)" if is_file else None, "load")
    yield
    _set(None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    global _outcome, _overlapped
    _outcome = "passed"
    if _running and not _overlapped:
        _overlapped = True
        _marks.send(
            "warn", "pytest runs tests side by side in one process, so they cannot be told apart"
        )
    _running.append(item)
    yield
    _running.remove(item)
    _set(None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    _set(None)  # This gives each rerun of a test its own span.
    # pytest-rerunfailures has the count, also in the worker that replaces a crashed one.
    if _outcome == "failed" or getattr(item, "execution_count", 1) > 1:
        _marks.send("retry", item.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: pytest.FixtureRequest) -> Iterator[None]:
    """Counts a fixture for its test or its file. One with a wider scope gets its own mark."""
    name, kind = request.node.nodeid, "test"
    if fixturedef.scope in ("class", "module"):
        name, kind = name.partition("::")[0], "file"
    elif fixturedef.scope != "function":
        name, kind = f"{fixturedef.scope} fixture {fixturedef.argname}", "fixture"
    before = _marks.name
    _set(name, kind)
    yield
    # Finalizers run in reverse order, so this one sets the mark just before the fixture's teardown.
    request.addfinalizer(lambda: _set(name, kind))
    if _running and before == _running[-1].nodeid:
        _set(before)  # The test requested the fixture while it was running, and now continues.


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    _set(item.nodeid)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    global _outcome
    result = yield
    with suppress(Exception):
        report = result.get_result()
        if report.failed or report.when == "setup":
            _outcome = report.outcome
        elif report.when == "call" and _outcome != "failed":
            # pytest calls an expected failure skipped, although the test has run.
            _outcome = "passed" if hasattr(report, "wasxfail") else report.outcome
        if report.when == "teardown" and not _overlapped:
            _marks.conclude(item.nodeid, _outcome)
            _set(None)  # A delay before a rerun is no part of the test.


def _idle_bytes_reader() -> Callable[[], int]:
    """Returns a function that tells how much freed memory glibc's malloc keeps for reuse."""
    with suppress(Exception):
        import ctypes

        class Statistics(ctypes.Structure):
            _fields_ = [("before", ctypes.c_size_t * 8), ("idle", ctypes.c_size_t),
                        ("after", ctypes.c_size_t)]

        mallinfo2 = ctypes.CDLL(None).mallinfo2
        mallinfo2.restype = Statistics
        return lambda: int(mallinfo2().idle)
    return lambda: 0


def _watch_last_collection() -> None:
    """Python collects garbage once more as it exits, which shows brood what the tests have kept."""
    # pytest has left the last failure here, with the locals of its test.
    for name in ("last_type", "last_value", "last_traceback", "last_exc"):
        vars(sys).pop(name, None)
    idle_bytes = _idle_bytes_reader()

    def report(phase: str, info: dict[str, int]) -> None:
        if phase == "stop" and info["generation"] == 2:
            _marks.send("collected", f"0 {idle_bytes()}")

    gc.callbacks.append(report)


def pytest_unconfigure() -> None:
    atexit.register(_watch_last_collection)
