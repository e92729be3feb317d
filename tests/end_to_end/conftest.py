import pytest

from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from tests.end_to_end.user import User
from tests.processes import Folder


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    yield folder
    folder.close()


@pytest.fixture
def user(folder, logs):  # noqa: ARG001
    """A farm in this process logs to `logs`, since the output of a command would otherwise take it in."""
    return User(folder.path)


@pytest.fixture
def server():
    with PracticeServer(Settings(logoff_seconds=0.2)) as server:
        yield server
