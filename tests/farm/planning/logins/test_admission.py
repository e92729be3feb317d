from itertools import pairwise

import pytest

from farm.model.facts import OpenSession
from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.transport.packet import Flag, parse_packet
from tests.virtual import PASSWORD, WRONG_PASSWORD, hands


def watch_logins(rig):
    """The time and local port of every LoginRequest."""
    logins = []

    def note(data, port):
        if parse_packet(data).packet.flags & Flag.LOGIN_REQUEST:
            logins.append((rig.now, port))
        return False

    rig.network.drop_up = note
    return logins


def gaps(logins):
    return [round(later - earlier, 6) for (earlier, _), (later, _) in pairwise(logins)]


def test_logins_keep_the_servers_pace(rig):
    logins = watch_logins(rig)
    rig.start(hands(5), server='login_interval = "2s"').run_until_ready()
    assert len(logins) == 5
    assert min(gaps(logins)) >= 2


@pytest.mark.parametrize("seed", range(3))
def test_the_server_never_sees_more_than_the_cap_less_the_reserve(new_rig, seed):
    rig = new_rig(faults=Faults(loss=0.2), seed=seed)
    seen = set()
    rig.always.append(lambda: seen.add(rig.world.live_sessions))
    rig.start(hands(8), server="max_sessions = 6\nreserve = 1")
    rig.run_until(lambda: len(rig.world.players) == 5, within=400)
    rig.run_for(60)
    assert max(seen) == 5
    assert rig.account("h08")["state"] == "queued"
    assert "max_sessions" in rig.account("h08")["reason"]
    assert not rig.status["ready"]


def test_a_wrong_password_is_tried_once_and_leaves_the_others_alone(rig):
    rig.world.add_account("h02", "another")
    rig.start(hands(3)).run_for(600)
    assert rig.world.login_attempts["h02"] == 1
    assert (rig.account("h02")["state"], rig.account("h02")["reason"]) == ("failed", WRONG_PASSWORD)
    assert [rig.account(label)["state"] for label in ("h01", "h03")] == ["in_world"] * 2
    assert not rig.status["ready"]


def test_a_boot_and_a_ban_are_respected_and_quoted(rig):
    rig.start(hands(2)).run_until_ready()
    rig.server.operator.boot("h01", "no bots on Fridays")
    rig.server.operator.ban("h02", 60)
    rig.run_for(600)
    assert rig.account("h01")["reason"] == "booted from the server: no bots on Fridays"
    assert rig.account("h02")["state"] == "failed"
    assert set(rig.world.login_attempts.values()) == {1}


def test_retries_keep_their_distance_and_take_a_new_port_until_the_first_is_in_doubt(rig):
    logins = watch_logins(rig)
    rig.stop_server()
    rig.start(hands(1)).run_for(120)
    assert len(logins) > 3
    assert min(gaps(logins)) >= 3
    assert [port - logins[0][1] for _, port in logins] == [0, 1, 2, 3, 3, 3]
    assert gaps(logins)[-1] > gaps(logins)[0]


def test_one_account_probes_a_full_server_and_the_rest_wait(new_rig):
    rig = new_rig(settings=Settings(max_sessions=2))
    rig.start(hands(6)).run_for(10)
    logins = watch_logins(rig)
    rig.run_for(300)
    assert 3 < len(logins) < 12
    waiting = [account for account in rig.status["accounts"] if account["state"] == "backoff"]
    assert len(waiting) == 4
    assert all(
        "server full" in account["reason"] and "next try in" in account["reason"] for account in waiting
    )

    rig.server.operator.configure(Settings())
    rig.run_until_ready(within=90)


def test_the_farm_returns_after_a_restart_of_the_server(rig):
    rig.start(hands(9, 1)).run_until_ready()
    before = rig.seated()
    rig.stop_server()
    rig.run_for(100)
    assert not rig.status["ready"]
    rig.start_server()
    rig.run_until_ready(within=90)
    assert rig.seated() == before


def test_a_host_that_does_not_resolve_is_named_and_tried_again(rig):
    rig.start('[servers.away]\nhost = "ac.invalid"\nmax_sessions = 4\n' + hands(1) + 'server = "away"')
    rig.run_until_state("h01", "backoff")
    assert "cannot look up ac.invalid" in rig.account("h01")["reason"]
    rig.network.hosts["ac.invalid"] = "127.0.0.1"
    rig.run_until_ready()


def test_the_farm_stands_back_when_a_person_logs_in(rig):
    rig.start(hands(1)).run_until_ready()
    rig.person("[accounts.h01]").run_for(600)
    assert (rig.account("h01")["state"], rig.account("h01")["wanted"]) == ("released", False)
    assert rig.world.login_attempts["h01"] == 2


def test_a_person_who_was_there_first_is_kicked_only_once(rig):
    rig.add("orla", "Orla Venn")
    person = rig.person("[accounts.orla]")
    person.run_until_ready()
    rig.start("[accounts.orla]").run_for(600)
    assert rig.account("orla")["state"] == "released"
    assert rig.world.login_attempts["orla"] == 2


@pytest.mark.parametrize("boots_in_use", [True, False])
def test_after_a_crash_the_farm_knows_the_session_in_the_way_for_its_own(new_rig, boots_in_use):
    rig = new_rig(settings=Settings(boots_in_use=boots_in_use))
    rig.start(hands(3, 1)).run_until_ready()
    rig.run_for(500)
    rig.crash()
    rig.start(hands(3, 1)).run_until_ready(within=100)
    # One account first tries whether the server runs at all.
    assert sum(rig.world.login_attempts.values()) <= 3 * 4 + 1
    assert len(rig.world.characters) == 3


def test_a_crash_long_ago_gives_no_right_to_the_account(rig):
    rig.start(hands(1)).run_until_ready()
    rig.crash()
    rig.run_for(120)
    rig.person("[accounts.h01]").run_until_ready()
    rig.start(hands(1)).run_for(120)
    assert rig.account("h01")["state"] == "released"


def test_a_restart_right_after_a_stop_waits_for_the_server_to_free_the_account(rig):
    rig.start(hands(1)).run_until_ready()
    rig.stop()
    rig.start(hands(1)).run_until_ready()
    assert rig.world.login_attempts["h01"] == 2


def test_a_session_is_on_record_before_its_login_is_sent(rig):
    recorded = []
    rig.network.drop_up = lambda *_: recorded.append(OpenSession in dict(rig.journal.facts.keys()))
    rig.start(hands(1)).run_until_ready()
    assert recorded[0] is True


def test_a_locked_database_does_not_prevent_a_login(rig):
    rig.journal.locked = True
    rig.start(hands(2, 1)).run_until_ready()
    assert len(rig.world.players) == 2


def test_an_on_demand_account_that_no_fellowship_wants_stays_offline(rig):
    rig.start(hands(1) + '[accounts.spare]\nonline = "on-demand"').run_until_ready()
    assert (rig.account("spare")["state"], rig.account("spare")["wanted"]) == ("offline", False)
    assert "spare" not in rig.world.login_attempts


def test_the_login_is_sent_in_lower_case(rig):
    rig.world.add_character(rig.world.add_account("quillon", PASSWORD), "Orla Venn")
    rig.start('[accounts.orla]\nlogin = "QuIllon"').run_until_ready()
    assert rig.world.character("Orla Venn").online


def test_a_disconnect_into_a_lossy_link_does_not_free_its_place(rig):
    rig.start(hands(2), server="max_sessions = 1").run_until_state("h01", "in_world")
    rig.always.append(lambda: rig.world.live_sessions <= 1 or pytest.fail("over the cap"))
    rig.network.drop_up = lambda _data, _port: True
    rig.must("down", target="h01")
    rig.run_for(1)
    rig.network.drop_up = is_disconnect
    assert rig.run_until_state("h02", "in_world", within=120) > 60


def test_a_session_that_a_second_login_did_not_evict_keeps_its_place(new_rig):
    rig = new_rig(settings=Settings(boots_in_use=False))
    rig.start(hands(1) + '[accounts.late]\nonline = "manual"', server="max_sessions = 1").run_until_ready()
    rig.run_for(30)
    rig.network.drop_up = is_disconnect
    rig.must("down", target="h01", wait=30)
    rig.must("up", target="h01")
    rig.run_until(lambda: rig.live.counters["h01"].disconnects["account_in_use"] == 2)
    rig.must("down", target="h01")
    rig.must("up", target="late")
    rig.run_until(lambda: rig.world.login_attempts["late"], within=90)
    assert not rig.world.accounts["h01"].connected


def is_disconnect(data, _port):
    return parse_packet(data).packet.flags == Flag.DISCONNECT


def test_a_login_that_arrived_damaged_keeps_its_place_although_the_next_succeeded(rig, monkeypatch):
    carry = rig.network.carry_up

    def damage_the_first(data, port, address):
        carry(data if rig.world.login_attempts else data[:8] + b"oops" + data[12:], port, address)

    monkeypatch.setattr(rig.network, "carry_up", damage_the_first)
    rig.always.append(lambda: rig.world.live_sessions <= 3 or pytest.fail("over the cap"))
    rig.start(hands(3), server="max_sessions = 3\nlogin_interval = 2").run_until_ready(within=30)
    assert rig.world.login_attempts["h01"] == 2
