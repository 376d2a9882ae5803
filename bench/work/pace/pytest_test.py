"""Tests of several kinds. Each does a fixed amount of work, in units of about a millisecond."""

import hashlib
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor


def compute(units: int) -> int:
    return sum(i * i for i in range(units * 12_000))


def alternate(times: int, units: int, pause: float) -> None:
    for _ in range(times):
        compute(units)
        time.sleep(pause)


def test_computes() -> None:
    compute(350)


def test_sleeps() -> None:
    time.sleep(0.4)


def test_mostly_sleeps() -> None:
    alternate(10, 8, 0.035)


def test_computes_sleeps() -> None:
    alternate(1, 150, 0.4)


def test_brief_processes() -> None:
    subprocess.run(["sh", "-c", "for _ in $(seq 200); do /bin/true; done"], check=True)


def test_threads() -> None:
    # Hashing releases the interpreter's lock, so the threads can run side by side.
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda key: hashlib.pbkdf2_hmac("sha256", key, key, 200_000), [b"a"] * 3))
