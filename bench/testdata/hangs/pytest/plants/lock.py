import fcntl
import subprocess
import sys
from pathlib import Path


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


def test_starts_indexer() -> None:
    indexer = subprocess.Popen([sys.executable, "tools/indexer.py"], stdout=subprocess.PIPE)
    assert indexer.stdout and indexer.stdout.readline()


def test_rebuilds_index() -> None:
    Path("planted").touch()
    with open("index.lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
