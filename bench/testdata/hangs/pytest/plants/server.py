import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

import pytest


def test_has_no_orders() -> None:
    assert not list(Path().glob("*.order"))


@pytest.fixture(scope="session")
def api() -> Iterator[str]:
    with subprocess.Popen([sys.executable, "tools/api.py"], stdout=subprocess.PIPE) as server:
        assert server.stdout and server.stdout.readline()
        yield "http://127.0.0.1:" + os.environ["PORT"]
        server.kill()


def test_is_healthy(api: str) -> None:
    assert urlopen(api + "/health").status == 200


def test_lists_orders(api: str) -> None:
    Path("planted").touch()
    assert urlopen(api + "/orders").status == 200
