"""An item as the farm stores it for searching. Each field is a column, and a property for `--where`.

A new field needs a revision in migrations/.
"""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True, kw_only=True)
class StoredItem:
    """One item or stack. Until it is `appraised` the fields after that are None, and then 0 or empty."""

    guid: Annotated[int, "The server's number for the item."]
    name: Annotated[str, "With its material, as in `Iron Dagger`."]
    kind: Annotated[str, "Such as `armour` or `melee weapon`."]
    class_id: Annotated[int, "The number of its class."]
    material: Annotated[str, "Such as `Black Opal`."]
    count: Annotated[int, "The size of the stack."]
    wielded: Annotated[bool, "Whether it is worn or wielded."]
    value: Annotated[int, "Of the whole stack, in pyreals."]
    burden: Annotated[int, "Of the whole stack."]
    uses: Annotated[int, "Those left in a kit, or the units in a bag of salvage."]
    workmanship: Annotated[float, "From 1 to 10, for loot and salvage."]

    appraised: Annotated[bool, "Whether the properties below are known."] = False
    spells: Annotated[tuple[str, ...] | None, "The names of its own spells."] = None
    armour: Annotated[int | None, "The armour level."] = None
    damage: Annotated[int | None, "A weapon's greatest damage."] = None
    damage_type: Annotated[str | None, "Such as `fire` or `slash, pierce`."] = None
    damage_bonus: Annotated[float | None, "A launcher's or a caster's, in percent."] = None
    attack: Annotated[float | None, "The bonus to the attack skill, in percent."] = None
    melee_defence: Annotated[float | None, "The bonus, in percent."] = None
    mana_conversion: Annotated[float | None, "The bonus, in percent."] = None
    wield_level: Annotated[int | None, "The level needed to wield it."] = None
    wield_skill: Annotated[str | None, "The skill or attribute needed to wield it."] = None
    wield_requirement: Annotated[int | None, "How much of that is needed."] = None
    lore: Annotated[int | None, "The Arcane Lore needed to activate it."] = None
    spellcraft: Annotated[int | None, "The power of its spells."] = None
    ratings: Annotated[int | None, "The sum of its ratings."] = None
    set_id: Annotated[int | None, "The number of its equipment set."] = None
    tinkers: Annotated[int | None, "How often it has been tinkered."] = None
    imbued: Annotated[bool | None, "Whether it has an imbue, such as a rend."] = None
    attuned: Annotated[bool | None, "Whether it cannot be given or dropped."] = None
    bonded: Annotated[bool | None, "Whether it stays at a death."] = None
    retained: Annotated[bool | None, "Whether it cannot be sold or salvaged."] = None
    inscription: Annotated[str | None, "What a player has written on it."] = None
    enchanted: Annotated[bool | None, "Whether spells that were cast are in the numbers above."] = None


@dataclass(frozen=True, kw_only=True)
class FoundItem(StoredItem):
    """A stored item, with who had it when that character was last seen."""

    server: Annotated[str, "The server's name in the config."]
    account: Annotated[str, "The label of the holder's account."]
    character: Annotated[str, "The holder."]
    age_seconds: Annotated[int, "Since the holder was last seen with it."]
