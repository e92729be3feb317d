"""Whole load tests against a practice server whose delays are known."""

from itertools import pairwise

import pytest

from farm.loadtest.compare import caveats, differences
from farm.loadtest.page import render_page
from farm.loadtest.scenario import Role
from farm.runtime.world.appraiser import DELAY
from farm.sim import dispatch
from farm.sim.link import Faults, Link
from farm.sim.settings import Settings
from farm.transport.packet import parse_packet
from farm.wire.appraisal import Appraise
from farm.wire.buffer import Direction
from farm.wire.creation import CreateRequest
from farm.wire.login import EnterWorldRequest
from tests.loads import LoadRun, scenario
from tests.virtual import carries

EVERYTHING = "idle=1,chat=2,fellowship=2,relog=1"


def failures_in(report):
    return sum(timings.failures for timings in report.measures.values())


def about(seconds):
    """The server flushes every 5 ms, and events are stamped to the millisecond."""
    return pytest.approx(seconds + 0.002, abs=0.0035)


def test_an_added_delay_shows_in_every_measure(new_rig):
    planned = scenario(EVERYTHING, count=6, hold=40)
    quick, slow = (LoadRun(new_rig(faults=Faults(delay=d)), planned).report() for d in (0.01, 0.11))
    for measure in ("action", "tell", "say"):
        assert (quick.measures[measure].p50, slow.measures[measure].p50) == (about(0.02), about(0.22))
    for measure in ("create", "enter_world", "fellowship"):
        assert slow.measures[measure].p50 >= quick.measures[measure].p50 + 0.19
    assert slow.measures["handshake"].p50 >= 2 * 0.22
    assert [slow.measures[each].count for each in ("handshake", "create", "enter_world")] == [7, 6, 7]
    assert slow.measures["fellowship"].count >= 2
    assert (failures_in(slow), slow.disconnects, slow.warnings, slow.passed) == (0, {}, [], True)
    changes = {each.figure: each.change for each in differences(quick, slow)}
    assert (changes["action.p50"], changes["action.failures"]) == (pytest.approx(10, abs=1), 0)
    assert not any("differ" in caveat for caveat in caveats(quick, slow))


def test_a_stall_shows_in_full_and_in_every_request_that_was_due_during_it(new_rig):
    planned = scenario(count=10, hold=38)
    calm = LoadRun(new_rig(), planned).report()
    run = LoadRun(new_rig(), planned).at(10).stall(10)
    report = run.report("action.p90>1s", "action.p50>1s")
    samples = list(run.runner.ledger.samples["action"])
    stalled = [each for each in samples if 10 < each.due < 20]
    assert len(samples) == calm.measures["action"].count
    assert [each.due + each.seconds for each in stalled] == [about(20)] * len(stalled)
    assert report.measures["action"].max > 9
    assert ([each.met for each in report.thresholds], report.passed) == ([False, True], False)
    assert not report.farm.bottleneck


def test_a_login_and_a_formation_that_a_stall_holds_up_are_timed_from_when_they_were_due(rig):
    run = LoadRun(rig, scenario("fellowship=1,idle=1", ramp=8, hold=40)).at(5).stall(2.5).at(20).stall(14)
    report = run.report()
    assert 7.5 - 6 <= report.measures["handshake"].max < 2
    (stalled,) = [each for each in run.runner.ledger.samples["fellowship"] if 20 < each.due < 34]
    assert 34 < stalled.due + stalled.seconds < 34.3
    assert failures_in(report) == 0


@pytest.mark.parametrize("check", [0.02, 0.1, 0.25, 0.4, 2.0])
def test_a_handshake_takes_as_long_as_the_server_takes_over_the_password(new_rig, check):
    rig = new_rig(settings=Settings(password_check_seconds=check, database_seconds=0))
    report = LoadRun(rig, scenario(count=1, hold=3)).report()
    of_the_server = report.measures["handshake"].max - report.farm.login_wait.max
    # The roster is in the server's fifth packet, and they leave 5 ms apart.
    assert check <= of_the_server - 0.02 + 1e-6 <= check + max(0.005, 0.02 * check) + 0.001


def test_the_repeats_of_a_handshake_thin_out(new_rig):
    rig, repeats = new_rig(settings=Settings(password_check_seconds=10)), []
    rig.network.drop_up = lambda data, _: parse_packet(data).packet.headers.cookie and repeats.append(rig.now)
    LoadRun(rig, scenario(count=1, hold=0)).report()
    assert (len(repeats) < 250, repeats[-1] - repeats[-2]) == (True, pytest.approx(0.2, abs=0.01))


@pytest.mark.parametrize(
    ("first", "measure", "count"),
    [(None, "handshake", 2), (CreateRequest, "create", 1), (EnterWorldRequest, "enter_world", 1)],
)
def test_a_long_stall_at_any_stage_of_a_login_is_a_slow_request(new_rig, first, measure, count):
    rig, sent = new_rig(settings=Settings(session_timeout_seconds=200)), []
    rig.network.drop_up = lambda data, _: (
        (first is None or carries(data, first, Direction.TO_SERVER)) and sent.append(data)
    )
    rig.network.up = Link(Faults(delay=0.01))
    run = LoadRun(rig, scenario(count=count, ramp=0, hold=0, timeout=90))
    rig.run_until(lambda: sent)
    report = run.stall(80).report()
    assert 80 <= report.measures[measure].max < 80.2
    assert (failures_in(report), report.disconnects) == (0, {})


def test_a_stall_beyond_all_of_the_farms_own_limits_is_slow_and_no_failure(new_rig):
    rig = new_rig(settings=Settings(session_timeout_seconds=200))
    report = LoadRun(rig, scenario(EVERYTHING, count=6, hold=50, timeout=150)).at(15).stall(130).report()
    assert (failures_in(report), report.disconnects) == (0, {})
    for measure in ("handshake", "enter_world", "action", "tell", "say", "fellowship"):
        assert 90 < report.measures[measure].max < 150, measure


def test_a_lost_login_is_tried_again_once_the_server_is_known_to_answer_others(rig):
    run, lost = LoadRun(rig, scenario(count=2, ramp=10)).at(4), []
    rig.network.drop_up = lambda data, _: (
        parse_packet(data).packet.headers.login and not lost and not lost.append(data)
    )
    report = run.report()
    assert (failures_in(report), report.disconnects) == (0, {"no_answer": 1})
    assert 3 < report.measures["handshake"].max < 12


@pytest.mark.parametrize("count", [1, 2])
def test_a_lost_login_is_tried_again_if_there_is_no_other_session_to_tell_by(rig, count):
    lost = []
    rig.network.drop_up = lambda data, _: not lost and not lost.append(data)
    report = LoadRun(rig, scenario(count=count, ramp=40, hold=0, timeout=15)).report()
    assert (failures_in(report), report.disconnects, report.entered) == (0, {"no_answer": 1}, count)
    assert 3 < report.measures["handshake"].max < 12


def test_a_lone_login_outlasts_a_stall_by_its_retries(rig):
    report = LoadRun(rig, scenario(count=1, ramp=0, hold=0)).stall(30).report()
    assert (failures_in(report), 30 <= report.measures["handshake"].max < 40) == (0, True)


def test_a_server_that_is_not_there_does_not_hold_up_the_end(rig):
    rig.stop_server()
    report = LoadRun(rig, scenario(ramp=8, timeout=10)).report()
    assert "not done within 10 s: waiting for the roster" in report.measures["handshake"].reasons
    assert report.warnings[1].startswith("No answer came from the server.")
    began = rig.now
    rig.stop()
    assert rig.now - began <= 3


def test_requests_to_a_server_that_has_died_fail_and_cannot_pass_a_threshold(rig):
    run = LoadRun(rig, scenario("chat=1", hold=100, timeout=10)).at(10)
    rig.stop_server()
    report = run.report("action.p50>1h", "tell.failures>10%", "disconnects>0")
    assert [each.met for each in report.thresholds] == [False] * 3
    assert report.measures["action"].p50 is None
    assert set(report.measures["action"].reasons) >= {
        "not done within 10 s",
        "the account had lost its place in the world",
    }
    assert sum(report.disconnects.values()) >= 4
    assert 'class="failure"' in render_page(report)


def test_a_login_that_is_turned_away_fails_both_measures_with_the_reason(new_rig):
    report = LoadRun(new_rig(settings=Settings(max_sessions=3)), scenario(timeout=5)).report(
        "enter_world.max>1m"
    )
    assert (report.measures["handshake"].failures, report.measures["enter_world"].failures) == (1, 1)
    assert "full" in next(iter(report.measures["handshake"].reasons))
    assert (report.entered, report.passed) == (3, False)
    assert "1 of the accounts never entered" in report.warnings[0]


@pytest.mark.parametrize("settings", [None, Settings(auto_create=False)])
def test_a_run_that_nobody_can_enter_ends_early_and_fails(new_rig, settings):
    rig = new_rig(settings=settings or Settings())
    if settings is None:
        rig.stop_server()
    report = LoadRun(rig, scenario(hold=500)).report("action.p95>1s")
    assert (report.cut_short, report.passed) == ("no account could enter the world", False)
    assert report.seconds < 61
    assert report.thresholds[0].found == "no samples"
    assert "None was due" in render_page(report)


def test_the_farms_own_pacing_is_not_charged_to_the_server(rig):
    planned = scenario("relog=1", count=4, ramp=0, hold=70)
    report = LoadRun(rig, planned, "login_interval = 2\nmax_sessions = 4").report()
    logins = [entry.time for entry in rig.history("state_changed") if entry.data["to"] == "connecting"]
    assert min(later - earlier for earlier, later in pairwise(logins)) >= 2
    assert report.measures["handshake"].count == len(logins) > 6
    assert report.measures["handshake"].max < 0.4
    assert report.farm.login_wait.max <= 0.021
    assert (failures_in(report), report.disconnects) == (0, {})


def test_a_run_waits_out_the_sessions_that_a_killed_one_has_left(rig):
    planned = scenario("fellowship=1", count=2, hold=5)
    LoadRun(rig, planned).at(5)
    rig.crash()
    report = LoadRun(rig, planned).report()
    assert (failures_in(report), report.disconnects, report.seconds) == (0, {}, 7)
    assert report.measures["handshake"].max < 0.4
    assert ("create" in report.measures, report.measures["fellowship"].count) == (False, 1)


def test_a_farm_that_was_held_up_says_so(rig):
    run = LoadRun(rig, scenario()).at(5)
    rig.clock.time += 8
    report = run.report()
    assert report.farm.lateness.max > 3
    assert "The farm was the bottleneck: it began requests up to" in report.warnings[0]


def test_a_farm_that_fills_its_core_says_so(rig):
    report = LoadRun(rig, scenario(), cpu=lambda: 0.95 * min(rig.now, 1010)).report()
    assert (report.farm.cpu_peak, report.farm.bottleneck) == (0.95, True)
    assert report.farm.cpu_mean < 0.5


def test_a_run_that_is_cut_short_in_a_stall_counts_what_was_waiting(rig):
    run = LoadRun(rig, scenario(hold=500)).at(10)
    rig.server = None
    run.at(20).actor.stop(block=False)
    report = run.report()
    assert (report.cut_short, report.passed, report.seconds) == ("interrupted", False, 20)
    assert list(report.measures["action"].reasons) == ["still waiting when the run was cut short"]


def test_each_sample_has_the_sessions_that_were_online(rig):
    report = LoadRun(rig, scenario(count=5, ramp=10)).report()
    assert [each.at for each in report.measures["handshake"].by_online] == [0, 1, 2, 3, 4]
    assert report.measures["action"].by_online[-1].at == report.timeline[-1].online == 5


def test_the_seed_decides_the_run(new_rig):
    def dues(seed):
        run = LoadRun(new_rig(), scenario("idle=1,chat=1", hold=10, seed=seed))
        run.report()
        return [each.due for samples in run.runner.ledger.samples.values() for each in samples]

    assert dues(7) == dues(7) != dues(8)


def test_the_servers_words_stay_text_on_the_page(rig):
    report = LoadRun(rig, scenario(count=1, hold=5)).report()
    timings = report.measures["action"].model_copy(update={"reasons": {"<script>alert(1)</script>": 1}})
    page = render_page(report.model_copy(update={"measures": {"action": timings}, "server": "<img src=x>"}))
    assert "&lt;script&gt;" in page
    assert not any(word in page for word in ("<script", "<img", "http:", "https:", "url("))
    assert "monsters" in page


def test_a_stall_during_the_handshakes_shows_in_entering_the_world(rig):
    report = LoadRun(rig, scenario(count=10, ramp=20)).at(3).stall(15).report("enter_world.p95>5s")
    assert report.measures["enter_world"].max > report.measures["handshake"].max > 13
    assert not report.passed


@pytest.mark.parametrize(("cap", "held_back"), [("max_sessions = 4", True), ("max_sessions = 5", False)])
def test_a_login_that_the_farm_holds_back_for_want_of_a_place_draws_a_warning(rig, cap, held_back):
    run, lost = LoadRun(rig, scenario("relog=1,idle=3", hold=60), cap).at(18), []
    port = rig.actor(*run.runner.scenario.playing(Role.RELOG))._socket.port  # noqa: SLF001
    rig.network.drop_up = lambda data, source: (
        source == port and parse_packet(data).packet.fragments and not lost and not lost.append(data)
    )
    report = run.report()
    assert (report.measures["handshake"].max > 30, report.farm.login_wait.max > 30) == (held_back, held_back)
    assert any("it held a login back" in warning for warning in report.warnings) == held_back


def test_a_relog_that_a_frozen_farm_has_missed_is_no_failure_of_the_server(rig):
    run = LoadRun(rig, scenario("relog=1", count=1, ramp=0, hold=60)).at(22)
    rig.clock.time += 16
    report = run.report()
    assert (failures_in(report), report.farm.bottleneck) == (0, True)


def test_the_copies_of_a_line_stay_in_their_accounts(rig):
    published = []
    rig.feed.listen(lambda event: published.append(event["kind"]), for_chat=False)
    report = LoadRun(rig, scenario("chat=1", hold=40)).report()
    assert report.measures["say"].count > report.measures["say"].failures == 0
    assert ("tell" in published, "chat" in published) == (True, False)


def test_a_comparison_warns_when_only_one_run_made_characters(rig):
    report = LoadRun(rig, scenario(count=1, hold=5)).report()
    measures = {name: each for name, each in report.measures.items() if name != "create"}
    later = report.model_copy(update={"measures": measures})
    assert [
        any("made characters" in each for each in caveats(report, other)) for other in (later, report)
    ] == [True, False]


@pytest.mark.parametrize("wiped", [False, True], ids=["a first run", "after the server was wiped"])
@pytest.mark.parametrize(
    ("lost", "creations_failed", "obstacle"),
    [
        (CreateRequest, 4, "creating a character"),
        (EnterWorldRequest, 0, "waiting for the server to let the character in"),
    ],
)
def test_a_login_that_hangs_names_its_stage(rig, wiped, lost, creations_failed, obstacle):
    planned = scenario(ramp=1, timeout=5)
    if wiped:
        LoadRun(rig, planned).report()
        rig.stop()
        rig.run_for(5)
        for account in rig.world.accounts.values():
            account.characters.clear()
    rig.network.drop_up = lambda data, _: carries(data, lost, Direction.TO_SERVER)
    measures = LoadRun(rig, planned).report().measures
    assert (measures["create"].count, measures["create"].failures) == (4, creations_failed)
    assert {reason.partition(": ")[2] for reason in measures["enter_world"].reasons} == {obstacle}


def test_the_characters_appraise_nothing(rig, monkeypatch):
    def give_each_an_item():
        for player in rig.world.players.values():
            if not player.character.items:
                rig.server.operator.give(player.name, "Ring")

    asked = []
    monkeypatch.setitem(dispatch.IN_WORLD, Appraise, lambda _shard, _player, action: asked.append(action))
    rig.always.append(give_each_an_item)
    LoadRun(rig, scenario(count=2, hold=2 * DELAY)).report()
    assert asked == []
