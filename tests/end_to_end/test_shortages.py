"""A real farm that runs out of descriptors and of disk. The limits are set on its process alone."""

import re
import sys
from urllib.request import urlopen

import pytest

from actors.descriptors import OWN, SPARE
from farm.app import Farm
from farm.config.load import load_config
from farm.control.lock import StartError
from tests.processes import eventually
from tests.virtual import hands

if sys.platform != "linux":
    pytest.skip("only Linux can limit another process", allow_module_level=True)

import resource


def test_a_config_that_cannot_fit_the_descriptor_limit_is_refused(folder, monkeypatch):
    folder.configure(9000, hands(40))
    monkeypatch.setattr("resource.getrlimit", lambda _: (100, 100))
    with pytest.raises(StartError, match=r"open files is 100, and this farm needs 104.*ulimit -n"):
        Farm(load_config(folder.path / "farm.toml", {}), {})
    assert not (folder.path / "farm.state").exists()


def test_a_farm_short_of_descriptors_and_then_of_disk_says_so_and_carries_on(folder, user, server):
    server_keys, metrics = f"{server.port}\nlogin_interval = 0.001", '"127.0.0.1:0"'
    folder.configure(server_keys, hands(1), metrics)
    farm = folder.start("run")
    resource.prlimit(farm.pid, resource.RLIMIT_NOFILE, (OWN + SPARE + 1,) * 2)
    folder.configure(server_keys, hands(45), metrics)
    assert "this farm needs 109" in user("reload")
    user.logged("state_changed", "cannot open a socket: the limit of 65 open files")
    assert any("ulimit -n" in (account["reason"] or "") for account in user.json("status")["accounts"])

    room = resource.prlimit(farm.pid, resource.RLIMIT_FSIZE)
    wal = folder.path / "farm.state" / "history.db-wal"
    eventually(lambda: user.json("status")["accounts"][0]["state"] == "in_world")
    resource.prlimit(farm.pid, resource.RLIMIT_FSIZE, (log_size := len(folder.log) + 20_000, room[1]))
    assert wal.stat().st_size > log_size
    user("options set h01 AutoRepeatAttack=off")
    eventually(lambda: "History is not being written: the disk" in user("status"))
    eventually(lambda: "history cannot be written" in folder.log)
    with urlopen(re.search(r"http://127[^']+", folder.log)[0]) as response:  # noqa: S310
        assert re.search(
            r'^farm_queue_depth\{queue="history"\} [1-9]', response.read().decode(), re.MULTILINE
        )

    resource.prlimit(farm.pid, resource.RLIMIT_FSIZE, room)
    user.logged("option_set", "AutoRepeatAttack")
    eventually(lambda: user.json("status")["history"] == {"problem": None, "queued": 0, "dropped": 0})
