"""Runs one step of a goal in a `tests.sessions.Driver`'s slot, and announces things to use."""

from dataclasses import replace

from farm.runtime.actions.slot import ActionEnded, Interrupt, Perform, Priority
from farm.wire.login import PingResponse
from farm.wire.movement import MotionKind, MotionState, UpdateMotion
from tests.surroundings import thing

ANSWER = PingResponse()


def _signal(bot, signal):
    bot.session.context.now = bot.now
    bot.session.context.publish(signal)
    return bot.feed(ANSWER)


def begin(bot, command):
    return _signal(bot, Perform(command, Priority.DUTY))


def interrupt(bot):
    return _signal(bot, Interrupt("halted"))


def outcome(bot):
    """Whether the step has succeeded, and its words. None while it runs."""
    ended = [each.event.outcome for each in bot.log if isinstance(each.event, ActionEnded)]
    return (ended[0].ok, ended[0].detail) if ended else None


def wait_answering(bot, seconds):
    """Wait, with a server that answers pings."""
    for _ in range(2 * seconds):
        if bot.wait(0.5).session.context.ping_under_way:
            bot.feed(ANSWER)
    return bot


def _with_state(message, state):
    return replace(message, physics=replace(message.physics, state=state))


def door(guid, position, state=0x18):
    return _with_state(thing(guid, position, "Door", behaviour=0x1000, use_radius=2.0), state)


def portal(guid, position):
    return _with_state(thing(guid, position, "Gateway", behaviour=0x40000, use_radius=-0.1), 0xC0C)


def lifestone(guid, position):
    return thing(guid, position, "Life Stone", behaviour=0x4000, use_radius=2.0)


def npc(guid, position, name="Wyn", **described):
    return thing(guid, position, name, item_type=0x10, use_radius=3.0, **described)


def swings(guid, *, opens=True):
    state = MotionState(forward=0x0B if opens else 0x0C)
    return UpdateMotion(
        guid=guid, instance=1, stamp=1, server_control_stamp=1, kind=MotionKind.STATE, state=state
    )
