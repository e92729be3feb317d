import pytest

from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.processes import Folder


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    yield folder
    folder.close()


@pytest.fixture
def server():
    with PracticeServer(Settings(logoff_seconds=0.2)) as server:
        yield server
