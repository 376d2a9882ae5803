import subprocess
import time


def test_adds_up() -> None:
    assert sum([1, 2]) == 3


def test_runs_a_tool() -> None:
    assert subprocess.check_output(["echo", "socks"]) == b"socks\n"


def test_waits_a_little() -> None:
    time.sleep(0.2)
