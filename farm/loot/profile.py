"""A loot profile, and how it decides: by the first rule whose requirements all hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from farm.loot.patterns import OutOfTimeError, Patterns
from farm.loot.properties import Properties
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


@dataclass(unsafe_hash=True, repr=False)
class Profile:
    """One object serves every character. Two are equal if their files' texts are."""

    digest: bytes
    rules: Sequence[Rule] = field(compare=False)
    patterns: Patterns = field(compare=False)
    busy_until: float = field(default=-inf, compare=False)
    """Those who judge on the dispatcher keep their common share of it by this."""

    @cached_property
    def enabled(self) -> Sequence[Rule]:
        return [rule for rule in self.rules if SWITCHED_OFF not in rule.requirements]

    @cached_property
    def needs_appraisals(self) -> bool:
        return any(each.needs_appraisal for rule in self.enabled for each in rule.requirements)


class Judging:
    """Judges one item, a turn at a time."""

    def __init__(self, profile: Profile, item: Properties) -> None:
        self.verdict: Verdict | None = None
        self._profile, self._item = profile, item
        self._next = self._turns = 0
        self._doubts: list[int] = []

    def take_turn(self) -> float:
        """Go on until there is a `verdict` or the turn is over, and return the seconds that this took."""
        patterns, rules = self._profile.patterns, self._profile.enabled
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
