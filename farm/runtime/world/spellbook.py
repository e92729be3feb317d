"""Follows which spells the character knows, and what it takes to cast them.

See docs/internals/protocol/magic.md, sections 4 and 8.
"""

from collections.abc import Mapping
from dataclasses import field

from farm.model.commands.magic import ListSpells
from farm.model.spells import SCARABS, SCHOOLS, TAPER, Spell
from farm.model.views import KnownSpell
from farm.model.wording import counted
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.runtime.world.inventory import InventoryState
from farm.runtime.world.skills import SkillsState
from farm.wire.magic import ForgetSpell, LearnSpell
from farm.wire.player import PlayerDescription
from farm.wire.properties import PrivateBool, PrivateInt

_NEEDS_COMPONENTS = 68
_LONGER_SPELLS = 238
_SCHOOL_BY_AUGMENTATION = {school.augmentation: name for name, school in SCHOOLS.items()}


class SpellbookState(State):
    """The ids of the known spells, and what the server has said about components."""

    known: frozenset[int] = frozenset()
    needs_components: bool = True
    infused: frozenset[str] = frozenset()
    """The schools in which an augmentation stands for the focus."""
    duration_factor: float = 1.0
    """By how much an augmentation lengthens the enchantments that this character casts."""
    refused: Mapping[int, int] = field(default_factory=dict)
    """The spells for which the server has missed components, each with the inventory's `gains` then."""
    unsquelched: bool = False
    """Whether the server has been told to send the lines about magic."""

    def lacks(self, spell: Spell, inventory: InventoryState, *, refused: bool = False) -> str | None:
        """What the spell lacks, such as "no Prismatic Tapers". None means that it is worth a try."""
        if not (self.needs_components or refused):
            return None
        refused = refused or self.refused.get(spell.id) == inventory.gains
        foci = inventory.of_class(SCHOOLS[spell.school].focus)
        if spell.school not in self.infused and all(each.container != inventory.main_pack for each in foci):
            # The long formula depends on the account's name and the game's data, so only the server knows.
            return f"no focus for {spell.skill.title}, nor the components to do without" if refused else None
        if scarab := SCARABS.get(spell.scarab):
            if (tapers := inventory.amount_of(TAPER)) < scarab.tapers:
                return "too few Prismatic Tapers" if tapers else "no Prismatic Tapers"
            if not inventory.amount_of(scarab.class_id):
                return f"no {spell.scarab.title()} Scarab"
        return f"the server wants other components for {spell.name}" if refused else None


class SpellNotKnown(Signal):
    """The server has refused a spell as unknown."""

    spell: int


class ComponentsMissed(Signal):
    """The server has refused a spell for lack of components."""

    spell: int


class MagicUnsquelched(Signal):
    """The server has been told to send the lines about magic."""


class Spellbook(Owner[SpellbookState]):
    """Keeps the spellbook, and corrects it by the server's refusals."""

    wakes_planner = False

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        self.become(
            SpellbookState(
                known=frozenset(description.spells or ()),
                needs_components=(description.bools or {}).get(_NEEDS_COMPONENTS, True),
            )
        )
        for key, value in (description.ints or {}).items():
            self._take_int(key, value)

    @handles(PrivateInt)
    def _int_changed(self, update: PrivateInt) -> None:
        self._take_int(update.key, update.value)

    def _take_int(self, key: int, value: int) -> None:
        if key == _LONGER_SPELLS:
            self.update(duration_factor=1 + 0.2 * max(0, value))
        elif value > 0 and key in _SCHOOL_BY_AUGMENTATION:
            self.update(infused=self.state.infused | {_SCHOOL_BY_AUGMENTATION[key]}, refused={})

    @handles(PrivateBool)
    def _bool_changed(self, update: PrivateBool) -> None:
        if update.key == _NEEDS_COMPONENTS:
            self.update(needs_components=update.value)

    @handles(LearnSpell)
    def _learnt(self, event: LearnSpell) -> None:
        self.update(known=self.state.known | {event.spell.spell})

    @handles(ForgetSpell, SpellNotKnown)
    def _forgotten(self, event: ForgetSpell | SpellNotKnown) -> None:
        spell = event.spell if isinstance(event, SpellNotKnown) else event.spell.spell
        self.update(known=self.state.known - {spell})

    @handles(MagicUnsquelched)
    def _unsquelched(self, _: MagicUnsquelched) -> None:
        self.update(unsquelched=True)

    @handles(ComponentsMissed)
    def _components_missed(self, event: ComponentsMissed) -> None:
        gains = self.context.state(InventoryState).gains
        self.update(needs_components=True, refused={**self.state.refused, event.spell: gains})

    @handles(ListSpells)
    def _list(self, _: ListSpells) -> None:
        inventory = self.context.state(InventoryState)
        spells = [self._view(spell, inventory) for spell in sorted(self.state.known)]
        scarabs = {
            f"{name.title()} Scarab": inventory.amount_of(each.class_id) for name, each in SCARABS.items()
        }
        supplies = {"Prismatic Taper": inventory.amount_of(TAPER), **scarabs}
        self.context.defer().done(
            counted(len(spells), "spell"),
            spells=spells,
            supplies={name: count for name, count in supplies.items() if count},
            needs_components=self.state.needs_components,
        )

    def _view(self, number: int, inventory: InventoryState) -> KnownSpell:
        if (spell := self.context.spells.get(number)) is None:
            return KnownSpell(id=number, name=f"spell {number}")
        return KnownSpell(
            id=number,
            name=spell.name,
            line=spell.line or None,
            level=spell.level or None,
            target=spell.target,
            mana=spell.mana,
            chance=round(spell.chance(self.context.state(SkillsState).value(spell.skill)), 3),
            lacks=self.state.lacks(spell, inventory),
        )
