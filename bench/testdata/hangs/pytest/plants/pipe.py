import subprocess
import sys
from pathlib import Path


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


def test_migrates() -> None:
    Path("planted").touch()
    command = [sys.executable, "tools/migrate.py"]
    tool = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert tool.stdout and tool.stdout.read() == b"done\n"
