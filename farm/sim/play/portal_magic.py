"""Ties, summoned portals and recall spells. See docs/internals/protocol/magic.md, section 7."""

import math
from dataclasses import replace
from functools import partial

from farm.model.spells import Spell
from farm.sim.play import portals, travel
from farm.sim.world import looks, sight
from farm.sim.world.entities import Player, Thing, Tie, Visible
from farm.sim.world.fixtures import Portal
from farm.sim.world.geography import heading, shifted
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import Shard
from farm.wire.chat import ChatType, WeenieError
from farm.wire.position import Position

GATEWAY_METRES = 3.0
RECALL_SECONDS = 2.0
"""From the release to the teleport."""

_GATEWAY_CLASS, _GATEWAY_RADIUS = 1955, 0.75
_GATEWAY_EARLY_BY = 5.0


def tie(caster: Player, spell: Spell, target: Visible) -> None:
    """Remember a portal or a lifestone."""
    character = caster.character
    portal = target.fixture if isinstance(target, Thing) else None
    if not isinstance(portal, Portal):
        character.tied_lifestone = target.position
        caster.send(line("You have successfully linked with the life stone.", ChatType.MAGIC))
    elif _is_refused(caster, portal) or not portal.recallable:
        caster.send(Notice.CANNOT_TIE.plain())
    else:
        character.ties[_tie_of(spell)] = portal
        caster.send(line("You have successfully linked with the portal.", ChatType.MAGIC))


def summon(shard: Shard, caster: Player, spell: Spell) -> None:
    """Open a gateway ahead of the caster, to where a tied portal leads."""
    portal = caster.character.ties.get(_tie_of(spell))
    if portal is None:
        caster.send(Notice.NO_TIE_TO_SUMMON.plain())
    elif not portal.summonable:
        caster.send(Notice.CANNOT_SUMMON.plain())
    elif not _is_refused(caster, portal):
        angle = heading(caster.position)
        if math.isnan(angle):
            caster.send(Notice.SUMMONING_FAILED.plain())
            return
        place = shifted(
            caster.position, GATEWAY_METRES * math.sin(angle), GATEWAY_METRES * math.cos(angle), 0
        )
        gateway = replace(portal, name="Gateway", position=place, by_touch=False)
        description = replace(looks.description(gateway), class_id=_GATEWAY_CLASS, use_radius=_GATEWAY_RADIUS)
        thing = Thing(shard.world.take_object_guid(), description, place, looks.physics(gateway), gateway)
        sight.add(shard, thing)
        lifetime = spell.duration - shard.random.uniform(0, _GATEWAY_EARLY_BY)
        shard.timers.after(lifetime, partial(sight.remove, shard, thing))


def recall(shard: Shard, caster: Player, spell: Spell) -> None:
    """Send the caster to its tied lifestone, or to where a portal leads."""
    character = caster.character
    if spell.line == "lifestone_recall":
        if character.tied_lifestone:
            _depart(shard, caster, character.tied_lifestone)
        else:
            caster.send(Notice.NO_LIFESTONE_TIE.plain())
    elif (portal := character.ties.get(_tie_of(spell))) is None:
        caster.send(Notice.NO_TIE_TO_RECALL.plain())
    elif not _is_refused(caster, portal):
        _depart(shard, caster, portal.destination)


def _tie_of(spell: Spell) -> Tie:
    return "primary" if "primary" in spell.line else "secondary" if "secondary" in spell.line else "last"


def _is_refused(caster: Player, portal: Portal) -> bool:
    if error := portals.refusal(portal, caster.character.level):
        caster.send(WeenieError(error=error))
    return bool(error)


def _depart(shard: Shard, caster: Player, destination: Position) -> None:
    def leave() -> None:
        if caster.online:
            travel.teleport(shard, caster, destination)

    shard.timers.after(RECALL_SECONDS * shard.settings.gesture_scale, leave)
