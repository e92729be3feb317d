"""What retracing does on a saved route, which unlike a trail has an order, an end and things to do."""

import pytest

from farm.model.events import Arrived
from farm.play.arbiter import Arbiter
from farm.play.role import AssignRole, Role, Routing
from farm.play.steps import Bookmark, Leap, Pause, Point, RecallTo, Route, Stop, Visit
from farm.runtime.world import geography
from farm.wire.chat import ChatType, SystemChat
from farm.wire.objects import Use, UseDone
from farm.wire.recalls import RecallToLifestone
from tests.farm.play.scene import at, is_at, positions, problem, room, settle, standing_at
from tests.sessions import state_set
from tests.steps import lifestone, portal
from tests.surroundings import HOME, go_to, teleport

GATE = STONE = 0x70000001
FAR = room(0, 10, -10)


def route(*steps, kind="once", verified=True):
    steps = (Point(step) if hasattr(step, "cell") else step for step in steps)
    return Route("meadow", kind, tuple(steps), verified)


def on(way, start=HOME, *messages, bookmark=None, rank=0):
    bot = standing_at(start, *messages)
    return bot.execute(AssignRole(Role(route=Routing(way, bookmark or Bookmark(), rank))))


def corners(bot, *places):
    """The numbers of the places that are reported, in order."""
    found = [
        n for each in positions(bot) for n, spot in enumerate(places) if geography.distance(each, spot) < 0.01
    ]
    return [number for number, before in zip(found, [None, *found], strict=False) if number != before]


def test_those_who_run_a_route_once_stop_a_metre_apart_and_say_so():
    bot = settle(3, on(route(HOME, at(9)), rank=2))
    assert (is_at(bot, at(7)), bot.events(Arrived)) == (True, [Arrived("route", "meadow")])
    assert bot.owner(Arbiter).deadline == float("inf")


def test_a_circular_route_goes_round():
    places = HOME, at(8), at(8, 8), at(0, 3)
    assert corners(settle(5, on(route(*places, kind="circular"))), *places)[:6] == [0, 1, 2, 3, 0, 1]


@pytest.mark.parametrize(("verified", "closes"), [(True, False), (False, True)])
def test_a_recorded_circle_that_does_not_meet_is_not_closed_over_unwalked_ground(verified, closes):
    bot = settle(4, on(route(HOME, at(9), kind="circular", verified=verified)))
    assert problem(bot) == (
        None if closes else "the route ends 9 m from its start, and the way between is not known"
    )


def test_a_linear_route_goes_there_and_back():
    places = HOME, at(8), at(8, 8)
    assert corners(settle(5, on(route(*places, kind="linear"))), *places)[:6] == [0, 1, 2, 1, 0, 1]


def test_on_the_way_back_each_leg_has_the_cell_that_it_had_on_the_way_there():
    way = route(FAR, room(1, 25.1, -10), room(1, 28, -10), kind="linear")
    reported = positions(settle(3.5, on(way, FAR)))
    assert all(each.cell & 0xFF == (each.origin[0] > 25) for each in reported)
    assert reported[-1].origin[0] < 20


@pytest.mark.parametrize(
    ("start", "by", "one_way"),
    [
        (HOME, (4, 0, -3), False),
        (HOME, (2, 0, -3), True),
        (FAR, (4, 0, -0.9), False),
        (FAR, (4, 0, -1), True),
    ],
)
def test_what_may_have_been_a_drop_is_not_climbed(start, by, one_way):
    bot = settle(2, on(route(start, geography.moved(start, by), kind="linear"), start))
    assert bool(problem(bot) and "would climb" in problem(bot)) is one_way


def test_a_jump_is_one_way():
    bot = settle(5, on(route(HOME, Leap(at(9), 10, 4.5), at(9), at(12), kind="linear")))
    assert (is_at(bot, at(9)), problem(bot)) == (
        True,
        "the way back is not known, because the route has a jump",
    )


def test_a_stop_holds_however_close_the_next_point_is():
    bot = settle(3, on(route(HOME, at(5), Stop("a lever"), at(7), at(20))))
    assert (is_at(bot, at(5)), problem(bot)) == (True, "a lever")


@pytest.mark.parametrize(
    ("point", "reason"),
    [
        (at(3, up=-13), "the way drops 13 m, which would harm the character"),
        (at(3, up=6), "the way climbs 6 m, more steeply than a character can run"),
        (at(501), "the next point is out of reach, and no portal or recall leads to it"),
        (FAR, "the next point is out of reach, and no portal or recall leads to it"),
    ],
)
def test_a_leg_that_cannot_be_walked_is_not(point, reason):
    bot = settle(2, on(route(HOME, point)))
    assert (positions(bot), problem(bot)) == ([], reason)


def test_a_route_that_is_too_far_away_says_how_far():
    assert problem(on(route(at(9), at(20)))) == (
        "the route meadow does not come within 5 m on the same ground; its nearest point is 9 m away"
    )


def test_a_pause_lasts_its_time_on_every_round():
    bot = on(route(HOME, at(2), Pause(2), at(4), kind="linear"))
    assert is_at(settle(2, bot), at(2))
    assert corners(settle(2, bot.forget()), HOME, at(2), at(4)) == [1, 2, 1]


def test_a_lifestone_is_used_on_the_way():
    way = route(HOME, at(5), Visit("lifestone", "life stone", at(5, 1)), at(9))
    bot = settle(2, on(way, HOME, lifestone(STONE, at(5, 1))))
    assert (bot.sent(Use), is_at(bot, at(5))) == ([Use(guid=STONE)], True)
    bot.feed(SystemChat(text="You have attuned your spirit to this Lifestone.", chat_type=ChatType.MAGIC))
    assert is_at(settle(2, bot), at(9))


def test_an_object_that_is_missing_is_named():
    bot = settle(4, on(route(HOME, Visit("npc", "Wyn", at(1)), at(9))))
    assert problem(bot) == "Wyn is not where it should be"


def test_a_relog_resumes_on_the_way_back_too():
    way, bookmark = route(HOME, at(0, 9), kind="linear"), Bookmark()
    on(way, bookmark=bookmark).wait(1.3)
    assert corners(settle(1, on(way, at(0, 9), bookmark=bookmark)), HOME, at(0, 9))[:2] == [1, 0]


def test_after_a_teleport_to_an_earlier_part_the_route_is_run_again_from_there():
    bot = settle(2, on(route(HOME, at(0, 9), at(9, 9), at(9, 30))))
    settle(5, bot.feed(*teleport(at(1, 2)), state_set()).forget())
    assert corners(bot, at(0, 9), at(9, 9), at(9, 30)) == [0, 1, 2]


def test_a_route_can_begin_with_a_recall_from_anywhere():
    assert on(route(RecallTo("lifestone"), at(90), verified=False), FAR).sent() == [RecallToLifestone()]


def through_a_portal(arrival, *, verified):
    way = route(HOME, at(4), Visit("portal", "", at(5)), at(0, 60), verified=verified)
    bot = settle(2, on(way, HOME, portal(GATE, at(5))))
    assert bot.sent(Use) == [Use(guid=GATE)]
    return settle(3, bot.feed(*teleport(arrival), state_set()))


def test_an_imported_route_goes_straight_on_from_where_a_portal_ends():
    assert is_at(through_a_portal(at(0, 40), verified=False), at(0, 60))


def test_a_recorded_one_has_to_be_joined_there():
    assert "does not come within 5 m" in problem(through_a_portal(at(0, 40), verified=True))


def test_an_imported_route_stops_where_a_portal_ends_indoors():
    bot = through_a_portal(FAR, verified=False)
    assert problem(bot) == "step 3 has led indoors, and meadow was imported, so it is for outdoors only"
    assert positions(bot) == []


@pytest.mark.parametrize("steps", [(), (HOME,), (HOME, HOME), (Pause(0),), (HOME, Pause(0))])
@pytest.mark.parametrize("kind", ["once", "circular", "linear"])
def test_a_route_that_goes_nowhere_sends_nothing_and_does_not_spin(steps, kind):
    assert on(route(*steps, kind=kind)).wait(2).sent() == []


def test_a_leg_through_an_unknown_cell_has_no_reports_in_either_direction():
    way = route(FAR, Point(room(3, 35.2, -10), blind=True), room(3, 35.2, -10), kind="linear")
    assert {round(each.origin[0], 1) for each in positions(settle(6, on(way, FAR)))} == {10, 35.2}


def test_an_imported_route_does_not_set_off_across_country_from_a_lifestone_that_is_not_its_authors():
    bot = on(route(HOME, RecallTo("lifestone"), at(0, 300), at(0, 310), verified=False))
    settle(
        20, bot.feed(SystemChat(text=f"{bot.session.context.name} is recalling.", chat_type=ChatType.RECALL))
    )
    settle(5, bot.feed(*teleport(at(2, 1)), state_set()).forget())
    assert (bot.sent(RecallToLifestone), positions(bot)) == ([], [])
    assert problem(bot) == "the recall took the character somewhere other than where the route goes on"


def test_a_failed_use_that_has_led_off_the_route_is_tried_again_from_there():
    way = route(HOME, Visit("lifestone", "life stone", at(12)), at(12, 9), verified=False)
    bot = settle(1, on(way, HOME, lifestone(STONE, at(12))))
    settle(7, bot.feed(go_to(at(12), target=STONE)))
    settle(6, bot.feed(UseDone(error=0x001D)).forget())
    assert (bot.sent(Use), problem(bot)) == ([Use(guid=STONE)], None)
