"""Follows the own attributes and skills, and computes their values, which no message carries.

See docs/internals/protocol/magic.md, section 2.
"""

from collections.abc import Mapping
from dataclasses import field

from farm.model import views
from farm.model.commands.magic import ListSkills
from farm.model.skills import FORMULAS, AttributeId, Formula, SkillId, Training
from farm.model.wording import counted
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import Signal
from farm.runtime.world.enchantments import (
    ATTRIBUTE,
    SKILL,
    EnchantmentsChanged,
    EnchantmentsState,
    round_half_up,
)
from farm.wire.player import Attribute, Attributes, Int64Property, IntProperty, PlayerDescription, Skill
from farm.wire.properties import PrivateAttribute, PrivateInt, PrivateInt64, PrivateSkill

_ATTRIBUTE_FLOOR = 10
_UNKNOWN = Skill(state=Training.INACTIVE)
_KINDS: Mapping[Training, views.TrainingName] = {
    Training.UNTRAINED: "untrained",
    Training.TRAINED: "trained",
    Training.SPECIALIZED: "specialized",
}

# Keys of the int properties that bear on skills.
_JACK_OF_ALL_TRADES = 326
_BONUS_IF_SPECIALIZED = 344
_BONUS_TO_ALL = 365
_MASTERIES: Mapping[int, int] = {
    **dict.fromkeys((41, 44, 45, 46, 49), 300),
    SkillId.MISSILE_WEAPONS: 301,
    **dict.fromkeys((31, 32, 33, 34, 43), 302),
}
"""For the skills of melee, missiles and magic, the key of the augmentation that adds 10."""
_BONUSES = {
    *(_JACK_OF_ALL_TRADES, _BONUS_IF_SPECIALIZED, _BONUS_TO_ALL, IntProperty.ENLIGHTENMENT),
    *_MASTERIES.values(),
}


class SkillsState(State):
    """The attributes and skills as the server lists them, by its numbers."""

    attributes: Mapping[int, Attribute] = field(default_factory=dict)
    skills: Mapping[int, Skill] = field(default_factory=dict)
    unspent_xp: int = 0
    bonuses: Mapping[int, int] = field(default_factory=dict)
    enchantments: EnchantmentsState = field(default_factory=EnchantmentsState)
    _values: dict[int, int] = field(default_factory=dict, compare=False)
    """Those that have been asked for since the last change."""

    def training(self, skill: int) -> Training:
        return Training(min(self.skills.get(skill, _UNKNOWN).state, Training.SPECIALIZED))

    def is_trained(self, skill: int) -> bool:
        """Whether it is trained or specialized."""
        return self.skills.get(skill, _UNKNOWN).state >= Training.TRAINED

    def ranks(self, skill: int) -> int:
        """With the initial bonus. A spell's range depends on this alone."""
        listed = self.skills.get(skill, _UNKNOWN)
        return listed.ranks + listed.bonus

    def base_attribute(self, key: int) -> int:
        listed = self.attributes.get(key)
        return listed.start + listed.ranks if listed else 0

    def attribute(self, key: int) -> int:
        """With its enchantments."""
        return self.enchantments.enchanted(self.base_attribute(key), ATTRIBUTE, key, _ATTRIBUTE_FLOOR)

    def base(self, skill: int) -> int:
        """Without enchantments and vitae."""
        return self._base(skill, enchanted=False)

    def value(self, skill: int) -> int:
        """The value that the server's checks use."""
        if skill not in self._values:
            extra = 5 * self.bonuses.get(_JACK_OF_ALL_TRADES, 0)
            if self.training(skill) is Training.SPECIALIZED:
                extra += 2 * self.bonuses.get(_BONUS_IF_SPECIALIZED, 0)
            base = self._base(skill, enchanted=True)
            self._values[skill] = self.enchantments.enchanted(base, SKILL, skill, floor=0, extra=extra)
        return self._values[skill]

    def _base(self, skill: int, *, enchanted: bool) -> int:
        formula, trained, bonuses = FORMULAS.get(skill, Formula()), self.is_trained(skill), self.bonuses
        total = self.ranks(skill) + bonuses.get(_BONUS_TO_ALL, 0)
        if skill in _MASTERIES:
            total += 10 * bonuses.get(_MASTERIES[skill], 0)
        if trained:
            total += bonuses.get(IntProperty.ENLIGHTENMENT, 0)
        if trained or not formula.needs_training:
            points = map(self.attribute if enchanted else self.base_attribute, formula.attributes)
            total += round_half_up(sum(points) / formula.divisor)
        return total


class TrainingChanged(Signal):
    """A skill has been trained, specialized or given up."""


class Skills(Owner[SkillsState]):
    """Keeps what the values are made of. Each is computed only when somebody asks for it."""

    wakes_planner = False

    @handles(PlayerDescription)
    def _described(self, description: PlayerDescription) -> None:
        ints, given = description.ints or {}, description.attributes or Attributes()
        six = (
            given.strength,
            given.endurance,
            given.quickness,
            given.coordination,
            given.focus,
            given.willpower,
        )
        self._recompute(
            attributes={key: each for key, each in zip(AttributeId, six, strict=True) if each},
            skills=description.skills or {},
            unspent_xp=(description.int64s or {}).get(Int64Property.UNSPENT_XP, 0),
            bonuses={key: ints[key] for key in _BONUSES if key in ints},
        )

    @handles(PrivateAttribute)
    def _attribute_changed(self, update: PrivateAttribute) -> None:
        if update.key in list(AttributeId):
            self._recompute(attributes={**self.state.attributes, update.key: update.value})

    @handles(PrivateSkill)
    def _skill_changed(self, update: PrivateSkill) -> None:
        if update.key in self.state.skills or update.key in list(SkillId):
            before = self.state.training(update.key)
            self._recompute(skills={**self.state.skills, update.key: update.value})
            if self.state.training(update.key) is not before:
                self.context.publish(TrainingChanged())

    @handles(PrivateInt)
    def _int_changed(self, update: PrivateInt) -> None:
        if update.key in _BONUSES:
            self._recompute(bonuses={**self.state.bonuses, update.key: update.value})

    @handles(PrivateInt64)
    def _int64_changed(self, update: PrivateInt64) -> None:
        if update.key == Int64Property.UNSPENT_XP:
            self.update(unspent_xp=update.value)

    @handles(EnchantmentsChanged)
    def _enchanted(self, _: EnchantmentsChanged) -> None:
        self._recompute()

    @handles(ListSkills)
    def _list(self, _: ListSkills) -> None:
        state = self.state
        attributes = [
            views.Attribute(name=key.title, base=state.base_attribute(key), value=state.attribute(key))
            for key in AttributeId
        ]
        skills = [
            views.Skill(
                id=int(key), name=key.title, training=kind, base=state.base(key), value=state.value(key)
            )
            for key in sorted(SkillId, key=lambda key: (-state.training(key), key.name))
            if (kind := _KINDS.get(state.training(key)))
        ]
        trained = counted(sum(map(state.is_trained, SkillId)), "trained skill")
        self.context.defer().done(trained, attributes=attributes, skills=skills)

    def _recompute(self, **changes: object) -> None:
        self.update(enchantments=self.context.state(EnchantmentsState), _values={}, **changes)
