"""The pace of a run and a jump, and what is reported when."""

import math
from dataclasses import replace
from itertools import pairwise

import pytest

from farm.runtime.actions.run import LEAST_GAP, JumpTo, Run
from farm.runtime.world import geography
from farm.runtime.world.mobility import Jumper, MobilityState
from farm.wire.message import decode
from farm.wire.movement import AutonomousPosition, Jump, MoveToState, UpdateMotion
from farm.wire.properties import PrivateCurrentVital, PrivateInt
from farm.wire.recalls import YouDied
from tests import captures
from tests.farm.play.scene import at, is_at, motion, place, room, runs, standing_at
from tests.sessions import ME
from tests.steps import begin, interrupt, outcome
from tests.surroundings import HOME, at_home, moved, teleport

FORWARD = 0x45000005


class Points:
    def __init__(self, *points):
        self.points = list(points)

    def next_point(self, here):
        if self.points and geography.distance(here, self.points[0]) < 0.001:
            del self.points[0]
        return self.points[0] if self.points else None

    def knows_cell(self, _):
        return True


def running(*points, bot=None):
    return begin(bot or standing_at(), Run(Points(*points))).forget()


def reports(bot, seconds, tick=0.01):
    """Each position that is sent, with its time."""
    start, found = bot.now, []
    while bot.now < start + seconds:
        found += [
            (round(bot.now - start, 2), each.position) for each in bot.wait(tick).sent(AutonomousPosition)
        ]
    return found


def east_of_home(position):
    return round(geography.global_metres(position)[0] - geography.global_metres(HOME)[0], 2)


def test_a_run_begins_with_the_keys_and_then_a_position_facing_the_point():
    keys, report = begin(standing_at(), Run(Points(at(8)))).sent()
    assert (keys.hold_key, keys.forward, keys.stance, keys.forward_speed) == (2, FORWARD, None, None)
    assert (report.position.origin, report.on_the_ground) == (HOME.origin, 1)
    assert geography.heading(report.position) == pytest.approx(math.pi / 2)


def test_a_run_ends_with_the_keys_and_then_the_position_and_nothing_follows():
    bot = running(at(8)).wait(0.81)
    keys, report = bot.sent((MoveToState, AutonomousPosition))
    assert (keys.forward, report.position.origin, outcome(bot)) == (None, at(8).origin, (True, "arrived"))
    assert bot.wait(10).sent((MoveToState, AutonomousPosition)) == []


def test_there_is_a_report_each_second_and_in_each_new_outdoor_cell():
    found = reports(running(at(30)), 4)
    assert [east_of_home(position) for _, position in found] == [10, 12.05, 22.05, 30]
    assert [position.cell & 0xFF for _, position in found] == [0x1C, 0x24, 0x24, 0x24]


def test_a_report_that_is_due_just_before_a_point_waits_for_that():
    assert [east_of_home(position) for _, position in reports(running(at(10.5), at(12.5)), 2)] == [10.5, 12.5]


def test_a_landblock_border_changes_only_the_numbers():
    found = reports(running(at(110), bot=standing_at(at(105))), 1)
    assert [(position.cell, round(position.origin[0], 2)) for _, position in found] == [
        (0xAAB40004, 0.05),
        (0xAAB40004, 2),
    ]


def test_each_point_is_reported_facing_the_next():
    (_, corner), _ = reports(running(at(5), at(5, 5)), 2)
    assert (corner.origin, geography.heading(corner)) == (at(5).origin, 0)


def test_close_points_never_share_a_packet():
    times = [moment for moment, _ in reports(running(*(at(n / 10) for n in range(1, 9))), 1)]
    assert len(times) == 8
    assert all(later - earlier > LEAST_GAP - 0.011 for earlier, later in pairwise(times))


def test_indoors_a_leg_keeps_the_cell_of_its_first_point():
    found = reports(running(room(1, 25, -10), bot=standing_at(room(0, 10, -10))), 2)
    assert [(each.cell & 0xFF, each.origin) for _, each in found] == [(0, (20, -10, 0)), (1, (25, -10, 0))]


def test_the_speed_is_measured_along_the_slope():
    assert [moment for moment, _ in reports(running(at(6, up=8)), 2)] == [pytest.approx(1, abs=0.011)]


@pytest.mark.parametrize(("rate", "speed"), [(None, 4), (2.375, 9.5), (4.5, 12.8), (math.nan, 4), (-3, 4)])
def test_the_speed_is_four_times_the_rate_that_the_server_gave_up_to_a_limit(rate, speed):
    assert at_home(runs(ME, rate=rate))[MobilityState].speed == pytest.approx(speed)


def test_the_rate_is_1_until_the_server_has_given_one():
    assert east_of_home(place(running(at(11), bot=at_home()).wait(1))) == 4


def test_the_rates_of_the_recording_are_taken():
    bot, rates = at_home(), []
    for each in captures.messages(40):
        message = decode(each.data, each.direction)
        if isinstance(message, UpdateMotion):
            rates.append(bot.feed(replace(message, guid=ME))[MobilityState].run_rate)
    assert list(dict.fromkeys(rates)) == [2.375, 1.6875, 1, 3.2]


def test_a_new_rate_during_a_run_is_no_order_to_stop():
    bot = running(at(11)).wait(0.5).feed(runs(ME, rate=None)).wait(0.5)
    assert (east_of_home(place(bot)), outcome(bot)) == (7, None)


def test_a_change_of_burden_asks_for_the_rate_again():
    bot = running(at(11)).feed(PrivateInt(key=5, value=9000)).wait(0.3)
    assert [type(each) for each in bot.sent()] == [MoveToState, AutonomousPosition]


def test_in_a_combat_mode_the_keys_have_the_stance_which_a_relayed_stop_does_not_change():
    bot = standing_at(HOME, replace(motion(ME), stance=0x49), motion(ME))
    assert begin(bot, Run(Points(at(8)))).sent(MoveToState)[0].stance == 0x80000049


def test_a_pause_in_the_process_counts_as_half_a_second_and_is_not_made_up():
    bot = running(at(0, 11))
    bot.now += 4
    assert geography.distance(HOME, place(bot.poll())) == pytest.approx(5)
    assert reports(bot.forget(), 1)[0][0] == pytest.approx(0.6, abs=0.011)


def test_timers_that_are_a_little_late_cost_no_speed():
    bot = running(*(at(n, n % 2 / 100) for n in range(1, 11)))
    while not outcome(bot):
        bot.now = bot.session.deadline + 0.03
        bot.poll()
    assert bot.now == pytest.approx(1.03, abs=0.04)


def test_an_interrupt_stops_the_character_at_once_where_it_then_is():
    bot = interrupt(running(at(11)).wait(0.6))
    keys, report = bot.sent((MoveToState, AutonomousPosition))
    assert (keys.forward, east_of_home(report.position), outcome(bot)) == (None, 6, (False, "halted"))


@pytest.mark.parametrize(
    "news", [teleport(at(90)), (YouDied(text="Ow"), PrivateCurrentVital(key=2, value=0))]
)
def test_nothing_is_reported_after_a_teleport_or_a_death(news):
    bot = running(at(11), bot=standing_at(HOME, PrivateCurrentVital(key=2, value=9))).wait(0.3).feed(*news)
    assert bot.wait(3).sent((MoveToState, AutonomousPosition)) == []


def test_a_forced_position_ends_the_run_there():
    bot = running(at(11)).wait(0.3).feed(moved(ME, at(1), force_stamp=1)).wait(3)
    assert [(each.position.origin, each.stamps.force_position) for each in bot.sent(AutonomousPosition)] == [
        (at(1).origin, 1)
    ]


def test_a_jump_builds_its_power_and_reports_nothing_in_the_air():
    bot = begin(standing_at(), JumpTo(at(9), 10, 4.5)).wait(0.62)
    assert bot.sent() == []
    (jump,) = bot.wait(0.02).sent(Jump)
    assert (jump.power, jump.velocity) == (pytest.approx(0.632, abs=0.001), pytest.approx((0, 9.8, 4.5)))
    assert [moment for moment, _ in reports(interrupt(bot), 2)] == [pytest.approx(0.92, abs=0.02)]
    assert (is_at(bot, at(9)), outcome(bot)) == (True, (True, "landed"))


@pytest.mark.parametrize(
    ("jump", "body", "reason"),
    [
        (JumpTo(at(9), 10, 6), {}, "the jump is higher than the character can jump"),
        (JumpTo(at(9, up=4), 10, 4.5), {}, "the jump is higher than the character can jump"),
        (JumpTo(at(9), 11, 4.5), {}, "the jump needs a faster run than the character's"),
        (JumpTo(at(19), 10, 4.5), {}, "the jump needs a faster run than the character's"),
        (JumpTo(at(9, up=-12), 10, 4.5), {}, "the jump falls 13 m, and more than 12 m does harm"),
        (JumpTo(at(9), 10, 4.5), {"stamina": 4}, "the jump takes more stamina than the character has"),
    ],
)
def test_a_jump_that_a_retail_client_could_not_make_is_refused(jump, body, reason):
    bot = begin(standing_at(**body), jump).wait(3)
    assert (outcome(bot), bot.sent()) == ((False, reason), [])


@pytest.mark.parametrize(("burden", "height", "cost"), [(0, 3.01, 6), (1.5, 1.505, 18), (2, 0.35, 22)])
def test_burden_lowers_a_jump_and_raises_its_cost(burden, height, cost):
    assert (Jumper(200, burden).highest, Jumper(200, burden).cost(1)) == (pytest.approx(height), cost)
