import pytest

from tests.farm.sim.script import Stage


@pytest.fixture
def stage():
    return Stage()
