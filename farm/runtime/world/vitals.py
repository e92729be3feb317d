"""Follows the own character's vitals and deaths. See docs/internals/protocol/world.md, sections 5 and 6."""

from collections.abc import Callable, Mapping
from dataclasses import field
from enum import Enum, IntEnum, auto
from math import inf

from farm.model.events import Death
from farm.model.skills import AttributeId
from farm.model.views import Gauge, Vitals
from farm.runtime.context import Context
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.runtime.world.enchantments import (
    VITAL,
    EnchantmentsChanged,
    EnchantmentsState,
    round_half_up,
)
from farm.runtime.world.skills import SkillsState
from farm.wire import properties
from farm.wire.player import Attribute, Attributes, IntProperty, PlayerDescription
from farm.wire.recalls import YouDied

_VITAL_FLOOR = 5
_HEALTH_PER_BONUS = {IntProperty.ENLIGHTENMENT: 2, IntProperty.HEALTH_FROM_GEAR: 1}
# A killing blow brings health 0 ahead of the text. The count follows both, so it ends this wait.
TEXT_TIMEOUT = 1.0


class VitalKey(IntEnum):
    """The key of a vital's maximum. That of its current value is one more."""

    HEALTH = 1
    STAMINA = 3
    MANA = 5


# The attribute behind each vital, and its divisor.
_FORMULAS = {
    VitalKey.HEALTH: (AttributeId.ENDURANCE, 2),
    VitalKey.STAMINA: (AttributeId.ENDURANCE, 1),
    VitalKey.MANA: (AttributeId.SELF, 1),
}
_UNKNOWN = Gauge()
_NAMES = {vital: vital.name.lower() for vital in VitalKey}
_BY_KEY_OF_CURRENT = {vital + 1: vital for vital in VitalKey}


class VitalsState(State):
    """The three vitals and the count of deaths. All are zero until the server has described the character."""

    deaths: int = 0
    health: Gauge = _UNKNOWN
    stamina: Gauge = _UNKNOWN
    mana: Gauge = _UNKNOWN
    strength: int = 0
    """With its enchantments."""
    raised: Mapping[int, Attribute] = field(default_factory=dict)
    """The ranks and the XP spent, by `VitalKey`."""

    @property
    def view(self) -> Vitals:
        return Vitals(health=self.health, stamina=self.stamina, mana=self.mana)


class Revived(Signal):
    """The character has health again, which after a death is some seconds after the teleport."""


class Sign(Enum):
    """A sign of death. Every death brings both, in either order, but not always a text."""

    NO_HEALTH = auto()
    COUNTED = auto()


class DeathWatch:
    """Makes one death of its several signs, and gives `on_death` its text.

    Its owner calls `announce` at `deadline`.
    """

    def __init__(self, context: Context, on_death: Callable[[str], None]) -> None:
        self.deadline = inf
        self._context = context
        self._on_death = on_death
        self._signs: set[Sign] = set()
        self._text = ""

    def entered_dead(self) -> None:
        """Note a death that belongs to an earlier stay in the world."""
        self._signs = set(Sign)

    def told(self, text: str) -> None:
        self._text = text

    def saw(self, sign: Sign) -> None:
        if not self._signs or sign in self._signs:
            self._signs.clear()
            self.deadline = self._context.now + TEXT_TIMEOUT
        self._signs.add(sign)
        if self._text or sign is Sign.COUNTED:
            self.announce()

    def revived(self) -> None:
        self.announce()
        self._signs.clear()

    def announce(self) -> None:
        if self.deadline < inf:
            self._on_death(self._text)
        self.deadline, self._text = inf, ""


class OwnVitals(Owner[VitalsState]):
    """Follows the current vitals, and computes their maximums, which no message carries."""

    wakes_planner = False

    @property
    def deadline(self) -> float:
        return self._death.deadline

    def on_deadline(self) -> None:
        self._death.announce()

    def clear(self) -> None:
        # Each by the server's key.
        self._bonuses: dict[int, int] = {}
        self._current: dict[int, int] = {}
        self._death = DeathWatch(self.context, self._died)

    def _died(self, text: str) -> None:
        self.context.counters.deaths += 1
        self.context.publish(Death(text))

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        ints, given = description.ints or {}, description.attributes or Attributes()
        vitals = {VitalKey.HEALTH: given.health, VitalKey.STAMINA: given.stamina, VitalKey.MANA: given.mana}
        self._bonuses = {key: ints.get(key, 0) for key in _HEALTH_PER_BONUS}
        self._current = {key: each.current for key, each in vitals.items() if each}
        if self._current.get(VitalKey.HEALTH) == 0:
            self._death.entered_dead()
        self.update(
            deaths=ints.get(IntProperty.DEATHS, 0), raised={key: each for key, each in vitals.items() if each}
        )
        self._recompute()

    @handles(properties.PrivateInt, properties.PublicInt)
    def _int_changed(self, update: properties.PrivateInt | properties.PublicInt) -> None:
        if isinstance(update, properties.PublicInt) and update.guid != self.context.guid:
            return
        if update.key == IntProperty.DEATHS:
            if update.value > self.state.deaths:
                self._death.saw(Sign.COUNTED)
            self.update(deaths=update.value)
        elif update.key in _HEALTH_PER_BONUS:
            self._bonuses[update.key] = update.value
            self._recompute()

    @handles(YouDied)
    def _told_of_death(self, message: YouDied) -> None:
        self._death.told(message.text)

    @handles(properties.PrivateVital)
    def _vital_changed(self, update: properties.PrivateVital) -> None:
        if update.key in list(VitalKey):
            self.update(raised={**self.state.raised, update.key: update.value})
            self._set_current(VitalKey(update.key), update.value.current)
            self._recompute()

    @handles(properties.PrivateCurrentVital)
    def _current_changed(self, update: properties.PrivateCurrentVital) -> None:
        if vital := _BY_KEY_OF_CURRENT.get(update.key):
            self._set_current(vital, update.value)

    def _set_current(self, vital: VitalKey, value: int) -> None:
        before, self._current[vital] = self._current.get(vital), value
        name = _NAMES[vital]
        self.update(**{name: Gauge(value, getattr(self.state, name).maximum)})
        if vital is VitalKey.HEALTH and (before == 0) != (value == 0):
            if value:
                self._death.revived()
                self.context.publish(Revived())
            else:
                self._death.saw(Sign.NO_HEALTH)

    @handles(EnchantmentsChanged, properties.PrivateAttribute)
    def _recompute(self, _: object = None) -> None:
        self.update(**{_NAMES[key]: Gauge(self._current.get(key, 0), self._maximum(key)) for key in VitalKey})
        if AttributeId.STRENGTH in (skills := self.context.state(SkillsState)).attributes:
            self.update(strength=skills.attribute(AttributeId.STRENGTH))

    def _maximum(self, vital: VitalKey) -> int:
        enchanted = self.context.state(EnchantmentsState).enchanted
        key, divisor = _FORMULAS[vital]
        attribute = self.context.state(SkillsState).attribute(key)
        base = _points(self.state.raised.get(vital)) + round_half_up(attribute / divisor)
        if vital is VitalKey.HEALTH:
            base += sum(each * self._bonuses.get(bonus, 0) for bonus, each in _HEALTH_PER_BONUS.items())
        return enchanted(base, VITAL, vital, _VITAL_FLOOR)


def _points(attribute: Attribute | None) -> int:
    return attribute.start + attribute.ranks if attribute else 0
