"""Whom a creature is taken to go for."""

from dataclasses import replace

import pytest

from farm.runtime.world.fights import AIM_LASTS, FightsState
from farm.wire.movement import MotionKind, MotionState, Turn, UpdateMotion
from tests.sessions import ORLA
from tests.surroundings import at_home

DRUDGE = 0x80000001
SHOT = UpdateMotion(
    guid=ORLA, instance=1, stamp=1, server_control_stamp=0, kind=0, state=MotionState(forward=0x1E)
)
TURN = replace(SHOT, kind=MotionKind.TURN_TO_OBJECT, state=None, target=DRUDGE, target_heading=0, turn=Turn())


@pytest.mark.parametrize(("seconds", "renewed"), [(AIM_LASTS - 1, True), (AIM_LASTS + 1, False)])
def test_a_shot_renews_an_aim_only_until_that_has_lapsed(seconds, renewed):
    bot = at_home()
    bot.session.context.watches_all = True
    bot.feed(TURN).wait(seconds).feed(SHOT)
    aim = bot[FightsState].aims[ORLA]
    assert (aim.target, aim.at == bot.now) == (DRUDGE, renewed)
