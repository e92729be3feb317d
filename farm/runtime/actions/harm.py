"""The one test that every harmful spell and every attack passes, whoever asks for it."""

from farm.runtime.context import Context
from farm.runtime.signals import RefusedError
from farm.runtime.world.combat import CombatState
from farm.runtime.world.fights import FightsState
from farm.runtime.world.objects import NearbyObject, NearbyState
from farm.wire.object_parts import PLAYER_GUIDS

COMBAT_FORBIDDEN = "this server's `allow_combat` is false; set it to true if its rules let a bot fight"

# Bits of an object's behaviour.
_NO_MONSTER = 0x80 | 0x200
_NPC_COLOUR = 8


def check_harm(context: Context, guid: int, *, named: bool = False) -> None:
    """Raise `RefusedError` unless the character may harm this object.

    `named` says that the user has picked it. Only then may it be a monster that the radar shows as an NPC.
    """
    target, fights = context.state(NearbyState).objects.get(guid), context.state(FightsState)
    if guid in fights.dead:
        reason = f"{fights.dead[guid].name} is dead"
    elif target is None or guid in fights.ghosts:
        reason = "the target is no monster in view"
    elif what := _other_than_a_monster(target):
        reason = f"{target.name} is {what}, and the farm harms only monsters"
    elif target.radar_colour == _NPC_COLOUR and not named:
        reason = f"{target.name} looks like an NPC, and is spared unless you name it"
    else:
        reason = why_no_fighting(context)
    if reason:
        raise RefusedError(reason, result="forbidden")


def why_no_fighting(context: Context) -> str:
    """Why the character may harm nothing at all, or "" if it may."""
    if not context.allow_combat:
        return COMBAT_FORBIDDEN
    if context.state(CombatState).killer:
        return "the character is a player killer, whose spells and blows can strike bystanders"
    return ""


def _other_than_a_monster(target: NearbyObject) -> str | None:
    # Staff in disguise lose the player's bit, but keep the guid.
    if target.is_player or target.guid in PLAYER_GUIDS:
        return "a player"
    if target.pet_owner:
        return "somebody's pet"
    if not target.is_creature:
        return "no creature"
    if target.behaviour & _NO_MONSTER or not target.is_attackable:
        return "an NPC"
    return None
