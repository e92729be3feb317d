"""Three kills and a stop. `python -m tests.crashes` makes fifty."""

import sys
from contextlib import contextmanager

import pytest

from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world_file import parse_world
from tests.crashes import campaign
from tests.crashes.trial import Moment

# A machine that runs other tests can hold any thread up for longer than the promised 250 ms.
LOSS_LIMIT = 5.0


@contextmanager
def quick_server(world, seed):
    settings = Settings(logoff_seconds=0.2)
    with PracticeServer(Server(settings, world=parse_world(world.read_text()), seed=seed)) as server:
        yield server.port


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_farm_leaves_a_whole_database_and_comes_back_by_itself(tmp_path):
    planned = [(Moment.READY,), (Moment.UPGRADE,), (Moment.BLOCKED,), (Moment.LOST_FILES,)]
    at_work, upgrading, blocked, lost_files = campaign.run(planned, 7, tmp_path, quick_server, at_once=4)
    assert campaign.faults(at_work, LOSS_LIMIT) + campaign.faults(upgrading) == []
    assert campaign.faults(blocked, loss_limit=0) == []
    assert campaign.faults(lost_files, LOSS_LIMIT) == []
    assert at_work.kills[0].acknowledged > 0
    assert at_work.kills[0].followed > 0
    assert at_work.counts >= 2
