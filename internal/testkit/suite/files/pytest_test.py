"""Runs the tests that plan.json has for this file."""

import json
import pathlib
import time

import pytest

HERE = pathlib.Path(__file__)
PLAN = json.loads(HERE.with_name("plan.json").read_text())
FILE = next(file for file in PLAN["Files"] if HERE.name.startswith(file["Name"] + "_"))
kept = []


@pytest.fixture(scope="module", autouse=True)
def set_up():
    yield b"x" * (FILE["SetUp"] << 20)


@pytest.mark.parametrize("step", FILE["Tests"], ids=lambda step: step["Name"])
def test(step):
    kept.append(b"x" * (step["Keeps"] << 20))
    held = b"x" * (step["Takes"] << 20)
    if PLAN["Objects"]:
        cycle = [held]
        cycle.append(cycle)
    if step["Millis"]:
        time.sleep(step["Millis"] / 1000)
    assert len(held) == step["Takes"] << 20
