"""A loot profile, and how it decides: by the first rule whose requirements all hold."""

from collections.abc import Sequence
from math import inf
from typing import Literal, NamedTuple

from farm.loot.patterns import OutOfTimeError, Patterns
from farm.loot.properties import CLASSES, Properties
from farm.loot.requirements import SWITCHED_OFF, Requirement

TURN = 0.005
"""The seconds after which judging stops, for others to run."""
MOST_TURNS = 50
"""For one item. After so many, a pattern that has not been searched yet cannot be judged."""

LootAction = Literal["leave", "keep", "salvage", "sell", "read", "keep_up_to"]


class Rule(NamedTuple):
    """`number` counts from 1, and `up_to` is the count of `keep_up_to`."""

    number: int
    name: str
    action: LootAction
    up_to: int | None
    requirements: Sequence[Requirement]

    @property
    def obstacle(self) -> str | None:
        """Why it can be judged for no item."""
        return next((each.obstacle for each in self.requirements if each.obstacle), None)


class Verdict(NamedTuple):
    """The rule that has decided, if any, and the numbers of those before it that might have."""

    rule: Rule | None
    doubts: tuple[int, ...] = ()

    @property
    def action(self) -> LootAction:
        return self.rule.action if self.rule else "leave"

    @property
    def protected(self) -> bool:
        """Whether the item must not be sold or salvaged, though its rule says so."""
        return bool(self.doubts) and self.action in {"sell", "salvage"}

    def takes(self, carried: int) -> bool:
        """Whether to pick the item up, with so many of its name carried already."""
        if self.rule and self.rule.up_to is not None:
            return carried < self.rule.up_to
        return self.action in {"keep", "salvage", "sell"}


class Profile:
    """One object serves every character. Two are equal if their files' texts are."""

    def __init__(self, digest: bytes, rules: Sequence[Rule], patterns: Patterns) -> None:
        self._digest, self.rules, self.patterns = digest, rules, patterns
        self.enabled = [rule for rule in rules if SWITCHED_OFF not in rule.requirements]
        self.needs_appraisals = any(
            each.needs_appraisal for rule in self.enabled for each in rule.requirements
        )
        self.busy_until = -inf
        """Those who judge on the dispatcher keep their common share of it by this."""
        self._by_class: dict[int | None, list[Rule]] = {None: []}
        for rule in self.enabled:
            self._index(rule)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def rules_for(self, object_class: int) -> Sequence[Rule]:
        """The enabled rules in their order, without those that ask for another class."""
        return self._by_class.get(object_class, self._by_class[None])

    def _index(self, rule: Rule) -> None:
        by_class = self._by_class
        wanted = next((each.of_class for each in rule.requirements if each.of_class in CLASSES), None)
        if wanted not in by_class:
            by_class[wanted] = [*by_class[None]]
        for rules in by_class.values() if wanted is None else [by_class[wanted]]:
            rules.append(rule)


class Judging:
    """Judges one item, a turn at a time."""

    def __init__(self, profile: Profile, item: Properties) -> None:
        self.verdict: Verdict | None = None
        self._patterns, self._item = profile.patterns, item
        self._rules = profile.rules_for(item.object_class)
        self._next = self._turns = 0
        self._doubts: list[int] = []

    def take_turn(self) -> float:
        """Go on until there is a `verdict` or the turn is over, and return the seconds that this took."""
        patterns, rules = self._patterns, self._rules
        clock, began = patterns.clock, patterns.clock()
        ends_at = began + TURN
        self._turns += 1
        patterns.turn_ends_at = ends_at if self._turns <= MOST_TURNS else -inf
        for index in range(self._next, len(rules)):
            try:
                holds = self._holds(rule := rules[index])
            except OutOfTimeError:
                if self._turns <= MOST_TURNS:
                    break
                holds = None
            if holds:
                self.verdict = Verdict(rule, tuple(self._doubts))
                break
            if holds is None:
                self._doubts.append(rule.number)
            self._next = index + 1
            if clock() > ends_at:
                break
        else:
            self.verdict = Verdict(None, tuple(self._doubts))
        return clock() - began

    def _holds(self, rule: Rule) -> bool | None:
        answer: bool | None = True
        for requirement in rule.requirements:
            if (holds := requirement.holds(self._item)) is None:
                answer = None
            elif not holds:
                return False
        return answer
