import os
import shutil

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
