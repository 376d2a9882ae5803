from __future__ import annotations

import gc
import os
import re
import sys
import warnings
from contextlib import suppress
# These functions are captured now, so that a test that patches os or time does not affect them.
from os import close, open as open_fd, read, readlink, write
from time import monotonic
from typing import Any, Iterator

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


def _pipe_named_by(link: str) -> str | None:
    """Returns the path of brood's pipe for marks, if a link in /proc/PID/fd names one.

    A brood without BPF holds a memfd whose name has the pipe's descriptor number.
    """
    with suppress(OSError):
        if match := re.match(r"/memfd:brood:marks:(\d+)", readlink(link)):
            return f"{link.rpartition('/')[0]}/{match[1]}"
    return None


def _is_brood(pid: str) -> bool:
    """Recognises a brood that runs a job by the name of one of its threads."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                if _read(f"/proc/{pid}/task/{thread}/comm") == b"brood:run\n":
                    return True
    return False


# A message that begins a mark starts with one of these. "-" ends a mark, and "!" is a warning.
_KIND_CODES = {"test": "t", "file": "f", "load": "l", "fixture": "x"}


class Marks:
    """Sets the marks of this process. Its methods never raise, and never wait for brood."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.rss_at_start = 0
        self.began = monotonic()
        self.seconds_collecting = 0.0
        self.memfds: list[str] = []
        # brood may be tracking this process if its agent's socket exists, or it is an ancestor.
        self.tracked = os.path.exists(os.environ.get("BROOD_SOCKET") or "/run/brood/brood.sock")
        with suppress(Exception):
            pid = "self"
            while pid != "0":
                after_name = _read(f"/proc/{pid}/stat").rpartition(b")")[2]
                with suppress(OSError):
                    links = [f"/proc/{pid}/fd/{fd}" for fd in os.listdir(f"/proc/{pid}/fd")]
                    self.memfds += filter(_pipe_named_by, links)
                self.tracked = self.tracked or _is_brood(pid)
                pid = after_name.split()[1].decode()

    def set(self, name: str | None, kind: str) -> None:
        """Ends the current mark and begins a new one, unless the name is None or unchanged."""
        if name == self.name:
            return
        with suppress(Exception):
            if self.tracked and self.name:
                self.collect_garbage()
            self.rss_at_start = self.rss() if name else 0
        self.name = name
        self.send("-" if name is None else _KIND_CODES[kind] + name)

    def collect_garbage(self) -> None:
        """Uncollected garbage would count as memory that the test has kept.

        This collects it if the process has grown by 4 MiB during the mark, or by 16 MiB
        once collecting has taken a twentieth of the run time.
        """
        now = monotonic()
        mebibytes = 4 if self.seconds_collecting < (now - self.began) / 20 else 16
        if self.rss() < self.rss_at_start + (mebibytes << 20):
            return
        # A warning or an exception in a finalizer must not fail the test that is running.
        hook = sys.unraisablehook
        sys.unraisablehook = lambda _: None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                gc.collect()
        finally:
            sys.unraisablehook = hook
        self.seconds_collecting += monotonic() - now

    def rss(self) -> int:
        return int(_read("/proc/self/statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def send(self, text: str) -> None:
        message = text.replace("\0", " ").encode(errors="replace")[:2048] + b"\0"
        # This writes the process's own name back to comm, followed by the message. The kernel
        # uses only the name, so nothing changes, but brood's BPF program sees the whole write.
        with suppress(Exception):
            name = _read("/proc/self/comm")[:-1].ljust(16, b"\0")
            _write("/proc/self/comm", os.O_WRONLY, name + b"brood:mark\0" + message)
        with suppress(Exception):
            for pipe in filter(None, map(_pipe_named_by, self.memfds)):
                _write(pipe, os.O_RDWR | os.O_NONBLOCK, readlink(b"/proc/self") + b" " + message)


_marks = Marks()
_running: list[pytest.Item] = []
_overlapped = False  # Once two tests have run at the same time, no more marks are set.


def _set(name: str | None, kind: str = "test") -> None:
    _marks.set(None if _overlapped else name, kind)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Iterator[None]:
    is_file = isinstance(collector, pytest.Module) and not isinstance(collector, pytest.Package)
    _set(f"{collector.nodeid} (loading)" if is_file else None, "load")
    yield
    _set(None)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    global _overlapped
    if _running and not _overlapped:
        _overlapped = True
        _marks.send("!pytest runs tests side by side in one process, so they cannot be told apart")
    _running.append(item)
    yield
    _running.remove(item)
    if _marks.tracked:
        # pytest would hold on to a failed test's locals until the next test is called.
        for name in ("last_type", "last_value", "last_traceback", "last_exc"):
            vars(sys).pop(name, None)
    _set(None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup() -> None:
    _set(None)  # This gives each rerun of a test its own span.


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
