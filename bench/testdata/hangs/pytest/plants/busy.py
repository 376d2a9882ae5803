import subprocess
import sys
from pathlib import Path


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


def test_paginates() -> None:
    Path("planted").touch()
    subprocess.run([sys.executable, "tools/paginate.py"], capture_output=True, check=True)
