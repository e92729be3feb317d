import pytest

from tests.farm.cli.top.console import StagedFarm


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("farm.cli.top.link.POLL_INTERVAL", 0.05)
    monkeypatch.setattr("farm.cli.top.app.FRAME_INTERVAL", 0.02)


@pytest.fixture
def farm(tmp_path):
    farm = StagedFarm(tmp_path)
    farm.start()
    yield farm
    farm.stop()
