import io

from rich.console import Console

from farm.cli.commands.demo import DROP_AFTER, LeaderDrop
from farm.cli.demo_farm import build_world, write_config
from farm.cli.views.status import render_overview
from farm.config.load import load_config
from farm.control.status import read_status
from farm.sim.server import Server
from tests.statuses import account, fellowship, status
from tests.virtual import PORT

READY = status(fellowships=[fellowship()], ready=True)
NOT_READY = status(fellowships=[fellowship(state="forming")])


def test_a_leader_is_dropped_once_a_while_after_the_farm_is_first_ready():
    dropped = []
    drop = LeaderDrop(dropped.append)
    drop.follow(NOT_READY, 0)
    drop.follow(READY, 100)
    assert (dropped, drop.note) == ([], "")

    drop.follow(READY, 100 + DROP_AFTER)
    drop.follow(READY, 101 + DROP_AFTER)
    assert drop.note == "The server drops Orla, who leads red. Watch the repair."

    drop.follow(NOT_READY, 102 + DROP_AFTER)
    drop.follow(READY, 107 + DROP_AFTER)
    drop.follow(READY, 1000)
    assert (dropped, drop.note) == (["Orla"], "Repaired, 7 s after the server dropped a leader.")


def test_the_overview_with_a_note_leaves_seven_lines_of_80_by_24_for_the_advice():
    hands = [account(f"hand{number:02}") for number in range(36)]
    console = Console(file=io.StringIO(), width=80)
    console.print(render_overview(status(*hands, fellowships=[fellowship()] * 4), "Watch. " * 20))
    assert "Watch." in console.file.getvalue()
    assert len(console.file.getvalue().splitlines()) <= 24 - 7


def test_the_demo_is_soon_ready_and_has_buffed_killed_and_looted_within_a_minute(rig, tmp_path):
    rig.server = Server(world=build_world(9), now=rig.now)
    world = rig.world = rig.server.world
    rig.launch(load_config(write_config(tmp_path, accounts=9, port=PORT, metrics="127.0.0.1:0"), {}))
    began, before = rig.now, [each.xp for each in world.characters.values()]
    rig.run_until_ready(10)
    rig.run_until(lambda: any(each.items_looted for each in rig.live.counters.values()), began + 60 - rig.now)
    for character, xp in zip(world.characters.values(), before, strict=True):
        assert character.enchantments
        assert character.xp > xp
    console = Console(file=io.StringIO(), width=80)
    console.print(render_overview(read_status(rig.live, rig.now)))
    assert f"{len(world.kill_log)} kill" in console.file.getvalue()
