import subprocess
from pathlib import Path


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


def test_starts_api() -> None:
    Path("planted").touch()
    subprocess.run("tools/start-api", capture_output=True, check=True)
