"""A follower behind a scripted leader. `tests/following` has the whole farm behind a modelled person."""

from dataclasses import replace

import pytest

from farm.model.events import Arrived, LeaderLost, LeaderRegained
from farm.play.arbiter import PlayState
from farm.play.role import AssignRole, Following, Role
from farm.play.trail import Trail
from farm.runtime.notices import sentence
from farm.runtime.world import geography
from farm.wire.chat import TransientString, WeenieError
from farm.wire.movement import Jump, MoveToState
from farm.wire.objects import DeleteObject, Use
from farm.wire.recalls import RecallToLifestone, RecallToMarketplace
from tests.farm.play.scene import Leader, at, following, is_at, place, positions, problem, room, settle
from tests.sessions import ORLA, state_set
from tests.steps import door, interrupt, npc, portal, swings
from tests.surroundings import HOME, teleport

GATE = DOOR = 0x70000001
FAR = room(0, 10, -10)
EAST = geography.facing(1, 0)
NEWS = Arrived, LeaderLost, LeaderRegained


def behind(*messages, start=HOME, leader_at=None, **settings):
    bot = following(Trail("Orla"), start, *messages, **settings)
    return bot, Leader(leader_at or start, bot).wait(0.3)


def file_of(number, *messages):
    trail, role = Trail("Orla"), Role()
    bots = [following(trail, HOME, *messages, role=role, rank=rank) for rank in range(number)]
    return bots, Leader(HOME, *bots).wait(0.3)


def test_follower_n_stops_2_plus_n_metres_of_trail_short_and_is_then_silent():
    bots, leader = file_of(3)
    leader.run(at(30), at(30, 3))
    settle(6, *bots)
    assert [is_at(bot, spot) for bot, spot in zip(bots, (at(30, 1), at(30), at(29)), strict=True)] == [
        True
    ] * 3
    assert bots[0].events(NEWS) == [Arrived("follow", "Orla")]
    assert (settle(5, bots[0].forget()).sent(), bots[0][PlayState].duty) == ([], "follow")


def test_followers_who_stood_on_one_spot_run_a_metre_apart():
    bots, leader = file_of(3)
    leader.run(at(0, 50), stop=False).wait(0.3)
    for bot in bots:
        interrupt(bot)
    first, second, third = map(place, bots)
    assert (geography.distance(first, second), geography.distance(first, third)) == pytest.approx(
        (1, 2), abs=0.01
    )


def test_a_run_grows_with_the_trail_without_a_stop():
    bot, leader = behind()
    leader.run(at(50), at(50, 50))
    assert [keys.forward is not None for keys in settle(5, bot).sent(MoveToState)] == [True, False]


def test_behind_a_leader_who_moves_it_sets_off_with_a_second_and_a_half_in_hand():
    bot, leader = behind()
    leader.run(at(16), stop=False).wait(0.5)
    assert not bot.sent(MoveToState)
    leader.report(at(21)).wait(0.3)
    assert bot.sent(MoveToState)


@pytest.mark.parametrize(("metres", "moves"), [(2.9, False), (3.1, True)])
def test_behind_a_leader_who_stands_it_sets_off_for_a_metre(metres, moves):
    bot, leader = behind()
    leader.run(at(metres)).wait(1)
    assert bool(bot.sent(MoveToState)) is moves


def test_a_follower_need_not_hear_the_leader_itself():
    (hearing, deaf), leader = file_of(2)
    leader.hearers = [hearing]
    leader.run(at(30))
    assert is_at(settle(5, deaf, hearing), at(27))


def test_a_new_rank_keeps_the_place_on_the_trail():
    bot, leader = behind(rank=7)
    leader.run(at(30))
    trail = settle(4, bot)[PlayState].role.follow.trail
    assert is_at(settle(2, bot.execute(AssignRole(Role(follow=Following(trail, 0))))), at(28))


@pytest.mark.parametrize(
    ("start", "leader_at", "joins"),
    [
        (HOME, at(4.9), True),
        (HOME, at(5.1), False),
        (HOME, at(2, up=1.6), False),
        (room(0, 13, -10), room(0, 14, -10), True),
        (room(0, 14, -10), room(1, 16, -10), False),
    ],
)
def test_a_trail_is_joined_only_from_close_by_on_the_same_ground(start, leader_at, joins):
    bot, leader = behind(start=start, leader_at=leader_at)
    leader.run(geography.moved(leader_at, (9, 0, 0))).wait(2)
    assert (bool(positions(bot)), problem(bot) is None, bot.events(LeaderLost)) == (joins, joins, [])


def test_it_says_where_the_leader_is_and_joins_at_the_nearest_spot_when_that_comes_by():
    assert problem(following(Trail("Orla"))) == "Orla is not in sight"
    bot, leader = behind(leader_at=at(-20, 3))
    assert problem(bot) == "Orla was last 20 m away, and has to come within 5 m, into the same room"
    leader.run(at(25, 3))
    assert geography.distance(positions(settle(4, bot))[1], at(0, 3)) < 0.01
    assert (problem(bot), is_at(bot, at(23, 3))) == (None, True)


def test_a_leader_who_comes_nearer_before_it_sets_off_shortens_the_unwalked_step():
    bot, leader = behind(leader_at=at(-4, 1), rank=3)
    leader.run(at(0, 1), at(25, 1))
    assert geography.distance(positions(settle(2, bot))[1], at(0, 1)) < 0.01


@pytest.mark.parametrize(("back", "cut"), [(at(7, 0.4), True), (at(7, 0.6), False), (at(7, up=0.6), False)])
def test_a_loop_is_left_out_only_where_the_trail_touches_itself(back, cut):
    bot, leader = behind()
    trail = bot[PlayState].role.follow.trail
    bot.execute(AssignRole(Role(listens=(trail,))))
    leader.run(at(25), at(25, 9), back, at(7, -15))
    settle(10, bot.execute(AssignRole(Role(follow=Following(trail)))))
    assert (max(geography.distance(HOME, each) for each in positions(bot)) < 20) is cut


def test_at_a_break_it_runs_to_the_end_says_so_and_goes_on_when_the_leader_comes_back():
    bot, leader = behind()
    leader.run(at(20), stop=False)
    settle(6, bot)
    assert (is_at(bot, at(20)), problem(bot)) == (True, "Orla went out of sight")
    leader.appear(at(60)).run(at(26))
    assert is_at(settle(3, bot), at(20))
    leader.run(at(24), at(24, 20))
    assert is_at(settle(4, bot), at(24, 18))
    assert bot.events(NEWS)[:2] == [LeaderLost("Orla", "Orla went out of sight"), LeaderRegained("Orla")]


def test_a_leader_who_logs_off_is_lost():
    bot, leader = behind()
    leader.send(DeleteObject(guid=ORLA, instance=1)).wait(1)
    assert bot.events(NEWS) == [LeaderLost("Orla", "Orla has logged off")]


def test_no_position_is_reported_from_a_cell_whose_id_was_lost():
    bot, leader = behind(start=room(0, 5.2, -10))
    leader.set_off(room(0, 9, -10)).wait(2).report(replace(room(2, 25.2, -10), facing=EAST)).run(
        room(2, 30, -10)
    )
    assert [round(each.origin[0], 1) for each in positions(settle(5, bot))] == [5.2, 25.2, 28]


def closed_door(position=None, facing=EAST):
    return door(DOOR, replace(position or at(15), facing=facing))


def test_all_stop_at_a_closed_door_one_uses_it_and_all_go_on_when_it_opens():
    bots, leader = file_of(3, closed_door())
    leader.run(at(25))
    settle(2, *bots)
    assert all(is_at(bot, at(13.5)) for bot in bots)
    assert sum(len(bot.sent(Use)) for bot in bots) == 1
    leader.send(swings(DOOR))
    assert is_at(settle(4, *bots), at(23))
    assert not any(bot.sent(Use) for bot in bots)


def test_a_door_that_closes_in_front_of_a_runner_stops_it():
    bot, leader = behind(closed_door(), swings(DOOR))
    leader.run(at(25)).wait(0.7).send(swings(DOOR, opens=False))
    assert geography.distance(HOME, place(settle(2, bot))) < 15


def test_a_door_is_tried_every_3_s_and_given_up_after_three_tries():
    bots, leader = file_of(2, closed_door())
    leader.run(at(25))
    uses = []
    for _ in range(80):
        settle(0.25, *bots)
        uses += [bot.feed(TransientString(text="The door is locked!")).now for bot in bots if bot.sent(Use)]
    assert [later - uses[0] for later in uses] == pytest.approx([0, 3, 6], abs=0.6)
    assert {problem(bot) for bot in bots} == {"Door does not open; it may be locked, or worked by a lever"}
    assert all(is_at(bot, at(13.5)) for bot in bots)
    leader.send(swings(DOOR))
    assert (is_at(settle(4, *bots), at(23)), problem(bots[0])) == (True, None)


@pytest.mark.parametrize(
    "beside", [closed_door(at(15, 1.6), HOME.facing), closed_door(at(15, up=4)), closed_door(at(26))]
)
def test_a_door_that_is_not_in_the_way_is_left_alone(beside):
    bot, leader = behind(beside)
    leader.run(at(25))
    assert (settle(4, bot).sent(Use), is_at(bot, at(23))) == ([], True)


def test_a_follower_leaves_alone_whom_the_leader_talks_to():
    bot, leader = behind(npc(5, at(12, 2)))
    leader.run(at(12)).use(5).run(at(30))
    assert (settle(4, bot).sent(Use), is_at(bot, at(28))) == ([], True)


def at_the_portal():
    bot, leader = behind(portal(GATE, at(18)), rank=3)
    leader.run(at(10), stop=False).wait(0.8).teleport(FAR).run(room(0, 14, -10), room(0, 14, -14))
    while not is_at(bot, at(17.7)):
        settle(0.25, bot)
    return bot, leader


def test_a_portal_that_fires_is_not_used_and_the_trail_goes_on_from_the_arrival():
    bot, _ = at_the_portal()
    settle(2, bot.feed(*teleport(FAR), state_set()))
    assert (bot.sent(Use), is_at(bot, room(0, 13, -10)), bot.events(LeaderLost)) == ([], True, [])


def test_a_portal_that_does_not_fire_is_used_after_a_second_and_every_4_s_while_that_is_too_soon():
    bot, _ = at_the_portal()
    assert settle(0.5, bot).sent(Use) == []
    assert settle(0.75, bot).sent(Use) == [Use(guid=GATE)]
    assert settle(3.75, bot.feed(WeenieError(error=0x04A7))).sent(Use) == []
    assert settle(0.5, bot).sent(Use) == [Use(guid=GATE)]
    assert is_at(settle(2, bot.feed(*teleport(FAR), state_set())), room(0, 13, -10))


def test_any_other_refusal_is_final_until_the_leader_comes_back():
    bot, leader = at_the_portal()
    settle(1.5, bot).forget().feed(WeenieError(error=0x04AB))
    assert settle(20, bot).sent(Use) == []
    assert problem(bot) == f"Gateway did not take the character: {sentence(WeenieError(error=0x04AB))}"
    leader.teleport(at(15, 3)).run(at(0, 3))
    assert (is_at(settle(3, bot), at(5, 3)), problem(bot)) == (True, None)


def test_an_arrival_far_from_the_leaders_is_the_wrong_portal():
    bot, _ = at_the_portal()
    settle(3, bot.feed(*teleport(room(9, 90, -90)), state_set()).forget())
    assert problem(bot) == "Gateway took the character somewhere other than where Orla goes on"
    assert positions(bot) == []


def test_a_recall_to_the_marketplace_is_copied():
    bot, leader = behind()
    leader.gesture(0x166).wait(18).teleport(FAR).wait(1)
    assert RecallToMarketplace() in bot.sent()


def test_if_that_is_refused_the_leader_can_come_back_for_it():
    bot, leader = behind()
    leader.gesture(0x166).wait(18).teleport(FAR).wait(1)
    bot.feed(WeenieError(error=0x055D))
    leader.teleport(at(3)).run(at(9))
    assert is_at(settle(3, bot), at(7))


def test_after_three_refusals_the_leader_is_lost():
    bot, leader = behind()
    leader.gesture(0x166).wait(18).teleport(FAR).wait(1)
    for _ in range(3):
        assert bot.sent(RecallToMarketplace)
        settle(2.5, bot.feed(WeenieError(error=0x055D)))
    (lost,) = bot.events(LeaderLost)
    assert lost.reason.startswith("the recall did not take the character: You must leave")
    assert not settle(10, bot).sent(RecallToMarketplace)


def test_a_recall_to_the_lifestone_is_not():
    bot, leader = behind()
    leader.gesture(0x153).wait(15).teleport(FAR).wait(1)
    assert (bot.sent(RecallToLifestone), problem(bot)) == ([], "Orla recalled to its own lifestone")


def test_after_a_teleport_to_ground_that_the_leader_walked_it_retraces_from_there():
    bot, leader = behind()
    leader.run(at(40))
    settle(4, bot).feed(*teleport(at(5, 1)), state_set())
    assert is_at(settle(7, bot), at(38))


def over_a_pit(upward, start=HOME, **settings):
    bot, leader = behind(start=start, **settings)
    take_off, landing, end = (geography.moved(start, (east, 0, 0)) for east in (5, 5 + upward * 2, 30))
    leader.run(take_off, stop=False).jump(landing, upward).run(end)
    return settle(7, bot), leader


def test_a_jump_that_the_character_can_make_is_repeated_from_the_take_off():
    bot, _ = over_a_pit(4.5)
    (jump,) = bot.sent(Jump)
    assert (geography.distance(jump.position, at(5)) < 0.01, is_at(bot, at(28))) == (True, True)


@pytest.mark.parametrize(("start", "run_hops"), [(HOME, False), (FAR, True)])
def test_it_stops_before_one_that_it_cannot(start, run_hops):
    bot, _ = over_a_pit(7, start, run_hops=run_hops)
    assert problem(bot) == "the jump ahead is higher than the character can jump"
    assert is_at(bot, geography.moved(start, (5, 0, 0)))


def test_outdoors_the_user_can_allow_running_such_a_jump():
    bot, _ = over_a_pit(7, run_hops=True)
    assert (bot.sent(Jump), is_at(bot, at(28))) == ([], True)


def test_it_is_not_fetched_across_the_pit_but_only_from_its_own_side():
    bot, leader = over_a_pit(7)
    leader.run(at(9), at(9, 9))
    assert is_at(settle(2, bot), at(5))
    leader.run(at(3, 9), at(3, -20))
    assert (is_at(settle(4, bot), at(3, -18)), problem(bot)) == (True, None)


def test_nobody_stops_in_a_cell_whose_id_was_lost():
    bot, leader = behind(start=room(0, 5.2, -10), rank=3)
    leader.set_off(room(0, 9, -10)).wait(2).report(replace(room(2, 25.2, -10), facing=EAST)).stand()
    assert not positions(settle(5, bot))
    leader.run(room(2, 34, -10))
    assert is_at(settle(5, bot), room(2, 29, -10))


def test_after_a_teleport_to_the_old_trail_it_waits_to_see_whether_the_leader_is_there_too():
    bot, leader = behind()
    leader.run(at(60))
    settle(8, bot)
    leader.hearers = []
    leader.teleport(at(1))
    bot.feed(*teleport(HOME), state_set())
    leader.wait(1).hearers = [bot]
    leader.appear(at(1))
    assert is_at(settle(5, bot), HOME)
