"""Turns a user's `use` into a goal."""

from farm.model.commands.travel import UseNearby
from farm.model.names import same_name
from farm.play.goals import Do, Goal, World
from farm.runtime.actions.use import UseObject
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import distance
from farm.runtime.world.objects import NearbyObject, NearbyState


def find_nearby(world: World, what: str) -> NearbyObject:
    """The nearest object with this name, in any case, or with this guid, in decimal or after `0x`."""
    here, word = world.position, what.strip().lower()
    found = [
        each
        for each in world[NearbyState].objects.values()
        if same_name(each.name, what) or word in {str(each.guid), f"0x{each.guid:08x}"}
    ]
    if not found:
        raise RefusedError(f'"{what}" is not in view; `farm look` lists what is')
    return min(found, key=lambda each: (distance(here, each.position), each.guid))


def use(command: UseNearby, world: World) -> Goal:
    """The object is chosen at once, so the goal is not taken to another of its name."""
    return Do(UseObject(find_nearby(world, command.what).guid))
