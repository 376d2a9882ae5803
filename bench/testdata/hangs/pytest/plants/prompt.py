import subprocess
import sys
from pathlib import Path


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


def test_purges() -> None:
    Path("planted").touch()
    tool = subprocess.Popen([sys.executable, "tools/purge.py"], stdin=subprocess.PIPE)
    assert tool.wait(timeout=600) == 0
