"""Ways in which a bot could cheat without any server minding. Each is a context manager."""

from unittest.mock import patch

from farm.play import tracker, trail
from farm.play.course import Course
from farm.play.steps import Stop
from farm.runtime.actions.run import Running
from farm.runtime.world.mobility import MobilityState


def cutting_corners():
    """It runs straight from each of the leader's positions to the next."""
    return patch.object(trail, "rebuild", lambda _start, end, *_: [end])


def hurrying():
    return patch.object(Running, "_speed", property(lambda run: 1.1 * run.context.state(MobilityState).speed))


def ignoring_doors():
    return patch.object(tracker, "doors_ahead", lambda *_: [])


def bridging_breaks():
    skips = Course.skips
    return patch.object(Course, "skips", lambda course, step: isinstance(step, Stop) or skips(course, step))
