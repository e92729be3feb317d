"""The orders, against a farm in a process of its own and a practice server on real sockets."""

import pytest

from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PracticeServer
from farm.sim.world.state import World
from tests.end_to_end.user import User
from tests.processes import Folder, eventually
from tests.virtual import PASSWORD

CHARACTERS = {"orla": {"Orla Venn": 50}, "pell": {"Pell Packs": 8}, "ash": {"Ash One": 3, "Ash Two": 4}}
CONFIG = """
[accounts.orla]
[accounts.pell]
[accounts.ash]
character = "ask"
[fellowships.red]
leader = "orla"
members = ["pell"]
"""


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """One farm for all the tests. None leaves a change behind that another looks at."""
    world = World()
    for login, characters in CHARACTERS.items():
        account = world.add_account(login, PASSWORD)
        for name, level in characters.items():
            world.add_character(account, name, level=level)
    folder = Folder(tmp_path_factory.mktemp("commands"))
    with PracticeServer(Server(Settings(logoff_seconds=0.2, recall_seconds=0.2), world=world)) as server:
        folder.configure(server.port, CONFIG)
        try:
            folder.start("run")
            user = User(folder.path)
            user("wait --timeout 60")
            yield user
        finally:
            folder.close()


def test_characters_speak_and_a_tell_reaches_history(farm):
    assert (
        farm("say fellowship:red --channel fellowship --stagger 10ms -- -ready") == "orla: said\npell: said"
    )
    assert farm("tell orla 'Pell Packs' 'café [b]'") == "orla: told Pell Packs"
    assert farm.logged("tell", "Orla Venn tells: café [b]")
    assert farm("tell orla Nobody hello", code=1).startswith("orla: failed: ")


def test_only_cmd_runs_a_server_command(farm):
    assert farm("cmd orla @pop").startswith("orla: Current world population: ")
    assert "cannot be said" in farm("say orla @pop", code=1)


def test_a_bad_target_or_option_is_bad_usage(farm):
    assert 'did you mean "orla"' in farm("look orlo", code=2)
    assert 'did you mean "AllowGive"' in farm("options set orla AllowGiv=off", code=2)


def test_a_character_recalls_and_looks_around(farm):
    assert farm("recall orla lifestone") == "orla: arrived at the lifestone"
    assert eventually(lambda: "Pell Packs player" in farm("look orla"), within=10)
    assert [each["level"] for each in farm.json("look orla,pell")["results"]] == [50, 8]


def test_an_option_is_unsaved_until_it_is_saved(farm):
    farm("options set pell allowgive=no")
    assert "AllowGive on; off for pell pell" in farm("options get orla,pell").splitlines()
    assert farm("options save pell") == "pell: saved"
    assert "AllowGive off" in farm("options get pell").splitlines()
    assert farm.logged("option_flush", "AllowGive=off (save)")


def test_a_roster_is_changed_and_then_chosen_from(farm):
    def roster():
        [result] = farm.json("characters list ash")["results"]
        return [(each["name"], each["deleting"]) for each in result["characters"]]

    farm("characters create ash 'Ash Three'")
    farm("characters delete ash 'Ash One'", typed="Ash One\n")
    assert roster() == [("Ash Three", False), ("Ash Two", False), ("Ash One", True)]
    farm("characters restore ash 'Ash One'")
    assert roster() == [("Ash One", False), ("Ash Three", False), ("Ash Two", False)]
    assert "Ash Two" in farm("characters select ash Nobody", code=1)
    assert farm("characters select ash 'ash two'") == "ash: Ash Two is in the world"
    assert any("Ash Two" in row and "playing" in row for row in farm("characters list").splitlines())


def test_a_manual_change_to_a_fellowship_is_an_override_until_auto(farm):
    def fellows():
        [red] = farm.json("fellowship status red")["fellowships"]
        return {each["name"]: each["leader"] for each in red["fellows"]}

    farm("fellowship leader red pell")
    assert fellows() == {"Orla Venn": False, "Pell Packs": True}
    farm("fellowship dismiss red orla --for 1h")
    assert fellows() == {"Pell Packs": True}
    assert "override: dismiss orla, until 2" in farm("status")
    assert farm.logged("override_changed", "red: dismiss orla, until 2")
    farm("fellowship auto red")
    farm("wait --timeout 60")
    assert "red Orla Venn leader 50" in farm("fellowship status")
    assert "override" not in farm("status")


def test_an_oath_is_sworn_shown_and_broken(farm):
    assert farm("allegiance swear pell orla") == "pell: sworn to Orla Venn"
    assert "Orla Venn (50) Orla Venn (50)" in farm("allegiance show pell")
    assert "Pell Packs (8)" in farm("allegiance info orla pell")
    assert farm.logged("allegiance_changed", "patron: Orla Venn")
    farm("allegiance break pell orla")
    assert "pell Pell Packs (none)" in farm("allegiance show pell")
