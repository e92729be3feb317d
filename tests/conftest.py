import compileall
import gc
import os
import shutil
import sys
from itertools import groupby
from unittest.mock import patch

import pytest
import structlog
from hypothesis import HealthCheck, settings
from structlog.testing import capture_logs

from tests.virtual import Rig

# Every run draws the same examples, and none fails for being slow. For more: --hypothesis-profile=long
settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=1000)
settings.load_profile("quick")

LONG = tuple(
    f"tests/{folder}/" for folder in ("crashes", "dashboards", "docs", "end_to_end", "released", "simulation")
)
"""The folders that hold most of the tests that take several seconds."""


def pytest_configure(config):
    """Compile the product once. Where Python writes no bytecode, each process of each test would."""
    if not hasattr(config, "workerinput"):
        for package in ("actors", "farm"):
            compileall.compile_dir(config.rootpath / package, quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Let the workers share compiled tests, and keep all that is imported from the garbage collector."""
    gc.disable()
    try:
        with patch.object(sys, "dont_write_bytecode", new=False):
            return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Start each worker on long tests, so that none ends alone. Each is given an equal run of the list."""
    if not hasattr(config, "workerinput"):
        return
    workers = config.workerinput["workercount"]
    long = (item for item in items if item.nodeid.startswith(LONG))
    files = [list(tests) for _, tests in groupby(long, key=lambda item: item.path)]
    short = [item for item in items if not item.nodeid.startswith(LONG)]
    total, ordered = len(items), []
    for worker in range(workers):
        ordered += (item for tests in files[worker::workers] for item in tests)
        room = max(0, total * (worker + 1) // workers - len(ordered))
        ordered += short[:room]
        del short[:room]
    items[:] = ordered


@pytest.fixture
def logs():
    """What the farm logs, as dictionaries."""
    structlog.reset_defaults()
    with capture_logs() as captured:
        yield captured


@pytest.fixture
def new_rig(logs):
    """Makes rigs, and checks afterwards that no owner raised in any of them."""
    rigs = []

    def make(**options):
        rigs.append(Rig(**options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.discard()
    assert [line for line in logs if line["event"] in {"an owner raised", "a command failed"}] == []


@pytest.fixture
def rig(new_rig):
    return new_rig()


@pytest.fixture(scope="session")
def program():
    """Finds a program that pip cannot install. Without it a test is skipped, or fails in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            give_up = pytest.fail if "CI" in os.environ else pytest.skip
            give_up(f"{name} is not on PATH; .ci/run shows how to install it")
        return path

    return find
