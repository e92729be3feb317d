"""Load tests whose bots play, judged by what the practice server got."""

from collections import Counter
from itertools import count

import pytest

from farm.loadtest.compare import differences
from farm.loadtest.page import render_page
from farm.sim import dispatch
from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.sim.world import sight
from farm.sim.world.creatures import Camp
from farm.sim.world.geography import START, shifted
from farm.transport.patience import Patience
from farm.wire.buffer import Direction
from farm.wire.combat import MeleeAttack
from farm.wire.magic import CastTargetedSpell
from farm.wire.movement import AutonomousPosition
from tests.loads import LoadRun, save_route, scenario
from tests.virtual import carries, hands

ALL = "move=1,cast=1,hunt=1"
REQUESTS = {"position": AutonomousPosition, "cast": CastTargetedSpell, "attack": MeleeAttack}


@pytest.fixture
def play(tmp_path):
    """Starts a run with a ring for the movers, and a way to a camp of monsters that die at one blow."""
    save_route(tmp_path, "ring", "circular", (0, 0), (-12, 0), (-12, 12), (0, 12), (0, 1))
    save_route(tmp_path, "far", "linear", (0, 90), (20, 90))
    save_route(tmp_path, "camp", "once", (0, 0), (15, 0))

    def start(rig, mix=ALL, *, monsters=8, route="ring", **more):
        if monsters:
            camp = Camp(
                position=shifted(START, 30, 0, 0),
                name="Rat",
                count=monsters,
                level=1,
                fights=False,
                respawn=5,
            )
            rig.server.operator.add_camp(camp)
        more = {"count": len(mix.split(",")), "hold": 30, "hunt_route": "camp"} | more
        return LoadRun(rig, scenario(mix, route=route, **more), routes=tmp_path)

    return start


@pytest.fixture
def received(monkeypatch):
    """How many requests of each measure the server has had."""
    counts = Counter()
    for measure, kind in REQUESTS.items():

        def counting(shard, player, action, measure=measure, handle=dispatch.IN_WORLD[kind]):
            counts[measure] += 1
            handle(shard, player, action)

        monkeypatch.setitem(dispatch.IN_WORLD, kind, counting)
    return counts


def only(rig):
    (player,) = rig.world.players.values()
    return player.name


def reasons(report, mix):
    return [each.reason for each in report.play[mix].obstacles]


def test_new_characters_leave_the_academy_and_play_and_every_request_is_timed(new_rig, play, received):
    rig = new_rig(settings=Settings(academy=True))
    run = play(rig, hold=60).at(62)
    got = dict(received)
    report = run.report("position.p99>100ms", "hunt.not_playing>80%", "move.not_playing>1%")
    assert {name: report.measures[name].count for name in REQUESTS} == got
    assert min(got.values()) >= 3
    assert not any(timings.failures for timings in report.measures.values())
    assert [each.played for each in report.play.values()] == [1, 1, 1]
    assert reasons(report, "move")[0] == "leaving the Training Academy"
    assert [each.met for each in report.thresholds] == [True, True, False]
    assert (list(rig.world.warnings), max(each.playing for each in report.timeline)) == ([], 3)


def test_without_a_route_a_bot_hunts_where_the_academy_lets_it_out(new_rig, play):
    rig = new_rig(settings=Settings(academy=True))
    report = play(rig, "hunt=1", hunt_route=None, hold=40).report()
    assert (report.passed, report.play["hunt"].played) == (True, 1)
    assert {each.name for each in rig.world.kill_log} == {"Rat"}


def test_each_measure_of_play_is_one_round_trip(new_rig, play):
    quick, slow = (play(new_rig(faults=Faults(delay=d)), hold=20).report() for d in (0.01, 0.11))
    for report, round_trip in ((quick, 0.02), (slow, 0.22)):
        for measure in REQUESTS:
            # The server moves a character in its next tick.
            assert (
                round_trip
                <= report.measures[measure].p50
                <= report.measures[measure].max
                <= round_trip + 0.04
            ), measure
    assert (slow.passed, slow.warnings) == (True, [])
    changes = {each.figure: each for each in differences(quick, slow)}
    assert changes["cast.p50"].change > 5
    assert changes["move.not_playing"].after < 0.1
    page = render_page(slow)
    assert all(f"<h2>{heading}</h2>" in page for heading in (*REQUESTS, "Who played"))
    assert "stood still" not in page


@pytest.mark.parametrize(
    ("mix", "measure"), [("move=1", "position"), ("cast=1", "cast"), ("hunt=1", "attack")]
)
def test_a_long_stall_is_a_slow_request(new_rig, play, mix, measure):
    rig = new_rig(settings=Settings(session_timeout_seconds=200), faults=Faults(delay=0.01))
    run, sent = play(rig, mix, hold=40, timeout=90).at(8), []
    rig.network.drop_up = lambda data, _: (
        carries(data, REQUESTS[measure], Direction.TO_SERVER) and sent.append(data)
    )
    rig.run_until(lambda: sent)
    report = run.stall(70).report()
    assert report.measures[measure].max == pytest.approx(70, abs=0.1)
    assert (report.measures[measure].failures, report.disconnects) == (0, {})


def test_reports_that_a_stalled_server_had_no_room_for_are_slow_and_not_refused(rig, play, received):
    run = play(rig, "move=1", hold=50).at(15)
    rig.network.drop_up = lambda *_: True
    run.stall(20)
    rig.run_for(3)
    rig.network.drop_up = lambda *_: False
    timings = run.report().measures["position"]
    assert (timings.failures, timings.max > 22) == (0, True)
    assert timings.count > received["position"] - 8


def test_requests_that_a_dead_server_never_answers_fail(rig, play):
    run = play(rig, "move=1", timeout=5).at(10)
    rig.stop_server()
    report = run.report("position.max>1h")
    assert report.measures["position"].reasons.keys() == {"not done within 5 s", "the connection ended"}
    assert not report.passed


def test_a_report_that_the_physics_refuses_is_not_taken_for_a_slow_one(rig, play, monkeypatch):
    take, numbers = dispatch.IN_WORLD[AutonomousPosition], count()
    monkeypatch.setitem(
        dispatch.IN_WORLD, AutonomousPosition, lambda *got: next(numbers) in {30, 45} or take(*got)
    )
    timings = play(rig, "move=1", count=4, hold=15).report().measures["position"]
    assert (timings.count > 45, timings.failures, timings.max < 0.1) == (True, 0, True)


def test_a_cast_that_works_though_its_words_never_came_is_left_out(rig, play, received, monkeypatch):
    speak, numbers = sight.within_earshot, count()
    monkeypatch.setattr(sight, "within_earshot", lambda *said: next(numbers) == 1 or speak(*said))
    timings = play(rig, "cast=1", route=None, hunt_route=None).report().measures["cast"]
    assert (timings.count, timings.failures) == (received["cast"] - 1, 0)


def test_a_session_whose_messages_the_server_loses_comes_back_and_draws_a_warning(rig, play):
    run = play(rig, "move=1").at(8)
    (player,) = rig.world.players.values()
    next(player.session.outbound._message_numbers)  # noqa: SLF001
    report = run.report()
    assert (report.disconnects, report.timeline[-1].playing) == ({"messages_lost": 1}, 1)
    assert "The server lost messages, which ended 1 session" in report.warnings[-1]


def test_a_report_that_a_teleport_overtakes_is_no_failure(new_rig, play):
    rig = new_rig(faults=Faults(delay=0.6))
    run = play(rig, "move=1", timeout=15).at(15)
    rig.server.operator.teleport(only(rig), shifted(START, 0, 60, 0))
    report = run.report()
    assert (report.measures["position"].failures, report.measures["position"].max < 1.3) == (0, True)
    assert "does not come within 5 m" in reasons(report, "move")[0]


@pytest.mark.parametrize(
    ("mix", "more", "reason"),
    [
        ("move", {"route": "far"}, "the route far does not come within 5 m on the same ground; its nearest"),
        ("hunt", {"monsters": 0}, "no monster in reach"),
    ],
)
def test_a_mix_of_which_no_bot_can_play_says_why_and_fails_the_run(rig, play, mix, more, reason):
    report = play(rig, f"{mix}=1", count=2, hold=15, **more).report()
    main = report.play[mix].obstacles[0]
    assert (main.reason.startswith(reason), main.accounts, main.share > 0.5) == (True, 2, True)
    assert (report.play[mix].played, report.passed) == (0, False)
    assert report.warnings == [
        f"No bot of the mix {mix} played, so the run has failed. The main reason: {main.reason}."
    ]


def test_a_caster_that_runs_out_says_of_what(rig, play):
    run = play(rig, "cast=1", hold=60).at(8)
    rig.server.operator.take(only(rig), "Prismatic Taper")
    report = run.report()
    assert "Prismatic Taper" in reasons(report, "cast")[0]
    assert (report.play["cast"].played, report.measures["cast"].failures, report.passed) == (1, 0, True)
    assert report.warnings[0].startswith(
        "The load was lighter than planned. In the mix cast, 1 of 1 bot played"
    )


def test_a_death_is_counted(rig, play):
    run = play(rig, "move=1").at(8)
    rig.server.operator.kill(only(rig))
    report = run.report()
    assert (report.play["move"].deaths, "dead" in reasons(report, "move")) == (1, True)


def test_an_ordinary_farm_times_nothing(rig):
    rig.start(hands(1)).run_until_ready()
    session = rig.actor("h01")._session  # noqa: SLF001
    assert (session.context.on_send, session.context.patience) == (None, Patience())
    assert not any(type(owner).__module__.startswith("farm.loadtest") for owner in session.owners)
