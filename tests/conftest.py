import pytest
import structlog
from structlog.testing import capture_logs

from tests.virtual import Rig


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
