"""What a trail makes of a leader's messages."""

import math
from dataclasses import replace
from itertools import pairwise

import pytest

from farm.play import trail as trails
from farm.play.reckoning import Pace, Span, can_explain, rebuild, with_cells
from farm.play.role import AssignRole, Role
from farm.play.steps import Leap, Point, RecallTo, Stop, Visit
from farm.play.trail import Trail
from farm.runtime.actions.run import JumpTo
from farm.runtime.world import geography
from farm.runtime.world.geography import distance, global_metres
from farm.wire.chat import ChatType, SystemChat
from farm.wire.message import decode
from farm.wire.movement import MotionState, UpdateMotion, UpdatePosition, UpdateVelocity
from farm.wire.objects import CreateObject, DeleteObject
from tests import captures
from tests.farm.play.scene import Leader, at, room, standing_at
from tests.sessions import ORLA, state_set
from tests.steps import begin, door, lifestone, npc, portal
from tests.surroundings import HOME, moved, player, teleport

GATE, DECOY = 0x70000001, 0x70000002
FAR = room(0, 10, -10)
RUN, RIGHT = Pace(10), Pace(10, 2.25)


def listening(trail, position=HOME, *messages):
    return standing_at(position, *messages).execute(AssignRole(Role(listens=(trail,))))


def led(*messages, start=HOME):
    trail = Trail("orla")
    return trail, Leader(start, listening(trail, start, *messages))


def unusual(trail):
    return [step for step in trail.since(0) if not isinstance(step, Point)]


def replayed(capture, leader, port=None):
    """The trail of a bot that gets the recorded messages about others at their recorded times."""
    entry, datagrams = captures.index_entry(capture), captures.datagrams(capture)
    trail = Trail(f"{leader} Reedwalker")
    bot, port = listening(trail), port or entry["clients"][0]["client_port"]
    for each in captures.messages(capture):
        message = decode(each.data, each.direction)
        if each.line["client_port"] == port and isinstance(
            message, CreateObject | UpdatePosition | UpdateMotion | UpdateVelocity
        ):
            bot.wait(max(0, datagrams[each.line["frame"] - 1].time - datagrams[0].time - bot.now))
            bot.feed(each.data)
    return trail


def gap(spot, first, last):
    line = [b - a for a, b in zip(first, last, strict=True)]
    share = sum((c - a) * d for a, c, d in zip(first, spot, line, strict=True)) / (
        math.hypot(*line) ** 2 or 1
    )
    return math.dist(spot, [a + d * max(0, min(1, share)) for a, d in zip(first, line, strict=True)])


def spots_on(points):
    return [geography.along(a, b, distance(a, b) * n / 8) for a, b in pairwise(points) for n in range(9)]


@pytest.mark.parametrize(("metres", "broken"), [(9, False), (40, True)])
def test_a_long_way_whose_commands_came_at_once_after_a_stall_is_not_cut_straight(metres, broken):
    trail = Trail("orla")
    bot = listening(trail, HOME, player(ORLA, HOME)).wait(12)
    keys = [{}, {"turn": 0x0D}, {}, {"turn": 0x0E}, {}, {"turn": 0x0D}, {}]
    for stamp, turning in enumerate(keys, 1):
        state = MotionState(forward=0x07, forward_speed=2.5, **turning)
        bot.feed(
            UpdateMotion(guid=ORLA, instance=1, stamp=stamp, server_control_stamp=0, kind=0, state=state)
        )
    bot.feed(moved(ORLA, geography.moved(HOME, (0, -metres, 0))))
    assert unusual(trail) == [Stop("orla went out of sight")] * broken


@pytest.mark.parametrize(("capture", "limit"), [(42, 0.3), (43, 1.0)])
def test_a_recorded_leader_is_rebuilt_close_to_its_true_path(capture, limit):
    entry = captures.index_entry(capture)
    created = (decode(each.data, each.direction) for each in captures.messages(capture))
    name = next(
        each.description.name
        for each in created
        if isinstance(each, CreateObject) and each.guid == entry["leader"]
    )
    points = [step.position for step in replayed(capture, name.split()[0]).since(0)]
    truth = [spot[:2] for spot in entry["true_path"]]
    gaps = [min(gap(global_metres(spot)[:2], *leg) for leg in pairwise(truth)) for spot in spots_on(points)]
    assert max(gaps) <= limit
    assert sum(map(distance, points, points[1:])) > 0.9 * sum(map(math.dist, truth, truth[1:]))
    for x, y, _ in (spot.origin for spot in spots_on(points) if "floor" in entry):
        assert any(west <= x <= east and south <= y <= north for west, south, east, north in entry["floor"])


def test_the_recorded_leader_took_the_further_portal():
    (visit,) = unusual(replayed(46, "Merrin"))
    assert (visit.name, visit.arrival.cell) == ("Mossy Cellar", 0x01C70100)


def test_the_recorded_leader_goes_out_of_sight_and_then_recalls():
    lost, recall = unusual(replayed(47, "Sable"))
    assert (lost, recall.place) == (Stop("Sable Reedwalker went out of sight"), "lifestone")


def test_the_recorded_jump_takes_off_where_the_jumper_said():
    steps = replayed(48, "Elspeth", port=43336).since(0)
    take_off, leap = next(pair for pair in pairwise(steps) if isinstance(pair[1], Leap))
    assert take_off.position.origin[:2] == pytest.approx((101.5, 25.32), abs=0.15)
    assert take_off.position.origin[2] == pytest.approx(46.70, abs=0.5)
    assert (leap.speed, leap.upward) == pytest.approx((10.64, 4.5), abs=0.01)


@pytest.mark.parametrize(
    ("state", "pace"),
    [
        ({}, Pace()),
        ({"forward": 0x07, "forward_speed": 2.375}, Pace(9.5)),
        ({"forward": 0x05}, Pace(2.6)),
        ({"forward": 0x05, "forward_speed": -1.5}, Pace(-3.9)),
        ({"sidestep": 0x0F, "sidestep_speed": -2}, Pace(-2.5j)),
        ({"turn": 0x0D, "turn_speed": -1.5}, Pace(0, -2.25)),
        ({"forward": 0x07, "sidestep": 0x0F, "sidestep_speed": 2.4}, Pace(3.2 + 2.4j)),
        ({"forward": 0x07, "forward_speed": math.inf}, Pace()),
        ({"forward": 0x57}, Pace()),
    ],
)
def test_commands_give_speeds(state, pace):
    assert Pace.of(MotionState(**state)) == pytest.approx(pace)


def round_a_corner():
    """Five metres north, a quarter turn to the right, and five metres east."""
    radius = 10 / 2.25
    end = replace(at(5 + radius, 5 + radius), facing=geography.facing(1, 0))
    return end, at(radius - radius / math.sqrt(2), 5 + radius / math.sqrt(2))


@pytest.mark.parametrize("seconds", [(0.5, 0.7, 0.5), (0.6, 0.5, 0.6), (1.7, 0, 0), (0.5, 1.3, 0)])
def test_a_corner_is_rounded_even_if_its_commands_arrive_late(seconds):
    end, apex = round_a_corner()
    points = [HOME, *rebuild(HOME, end, list(map(Span, (RUN, RIGHT, RUN), seconds)))]
    assert min(distance(spot, apex) for spot in spots_on(points)) < 0.5
    assert len(points) < 9


@pytest.mark.parametrize("spans", [[], [Span(Pace(0, 2.25), 1)], [Span(RUN, 1)], [Span(RIGHT, 0)]])
def test_a_leg_that_the_commands_do_not_explain_is_straight(spans):
    assert rebuild(HOME, at(-20), spans) == [at(-20)]


def test_a_leg_keeps_the_cell_of_its_start():
    points = [room(0, 10, -13), room(1, 15.3, -10)]
    assert list(with_cells(room(0, 10, -14.8), points)) == [Point(each) for each in points]


def test_where_a_report_was_lost_the_cells_are_those_that_were_heard_or_else_none():
    points = [room(0, 13, -10), room(0, 20, -10), room(0, 20, -18), room(2, 22, -20)]
    assert [(step.position.cell & 0xFF, step.blind) for step in with_cells(room(0, 5.2, -10), points)] == [
        (0, False),
        (0, True),
        (2, True),
        (2, False),
        (2, False),
        (2, False),
    ]


def test_the_cell_of_the_end_begins_at_its_square_since_a_door_may_stop_a_bot_there():
    entry, *rest = with_cells(room(0, 5.2, -10), [room(1, 21, -10)])
    assert (entry.blind, entry.position.cell & 0xFF, 15 < entry.position.origin[0] < 16.5) == (True, 1, True)
    assert rest == [Point(entry.position), Point(room(1, 21, -10))]


def test_what_two_bots_hear_counts_once():
    alone, leader = led()
    leader.run(at(25), at(25, 25))
    shared = Trail("Orla")
    Leader(HOME, listening(shared), listening(shared)).run(at(25), at(25, 25))
    assert shared.since(0) == alone.since(0)


def test_a_leader_that_is_already_in_view_begins_the_trail():
    trail = Trail("Orla")
    listening(trail, HOME, player(ORLA, at(3)))
    assert trail.since(0) == (Point(at(3)),)


def test_without_a_trail_nobody_is_watched_and_no_socket_is_hurried():
    _, leader = led()
    session = leader.bots[0].session
    assert (session.context.watched, session.awaits_answer) == ({ORLA}, True)
    leader.bots[0].execute(AssignRole(Role()))
    assert (session.context.watched, session.awaits_answer) == (set(), False)


def test_an_announcement_while_the_leader_is_heard_breaks_nothing():
    trail, leader = led()
    leader.run(at(10), stop=False).wait(0.5).appear(at(15)).wait(0.5).report(at(20))
    assert (unusual(trail), trail.head.origin) == ([], at(20).origin)


def test_an_announcement_where_the_leader_must_have_stopped_extends_the_trail():
    trail, leader = led()
    leader.set_off(at(8)).wait(0.8).stand().wait(60).appear(at(8))
    assert (unusual(trail), trail.head) == ([], at(8))


def test_an_announcement_anywhere_else_breaks_it():
    trail, leader = led()
    leader.wait(60).appear(at(8))
    assert unusual(trail) == [Stop("orla went out of sight")]


@pytest.mark.parametrize(
    ("seconds", "end", "broken"),
    [
        (4, at(0, 10), False),
        (5, at(0, 49), False),
        (4, at(3, 30), True),
        (4, at(0, 70), True),
        (7, at(0, 69), True),
    ],
)
def test_after_a_silence_the_trail_goes_on_only_if_the_commands_lead_to_the_position(seconds, end, broken):
    trail, leader = led()
    leader.set_off(at(0, 1)).wait(seconds)
    assert trail.is_silent(leader.bots[0].now)
    leader.stand().report(end)
    assert bool(unusual(trail)) is broken


def test_after_a_silence_an_announcement_is_always_a_break():
    trail, leader = led()
    leader.set_off(at(0, 1)).wait(4).appear(at(0, 40))
    assert unusual(trail) == [Stop("orla went out of sight")]


def test_a_position_that_nobody_could_have_run_to_breaks_the_trail():
    trail, leader = led()
    leader.run(at(5)).report(at(150))
    assert unusual(trail) == [Stop("orla went out of sight")]


def test_a_position_that_is_no_place_is_ignored():
    trail, leader = led()
    leader.report(replace(HOME, origin=(math.nan, 0, 0)))
    assert trail.since(0) == (Point(HOME),)


def test_a_leader_that_logs_in_where_it_logged_off_keeps_its_trail():
    trail, leader = led()
    leader.run(at(9)).send(DeleteObject(guid=ORLA, instance=1)).wait(1)
    assert trail.logged_off
    leader.send(player(ORLA, at(9), instance=2), moved(ORLA, at(12), instance=2))
    assert (unusual(trail), trail.logged_off, trail.head) == ([], False, at(12))


@pytest.mark.parametrize(
    ("fall", "steps"), [(12, []), (13, [Stop("orla dropped 13 m, which would harm the character")])]
)
def test_a_drop_is_followed_up_to_12_m(fall, steps):
    trail, leader = led()
    leader.set_off(at(1)).wait(1.6).report(at(16, up=-fall))
    assert unusual(trail) == steps


def test_a_hop_on_the_spot_is_no_step():
    trail, leader = led()
    leader.jump(HOME, 3)
    assert trail.since(0) == (Point(HOME),)


def test_the_stop_that_is_relayed_with_a_jump_is_not_the_leaders():
    trail, leader = led()
    leader.run(at(5), stop=False).jump(at(14), 4.5)
    assert trail.moving


def into_a_portal(leader):
    """The last position is 8 m short of it."""
    return leader.run(at(10), stop=False).wait(0.8).teleport(FAR)


def test_the_portal_is_the_one_on_the_reckoned_way_and_the_trail_ends_just_short_of_it():
    trail, leader = led(portal(GATE, at(18)), portal(DECOY, at(11, 3.5)))
    into_a_portal(leader)
    short, visit, arrival = trail.since(0)[-3:]
    assert (visit, arrival) == (Visit("portal", "Gateway", at(18), FAR), Point(FAR))
    assert distance(short.position, at(17.7)) < 0.01


@pytest.mark.parametrize("others", [[], [portal(DECOY, at(15, 3.5))], [portal(DECOY, at(15, up=6))]])
def test_a_teleport_with_no_portal_on_the_way_is_a_break(others):
    trail, leader = led(*others)
    into_a_portal(leader)
    assert unusual(trail) == [Stop("orla was teleported, by no portal that is in view")]


def test_a_portal_that_is_announced_later_mends_the_break_and_no_step_changes_its_number():
    trail, leader = led()
    into_a_portal(leader).run(room(0, 14, -10))
    end = trail.end
    leader.send(portal(GATE, at(18)))
    assert (unusual(trail), trail.end) == ([Visit("portal", "Gateway", at(18), FAR)], end)


def test_a_portal_that_only_the_second_bot_to_hear_has_in_view_mends_the_break():
    trail = Trail("orla")
    into_a_portal(Leader(HOME, listening(trail), listening(trail, HOME, portal(GATE, at(18)))))
    assert unusual(trail) == [Visit("portal", "Gateway", at(18), FAR)]


def test_a_bot_that_lost_packets_have_held_back_still_brings_its_portal():
    trail = Trail("orla")
    far, near = listening(trail), listening(trail, HOME, portal(GATE, at(18)))
    leader = Leader(HOME, far, near)
    leader.hearers = [far]
    into_a_portal(leader).wait(trails.LONGEST_STALL)
    near.feed(moved(ORLA, FAR, stamp=2, teleport_stamp=1))
    assert unusual(trail) == [Visit("portal", "Gateway", at(18), FAR)]


def test_a_portal_that_the_leader_used_needs_no_reckoning():
    trail, leader = led(portal(GATE, at(4)), portal(DECOY, at(0, 2)))
    leader.use(GATE).wait(1).teleport(FAR)
    assert [visit.position for visit in unusual(trail)] == [at(4)]


@pytest.mark.parametrize(
    ("gesture", "step"),
    [
        (0x166, RecallTo("marketplace", FAR)),
        (0x171, RecallTo("hometown", FAR)),
        (0x153, RecallTo("lifestone", FAR)),
        (0x13A, RecallTo("house", FAR)),
        (0x11, Stop("orla died")),
    ],
)
def test_a_recall_or_a_death_next_to_a_portal_is_not_that_portal(gesture, step):
    trail, leader = led(portal(GATE, at(2)))
    leader.gesture(gesture).wait(15).teleport(FAR)
    assert unusual(trail) == [step]


def test_only_the_text_tells_the_mansion_from_the_house():
    trail, leader = led()
    text = SystemChat(text="Orla is recalling to the Allegiance housing.", chat_type=ChatType.RECALL)
    leader.send(text).gesture(0x13A).wait(15).teleport(FAR)
    assert unusual(trail) == [RecallTo("mansion", FAR)]


def test_a_recall_that_the_leader_ran_out_of_explains_no_teleport():
    trail, leader = led(portal(GATE, at(18)))
    into_a_portal(leader.gesture(0x166))
    assert [type(step) for step in unusual(trail)] == [Visit]


def test_what_the_leader_uses_is_noted_where_it_then_stands_but_not_what_it_attacks():
    things = door(1, at(2)), lifestone(2, at(0, 2)), npc(3, at(0, -2), behaviour=0x10), npc(4, at(12))
    trail, leader = led(*things)
    leader.use(1).use(1).use(2).use(3).use(4).wait(1).report(at(10))
    assert [step.kind if isinstance(step, Visit) else "point" for step in trail.since(0)] == [
        *("point", "door", "lifestone", "point", "npc")
    ]


def test_a_leader_that_is_a_bot_gives_its_own_steps_and_is_not_reckoned():
    trail = Trail("Edric")
    bot = listening(trail, HOME, portal(GATE, at(10)))
    other = listening(Trail("nobody"))
    other.session.context.name = "Pell"
    other.execute(AssignRole(Role(listens=(trail,))))
    edric = player(ORLA, at(50), position=9)
    other.feed(
        replace(edric, description=replace(edric.description, name="Edric")), moved(ORLA, at(55), stamp=10)
    )
    begin(bot, JumpTo(at(9), 10, 4.5)).wait(3).feed(*teleport(FAR), state_set())
    assert unusual(trail) == [Leap(at(9), 10, 4.5), Visit("portal", "Gateway", at(10), FAR)]
    assert [step.position.origin for step in trail.since(0)[:3:2]] == [HOME.origin, at(9).origin]
    bot.log_off()
    assert (trail.exact, trail.logged_off) == (False, True)


def test_the_oldest_steps_are_forgotten_and_the_others_keep_their_numbers(monkeypatch):
    monkeypatch.setattr(trails, "MAX_STEPS", 20)
    trail, leader = led()
    for metres in range(1, 60):
        leader.report(at(metres))
    assert (trail.end, len(trail) <= 20, trail[59]) == (60, True, Point(at(59)))


@pytest.mark.parametrize(
    ("to", "headings", "spans"),
    [
        (at(-23.92, -10.14), (-1.217, -2.109), [(RUN, 3.65), (Pace(10, -2.25), 0), (RUN, 0.1)]),
        (
            at(-4.56, 3.17),
            (-0.836, -1.063),
            [(RUN, 0.08), (Pace(10, -1.28), 3.67), (RUN, 0), (Pace(10, -0.94), 0)],
        ),
    ],
    ids=["a turn", "a stop"],
)
def test_what_the_leader_did_at_the_start_of_a_long_stall_is_found(to, headings, spans):
    start, end = (
        replace(place, facing=geography.facing(math.sin(heading), math.cos(heading)))
        for place, heading in zip((at(0), to), headings, strict=True)
    )
    assert can_explain(start, end, [Span(*each) for each in spans])


def test_a_short_teleport_is_a_break_even_as_the_first_news_of_a_leader_who_was_in_view_before():
    bot, trail = standing_at(), Trail("Orla")
    leader = Leader(HOME, bot)
    bot.execute(AssignRole(Role(listens=(trail,))))
    leader.teleport(at(30))
    assert unusual(trail) == [Stop("Orla was teleported, by no portal that is in view")]
