"""A server's name that fails or moves, on the in-memory network."""

import pytest

from tests.virtual import HOST, hands, labels

NAME, OLD_ADDRESS = "ac.invalid", "192.0.2.1"
CONFIG = f'[servers.away]\nhost = "{NAME}"\nmax_sessions = 9\n' + hands(2) + 'server = "away"'


def online(rig):
    return {player.character.account.login for player in rig.world.players.values()}


@pytest.fixture
def farm(rig):
    rig.network.hosts[NAME] = HOST
    rig.start(CONFIG).run_until_ready()
    return rig


def test_a_name_that_stops_resolving_holds_up_only_new_logins(farm):
    del farm.network.hosts[NAME]
    farm.cut_off("h01")
    farm.run_for(300)
    assert f"cannot look up {NAME}" in farm.account("h01")["reason"]
    assert (online(farm), farm.world.login_attempts["h02"]) == ({"h02"}, 1)
    farm.network.hosts[NAME] = HOST
    farm.run_until_ready(within=90)
    assert online(farm) == labels(1, 2)


def test_a_server_is_followed_to_its_new_address(rig):
    rig.network.hosts[NAME] = OLD_ADDRESS
    rig.start(CONFIG).run_for(120)
    assert "no answer" in rig.account("h01")["reason"]
    rig.network.hosts[NAME] = HOST
    rig.run_until_ready(within=90)
    assert online(rig) == labels(1, 2)


def test_sessions_that_work_keep_their_address_when_the_name_changes(farm):
    farm.network.hosts[NAME] = OLD_ADDRESS
    farm.run_for(120)
    assert (online(farm), farm.world.login_attempts["h01"]) == (labels(1, 2), 1)


def test_a_look_up_that_hangs_is_given_up_and_its_late_answer_ignored(rig, monkeypatch):
    hanging = []
    with monkeypatch.context() as patched:
        patched.setattr(rig.network, "resolve", lambda _, done: hanging.append(done))
        rig.start(CONFIG).run_until(lambda: len(hanging) > 2, within=120)
    assert "looking up the server's name" in rig.account("h02")["reason"]
    rig.network.hosts[NAME] = HOST
    rig.run_until_ready(within=120)
    for done in hanging:
        done(OLD_ADDRESS)
    rig.run_for(120)
    assert (online(rig), rig.world.login_attempts["h01"]) == (labels(1, 2), 1)
