from __future__ import annotations

import gc
import os
import re
import sys
import warnings
from contextlib import suppress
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


def _pipe_behind(sign: str) -> str | None:
    """A brood that polls /proc has a descriptor whose name gives its pipe."""
    with suppress(OSError):
        if match := re.match(r"/memfd:brood:marks:(\d+)", readlink(sign)):
            return f"{sign.rpartition('/')[0]}/{match[1]}"
    return None


def _is_brood(pid: str) -> bool:
    """A brood that runs a job has a thread with this name."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                if _read(f"/proc/{pid}/task/{thread}/comm") == b"brood:run\n":
                    return True
    return False


# The first byte of a message that begins a mark says what the mark is for.
_VERBS = {"test": "t", "file": "f", "load": "l", "fixture": "x"}


class Marks:
    """Sets the marks of this process. Its methods never raise, and never wait for brood."""

    def __init__(self) -> None:
        self.name: str | None = None
        self.rss_at_start = 0
        self.began = monotonic()
        self.seconds_collecting = 0.0
        self.signs: list[str] = []
        self.tracked = os.path.exists(os.environ.get("BROOD_SOCKET") or "/run/brood/brood.sock")
        with suppress(Exception):
            pid = "self"
            while pid != "0":
                after_name = _read(f"/proc/{pid}/stat").rpartition(b")")[2]
                with suppress(OSError):
                    links = [f"/proc/{pid}/fd/{fd}" for fd in os.listdir(f"/proc/{pid}/fd")]
                    self.signs += filter(_pipe_behind, links)
                self.tracked = self.tracked or _is_brood(pid)
                pid = after_name.split()[1].decode()

    def set(self, name: str | None, kind: str) -> None:
        """Makes a name the current mark, unless it is already. None is no mark."""
        if name == self.name:
            return
        with suppress(Exception):
            if self.tracked and self.name:
                self.collect_garbage()
            self.rss_at_start = self.rss() if name else 0
        self.name = name
        self.send("-" if name is None else _VERBS[kind] + name)

    def collect_garbage(self) -> None:
        """Garbage would count as kept. A little of it may cost a twentieth of the time."""
        now = monotonic()
        mebibytes = 4 if self.seconds_collecting < (now - self.began) / 20 else 16
        if self.rss() < self.rss_at_start + (mebibytes << 20):
            return
        # What a finalizer warns of or raises must not fail the test that is running.
        hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                gc.collect()
        finally:
            sys.unraisablehook = hook
        self.seconds_collecting += monotonic() - now

    def rss(self) -> int:
        return int(_read("/proc/self/statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def send(self, words: str) -> None:
        message = words.replace("\0", " ").encode(errors="replace")[:2048] + b"\0"
        # The kernel takes only the name, which stays as it is. brood's BPF program reads the rest.
        with suppress(Exception):
            name = _read("/proc/self/comm")[:-1].ljust(16, b"\0")
            _write("/proc/self/comm", os.O_WRONLY, name + b"brood:mark\0" + message)
        with suppress(Exception):
            for pipe in filter(None, map(_pipe_behind, self.signs)):
                _write(pipe, os.O_RDWR | os.O_NONBLOCK, readlink(b"/proc/self") + b" " + message)


_marks = Marks()
_running: list[pytest.Item] = []
_overlapped = False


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
    _set(None)  # A rerun is a span of its own.


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: pytest.FixtureRequest) -> Iterator[None]:
    """A fixture counts for what it serves: one test, one file, or the whole session."""
    name, kind = request.node.nodeid, "test"
    if fixturedef.scope in ("class", "module"):
        name, kind = name.partition("::")[0], "file"
    elif fixturedef.scope != "function":
        name, kind = f"{fixturedef.scope} fixture {fixturedef.argname}", "fixture"
    before = _marks.name
    _set(name, kind)
    yield
    # Finalizers run in reverse, so this one comes just before the fixture's own.
    request.addfinalizer(lambda: _set(name, kind))
    if _running and before == _running[-1].nodeid:
        _set(before)  # The test has asked for the fixture while it ran.


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    _set(item.nodeid)
    yield
