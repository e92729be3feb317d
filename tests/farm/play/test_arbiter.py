"""Who gets the character. The duties here are the tests' own, made of recalls and oaths."""

from dataclasses import field
from math import inf
from typing import ClassVar

import pytest

from farm.model.commands.allegiance import Swear
from farm.model.commands.travel import Recall
from farm.model.commands.verb import Command
from farm.play.arbiter import AFTER_A_BUG, COMMAND_TIMEOUT, Arbiter, PlayState
from farm.play.goals import Do, Duty, Goal, Problem, Wait
from farm.play.role import AssignRole, Role, StopPlaying
from farm.runtime.actions.slot import Priority, SlotState
from farm.runtime.session import OWNERS
from farm.runtime.signals import Fault, RefusedError
from farm.wire.chat import WeenieError
from farm.wire.login import PingResponse
from farm.wire.movement import AutonomousPosition
from farm.wire.properties import PrivateCurrentVital, PrivateInt
from farm.wire.recalls import RecallToHouse, RecallToMansion
from tests.sessions import ME, ORLA, PELL, at_roster, state_set
from tests.surroundings import HOME, NO_ALLEGIANCE, east, moved, player, teleport

HOUSE, MANSION, WALK = Do(Recall("house")), Do(Recall("mansion")), Do(Swear("Orla"))
NO_HOUSE = WeenieError(error=0x047F)


class Lists(Role):
    """What each duty yields. A test may change the lists while the role stands."""

    high: list = field(default_factory=list)
    low: list = field(default_factory=list)


class Low(Duty):
    name = "low"

    @classmethod
    def settings(cls, role):
        return isinstance(role, Lists) and id(getattr(role, cls.name))

    def goals(self, world):
        for goal in getattr(world.role, self.name):
            yield goal(world) if callable(goal) else goal


class High(Low):
    name, priority = "high", Priority.URGENT


class Achieve(Command):
    goal: Goal


class Impossible(Goal):
    def next_action(self, _):
        raise RefusedError("no wand")


class Testing(Arbiter):
    __test__ = False
    DUTIES = High, Low
    GOALS: ClassVar = {Achieve: lambda command, _: command.goal}


def playing(**driver):
    bot = at_roster(owners=(*OWNERS[:-1], Testing, OWNERS[-1]), **driver).enter()
    return bot.feed(player(ME, HOME), NO_ALLEGIANCE, player(ORLA, east(19)), player(PELL, east(5))).forget()


def on_duty(**lists):
    return playing().execute(AssignRole(Lists(**lists)))


def something_changes(bot, stamp=1):
    return bot.feed(moved(PELL, east(5 + stamp / 1000), stamp=stamp))


def shown(bot):
    return bot[PlayState].duty, bot[PlayState].action, bot[PlayState].problem


def test_the_first_duty_with_a_goal_gets_the_character():
    bot = on_duty(high=[HOUSE], low=[MANSION])
    assert (bot.sent(), shown(bot)) == ([RecallToHouse()], ("high", "recall", None))


def test_a_wait_keeps_the_character_from_lower_duties():
    bot = on_duty(high=[Wait()], low=[HOUSE]).wait(10)
    assert (bot.sent(), shown(bot)) == ([], ("high", None, None))


@pytest.mark.parametrize("obstacle", [Problem("no wand"), Impossible()])
def test_a_duty_that_cannot_be_done_says_why_and_holds_up_no_other(obstacle):
    assert shown(on_duty(high=[obstacle])) == ("high", None, "no wand")
    assert shown(on_duty(high=[obstacle], low=[HOUSE])) == ("low", "recall", "no wand")


def test_there_is_no_timer_while_nothing_changes():
    assert on_duty(low=[Wait()]).wait(11).owner(Arbiter).deadline == inf


def test_a_character_without_a_role_is_not_woken_by_changes():
    assert something_changes(playing()).owner(Arbiter).deadline == inf


def test_changes_bring_at_most_four_choices_a_second():
    times = []
    bot = on_duty(low=[lambda world: times.append(world.now) or Wait()])
    for stamp in range(1, 101):
        something_changes(bot, stamp).wait(0.02)
    assert times == pytest.approx([n / 4 for n in range(9)])


def test_a_duty_is_asked_again_at_the_time_that_it_names():
    bot = on_duty(low=[lambda world: HOUSE if world.reached(7) else Wait()])
    assert (bot.wait(6.9).sent(), bot.wait(0.1).sent()) == ([], [RecallToHouse()])


def test_a_higher_goal_interrupts_a_walk_and_that_is_no_failure():
    high = []
    bot = on_duty(high=high, low=[WALK]).wait(2)
    high.append(HOUSE)
    something_changes(bot).wait(0.25).forget().feed(PingResponse()).wait(1)
    assert (bot.sent(), shown(bot)) == ([RecallToHouse()], ("high", "recall", None))
    assert bot.counters.actions == {("swear", "interrupted"): 1}


def test_a_higher_goal_waits_for_the_end_of_a_recall_and_no_longer():
    high = []
    bot = on_duty(high=high, low=[HOUSE]).forget()
    high.append(MANSION)
    assert something_changes(bot).wait(5).sent() == []
    assert bot.feed(NO_HOUSE).sent() == [RecallToMansion()]


def test_a_goal_that_fails_backs_off_and_the_second_failure_is_a_problem():
    bot, pauses, problems = on_duty(low=[HOUSE]).forget(), [], []
    for _ in range(8):
        failed_at = bot.feed(NO_HOUSE).now
        while not bot.wait(0.5).sent():
            pass
        pauses.append(bot.now - failed_at)
        problems.append(bool(bot[PlayState].problem))
    assert (pauses, problems) == ([1, 2, 4, 8, 16, 32, 60, 60], [False] + [True] * 7)


def test_the_next_goal_is_tried_while_one_backs_off():
    assert on_duty(low=[HOUSE, MANSION]).forget().wait(1).feed(NO_HOUSE).sent() == [RecallToMansion()]


def test_the_planners_oath_goes_before_an_ordinary_duty_and_after_an_urgent_one():
    ordinary = on_duty(low=[WALK]).execute(Swear("Pell"))
    assert ordinary[SlotState].running is Priority.PLANNER
    urgent = on_duty(high=[WALK]).execute(Swear("Pell"))
    assert (urgent[SlotState].running, urgent[SlotState].waiting) == (Priority.URGENT, Priority.PLANNER)


def test_a_users_goal_goes_first_runs_once_and_gives_its_actions_result():
    bot = on_duty(high=[WALK]).wait(0.5)
    outcome = bot.ask(Achieve(HOUSE))
    assert bot.sent() == [RecallToHouse()]
    bot.feed(NO_HOUSE).wait(5)
    assert ([each.ok for each in outcome], bot.sent(RecallToHouse), shown(bot)[0]) == ([False], [], "high")


def test_a_users_goal_with_no_way_to_it_says_why():
    assert playing().ask(Achieve(Impossible()))[0].detail == "no wand"


def test_a_users_goal_has_a_deadline():
    bot = playing()
    outcome = bot.ask(Achieve(Wait()))
    bot.wait(COMMAND_TIMEOUT)
    assert ([each.detail for each in outcome], bot.owner(Arbiter).deadline) == (
        ["not done within 100 s"],
        inf,
    )


def test_stopping_ends_a_users_walk_and_the_commands_behind_it():
    bot = playing()
    outcomes = bot.ask(Achieve(WALK)), bot.ask(Achieve(HOUSE))
    bot.wait(2).execute(StopPlaying()).forget().feed(PingResponse()).wait(10)
    assert ([each.detail for (each,) in outcomes], bot.sent()) == (["halted"] * 2, [])


def test_stopping_ends_a_recall_that_waits_for_the_slot():
    bot = playing()
    outcomes = bot.ask(Swear("Orla")), bot.ask(Recall("house"))
    bot.wait(2).execute(StopPlaying()).forget().feed(PingResponse()).wait(10)
    assert ([each.detail for (each,) in outcomes], bot.sent()) == (["halted"] * 2, [])


def test_a_role_without_the_duty_ends_its_walk():
    bot = on_duty(low=[WALK]).wait(2).execute(AssignRole(Role())).forget()
    assert (bot.wait(10).sent(AutonomousPosition), shown(bot)) == ([], (None, None, None))


def test_nothing_is_begun_between_a_death_and_the_return():
    low = []
    bot = on_duty(low=low).feed(PrivateInt(key=43, value=1))
    low.append(HOUSE)
    assert something_changes(bot).wait(5).feed(*teleport(east(1))).wait(5).sent(RecallToHouse) == []
    assert bot.feed(PrivateCurrentVital(key=2, value=50), state_set()).wait(0).sent(RecallToHouse) == [
        RecallToHouse()
    ]


def test_a_duty_that_raises_is_reported_and_asked_again_later():
    low = [lambda _: 1 / 0]
    bot = playing(faults=True).execute(AssignRole(Lists(low=low)))
    low[:] = [HOUSE]
    assert (len(bot.events(Fault)), bot.wait(AFTER_A_BUG).sent()) == (1, [RecallToHouse()])
