"""The farm knows its own sessions, whatever the server and the config do."""

from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from farm.model.facts import OpenSession
from farm.planning.logins.admission import CHANGE_PORT_AT_THE_CAP_AFTER
from farm.planning.logins.ledger import SESSION_TIMEOUT
from farm.sim.settings import Settings
from farm.transport.packet import Flag, parse_packet
from tests.virtual import config_from, hands, respelt


def watch_sessions(rig):
    """Every number of sessions that the server has had."""
    seen = {0}
    rig.always.append(lambda: seen.add(rig.world.live_sessions))
    return seen


def freeze(rig, seconds):
    rig.network.frozen = True
    rig.run_for(seconds)
    rig.network.frozen = False


def respell(rig, host):
    rig.submit_reload(respelt(rig.planner.config, host))
    rig.run_for(30)


def forget_the_port(rig, label):
    """As if the crash had come before it was stored."""
    for key, fact in rig.journal.facts.items():
        if isinstance(fact, OpenSession) and fact.account == label:
            rig.journal.facts[key] = replace(fact, address=None, local_port=None)


def all_in_the_world(rig, count, within=120):
    rig.run_until(lambda: rig.status["ready"] and len(rig.world.players) == count, within)
    assert [account["state"] for account in rig.status["accounts"]] == ["in_world"] * count


@pytest.mark.parametrize("seconds", range(2, 64, 3))
def test_logins_that_waited_in_a_stalled_servers_socket_are_not_taken_for_people(rig, seconds):
    rig.network.frozen = True
    freeze(rig.start(hands(9, 1)), seconds)
    all_in_the_world(rig, 9)


@pytest.mark.parametrize("boots_in_use", [True, False])
@pytest.mark.parametrize("seconds", [10, 21, 25, 40, 60, 135, 170, 590])
def test_the_cap_holds_through_a_stall_and_nobody_is_released(new_rig, seconds, boots_in_use):
    rig = new_rig(settings=Settings(boots_in_use=boots_in_use))
    seen = watch_sessions(rig)
    rig.start(hands(2, 1), server="max_sessions = 2").run_until_ready()
    freeze(rig, seconds)
    rig.run_for(1)
    all_in_the_world(rig, 2, within=200)
    assert max(seen) == 2


def test_with_no_cap_one_account_probes_a_stalled_server_while_sessions_still_seem_well(rig):
    seen = watch_sessions(rig)
    rig.start(
        hands(35) + 'online = "manual"\n[accounts.early]\ncreate = { prefix = "Early" }'
    ).run_until_ready()
    rig.must("up", target="h*")
    freeze(rig, 15)
    assert sum(each.disconnects["no_answer"] > 1 for each in rig.live.counters.values()) == 1
    all_in_the_world(rig, 36)
    assert max(seen) <= 2 * 36


def test_a_stall_is_not_over_because_a_late_attempt_tells_of_a_packet_from_before_it(rig):
    rig.start(hands(2) + 'online = "manual"').run_for(5)
    rig.network.drop_down = lambda data, _port: bool(parse_packet(data).packet.fragments)
    rig.must("up", target="h01")
    rig.run_for(1)
    rig.network.frozen = True
    rig.must("up", target="h02")
    rig.run_until(lambda: rig.status["servers"][0]["problem"])
    problems = set()
    rig.always.append(lambda: problems.add(rig.status["servers"][0]["problem"]))
    rig.run_for(40)
    assert "the server sent no roster" in {
        each.data["reason"] for each in rig.history("state_changed", "h01")
    }
    assert problems == {"no answer from the server"}


def test_the_cap_holds_after_a_crash_that_came_before_a_logins_port_was_stored(rig):
    seen = watch_sessions(rig)
    rig.network.drop_down = lambda *_: True
    rig.start(hands(1), server="max_sessions = 1").run_until(lambda: rig.world.live_sessions)
    rig.crash()
    forget_the_port(rig, "h01")
    rig.network.drop_down = lambda *_: False
    rig.start(hands(1), server="max_sessions = 1")
    all_in_the_world(rig, 1)
    assert max(seen) == 1


def test_an_unanswered_login_shows_a_stall_even_if_its_account_is_no_longer_wanted(rig):
    seen = watch_sessions(rig)
    rig.network.frozen = True
    rig.start(hands(2), server="max_sessions = 1").run_until_state("h01", "connecting")
    rig.must("down", target="h01")
    freeze(rig, 16)
    rig.run_until_state("h02", "in_world", within=60)
    assert max(seen) == 1


def test_a_day_of_silence_leaves_few_logins_in_the_socket_and_few_records(rig):
    ports = set()
    rig.network.drop_up = lambda _data, port: ports.add(port)
    rig.stop_server()
    rig.start(hands(1)).run_for(86400)
    assert len(ports) == len([kind for kind, _ in rig.journal.facts if kind is OpenSession]) < 15


def test_a_full_farm_is_back_at_once_after_a_long_outage(rig):
    rig.start(hands(9, 1), server="max_sessions = 9").run_until_ready()
    rig.stop_server()
    rig.run_for(170)
    rig.start_server()
    rig.run_until(lambda: rig.world.players, within=80)
    assert rig.run_until_ready() < 10


def test_an_account_whose_port_is_blocked_takes_another_although_the_cap_is_full(rig):
    rig.start(hands(1), server="max_sessions = 1").run_until_ready()
    rig.cut_off("h01")
    rig.run_until_state("h01", "backoff")
    assert rig.run_until_ready(within=700) > CHANGE_PORT_AT_THE_CAP_AFTER - 60


@pytest.mark.parametrize("label", ["h01", "h02"])
def test_a_person_who_logs_in_while_the_farm_is_cut_off_is_kicked_only_once(rig, label):
    rig.start(hands(2)).run_until_ready()
    rig.network.drop_up = lambda _data, port: port not in rig.network.foreign_ports
    rig.run_for(150)
    rig.person(f"[accounts.{label}]").run_until_ready()
    before, rig.network.drop_up = rig.world.login_attempts[label], lambda *_: False
    rig.run_for(600)
    assert (rig.account(label)["state"], rig.world.login_attempts[label]) == ("released", before + 1)


def test_a_dead_server_is_named_as_the_cause_with_one_warning(rig):
    rig.start(hands(2), server="max_sessions = 2").run_until_ready()
    rig.stop_server()
    with capture_logs() as lines:
        rig.run_for(300)
    assert not [
        each for each in rig.history("state_changed") if "max_sessions" in (each.data["reason"] or "")
    ]
    assert [line["server"] for line in lines if line["log_level"] == "warning"] == ["home"]
    assert rig.status["servers"] == [{"name": "home", "problem": "no answer from the server"}]


def test_a_reload_that_respells_the_host_is_not_ready_until_everyone_is_back(rig):
    seen = watch_sessions(rig)
    rig.start(hands(3), server="max_sessions = 3").run_until_ready()
    rig.submit_reload(respelt(rig.planner.config, "localhost"))
    rig.run_for(0.1)
    rig.run_until_ready()
    assert [character.logins for character in rig.world.characters.values() if character.online] == [2] * 3
    assert max(seen) == 3


@pytest.mark.parametrize("restart", [False, True])
def test_a_respelt_host_leaves_a_person_alone(rig, restart):
    rig.start(hands(1)).run_until_ready()
    rig.person("[accounts.h01]").run_for(10)
    config = respelt(rig.planner.config, "localhost")
    if restart:
        rig.stop()
        rig.launch(config)
    else:
        rig.submit_reload(config)
    rig.run_for(100)
    assert (rig.account("h01")["state"], rig.world.login_attempts["h01"]) == ("released", 2)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_after_a_kill_the_sessions_of_accounts_that_have_left_the_config_still_count(rig, host):
    seen = watch_sessions(rig)
    rig.start(hands(3), server="max_sessions = 3").run_until_ready()
    rig.crash()
    rig.launch(respelt(config_from(hands(3).replace('"h{', '"other{'), "max_sessions = 3"), host))
    all_in_the_world(rig, 3)
    assert max(seen) == 3


def test_after_a_kill_a_relabelled_account_knows_its_own_session(rig):
    rig.start(hands(1)).run_until_ready()
    rig.crash()
    rig.start('[accounts.renamed]\nlogin = "H01"')
    all_in_the_world(rig, 1)


def test_a_login_that_evicts_a_half_open_session_prolongs_its_place(rig):
    seen = watch_sessions(rig)
    rig.start(
        '[accounts.early]\ncreate = { prefix = "Early" }\n' + hands(2) + 'online = "manual"',
        "max_sessions = 3",
    )
    rig.run_until_ready()
    rig.network.drop_down = lambda data, _: parse_packet(data).packet.headers.connect_request
    rig.must("up", target="h01")
    rig.run_for(2)
    rig.must("down", target="h01")
    rig.network.drop_down = lambda *_: False
    rig.run_for(14.5)
    rig.must("up", target="h*")
    all_in_the_world(rig, 3)
    assert (rig.live.counters["h01"].disconnects["account_in_use"], max(seen)) == (1, 3)


def test_down_with_wait_fails_if_the_server_never_confirms_the_logoff(rig):
    rig.start(hands(1)).run_until_ready()
    rig.server.operator.stall_logoff(next(iter(rig.world.players.values())).name)
    result = rig.one("down", target="h01", wait=120)
    assert (result["ok"], "never confirmed the logoff" in result["detail"]) == (False, True)


@pytest.mark.parametrize("config", [hands(2), hands(2).replace('"h{', '"other{')], ids=["same", "edited"])
@pytest.mark.parametrize("downtime", [1, 100])
def test_the_cap_holds_when_the_farm_is_killed_during_a_stall(rig, config, downtime):
    seen = watch_sessions(rig)
    rig.start(hands(2), server="max_sessions = 2").run_until_ready()
    freeze(rig, 25)
    rig.crash()
    freeze(rig, downtime)
    rig.network.frozen = True
    freeze(rig.start(config, server="max_sessions = 2"), 120)
    all_in_the_world(rig, 2, within=200)
    assert max(seen) == 2


def test_a_session_whose_port_another_account_has_tried_still_counts(rig):
    seen = watch_sessions(rig)
    rig.start(hands(2), server="max_sessions = 2").run_until_ready()
    rig.crash()
    others = hands(3).replace('"h{', '"other{')
    rig.start(others, server="max_sessions = 2").run_for(5)
    rig.reload(others, server="max_sessions = 3")
    all_in_the_world(rig, 3)
    assert max(seen) == 3


def test_a_server_that_has_been_heard_again_is_no_longer_called_silent(rig):
    rig.start(hands(2), server="max_sessions = 2").run_until_ready()
    rig.network.drop_up = lambda data, _: parse_packet(data).packet.flags == Flag.DISCONNECT
    freeze(rig, 25)
    rig.run_for(10)
    assert (rig.status["servers"][0]["problem"], "max_sessions" in rig.account("h02")["reason"]) == (
        None,
        True,
    )


def test_a_respelt_host_neither_lifts_a_boot_nor_brings_back_one_that_was_lifted(rig):
    rig.start(hands(1)).run_until_ready()
    rig.server.operator.boot("h01")
    rig.run_until_state("h01", "failed")
    respell(rig, "localhost")
    assert rig.world.login_attempts["h01"] == 1
    rig.must("up", target="h01", wait=30)
    respell(rig, "127.0.0.1")
    assert rig.account("h01")["state"] == "in_world"


def test_a_person_who_ends_the_logoff_after_a_respelling_is_left_alone_until_the_user_resumes(rig):
    rig.start(hands(1)).run_until_ready()
    rig.submit_reload(respelt(rig.planner.config, "localhost"))
    rig.run_until_state("h01", "logging_off")
    person = rig.person("[accounts.h01]")
    person.run_for(30)
    assert (rig.account("h01")["state"], rig.world.login_attempts["h01"]) == ("released", 2)
    person.stop()
    rig.must("resume", target="h01")
    respell(rig, "127.0.0.1")
    assert rig.account("h01")["state"] == "in_world"


def test_a_boot_that_was_lifted_does_not_come_back_from_before_the_account_left_the_config(rig):
    rig.start(hands(2)).run_until_ready()
    config = rig.planner.config
    rig.server.operator.boot("h02")
    rig.run_until_state("h02", "failed")
    rig.submit_reload(config_from(hands(1)))
    rig.run_for(1)
    rig.submit_reload(respelt(config, "localhost"))
    rig.run_for(30)
    assert rig.account("h02")["state"] == "failed"
    rig.must("up", target="h02", wait=30)
    respell(rig, "127.0.0.1")
    assert rig.account("h02")["state"] == "in_world"


def fail(rig, label):
    """The farm then cannot know whether the session's Disconnect arrived, and counts its place for 65 s."""
    actor = rig.actor(label)
    actor.on_tick = lambda: 1 / 0
    rig.run_until(lambda: actor not in rig.dispatcher.living)


@pytest.mark.parametrize("seconds", [20, 400])
@pytest.mark.parametrize("gives_up", [False, True])
def test_a_place_that_was_given_out_before_a_stall_showed_is_not_probed_from_again(rig, gives_up, seconds):
    seen, ports = watch_sessions(rig), set()
    rig.start(hands(2), server="max_sessions = 2").run_until_ready()
    fail(rig, "h01")
    rig.must("down", target="h01")
    rig.run_for(40)
    rig.network.frozen = True
    rig.network.drop_up = lambda _data, port: ports.add(port)
    fail(rig, "h02")
    rig.run_until_state("h02", "connecting")
    rig.must("up", target="h01")
    if gives_up:
        rig.must("down", target="h02")
    freeze(rig, seconds)
    assert len(ports) == 2
    rig.run_until_state("h01", "in_world", within=200)
    assert max(seen) == 2


def test_an_account_with_a_doubtful_session_on_an_unknown_port_waits_although_a_port_is_spare(rig):
    rig.start(hands(3), server="max_sessions = 3").run_until_ready()
    rig.crash()
    forget_the_port(rig, "h02")
    rig.run_for(100)
    rig.start(hands(3) + '[accounts.h03]\nonline = "manual"', server="max_sessions = 3")
    assert rig.run_until_state("h02", "connecting", within=100) >= SESSION_TIMEOUT


@pytest.mark.parametrize("way", ["logoff", "failure"])
def test_a_session_that_ends_for_another_reason_in_a_stall_shows_the_stall_all_the_same(rig, way):
    seen = watch_sessions(rig)
    rig.start(hands(2), server="max_sessions = 1").run_until_state("h01", "in_world")
    rig.network.drop_up = lambda data, _: parse_packet(data).packet.flags == Flag.DISCONNECT
    rig.network.frozen = True
    if way == "failure":
        rig.run_for(5)
        fail(rig, "h01")
    rig.must("down", target="h01")
    freeze(rig, 40)
    rig.run_until_state("h02", "in_world", within=300)
    assert max(seen) == 1
