"""The one test that every harmful spell and every attack passes, whoever asks for it."""

from farm.runtime.context import Context
from farm.runtime.signals import RefusedError
from farm.runtime.world.combat import CombatState
from farm.runtime.world.objects import NearbyObject, NearbyState

COMBAT_FORBIDDEN = "this server's `allow_combat` is false; set it to true if its rules let a bot fight"

_CREATURE = 0x10
# Bits of an object's behaviour.
_ATTACKABLE = 0x10
_NO_MONSTER = 0x80 | 0x200
_PLAYER_GUIDS = range(0x50000000, 0x60000000)
_NPC_COLOUR = 8


def check_harm(context: Context, guid: int, *, named: bool = False) -> None:
    """Raise `RefusedError` unless the character may harm this object.

    `named` says that the user has picked it. Only then may it be a monster that the radar shows as an NPC.
    """
    target = context.state(NearbyState).objects.get(guid)
    if target is None:
        reason = "the target is no monster in view"
    elif what := _other_than_a_monster(target):
        reason = f"{target.name} is {what}, and the farm harms only monsters"
    elif target.radar_colour == _NPC_COLOUR and not named:
        reason = f"{target.name} looks like an NPC, and is spared unless you name it"
    elif not context.allow_combat:
        reason = COMBAT_FORBIDDEN
    elif context.state(CombatState).killer:
        reason = "the character is a player killer, whose spells and blows can strike bystanders"
    else:
        return
    raise RefusedError(reason, result="forbidden")


def _other_than_a_monster(target: NearbyObject) -> str | None:
    # Staff in disguise lose the player's bit, but keep the guid.
    if target.is_player or target.guid in _PLAYER_GUIDS:
        return "a player"
    if target.pet_owner:
        return "somebody's pet"
    if not target.item_type & _CREATURE:
        return "no creature"
    if target.behaviour & _NO_MONSTER or not target.behaviour & _ATTACKABLE:
        return "an NPC"
    return None
