"""The stored facts, kept in memory so that planning never waits for the database."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeVar

from farm.model.facts import Change, Fact, Forget, Remember

F = TypeVar("F", bound=Fact)


class FactCache:
    """Holds the facts, and collects what changed for the coordinator to store."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self.version = 0
        """Rises with each change and checkpoint."""
        self.committed = 0
        """The version that the database has, as far as the coordinator has heard."""
        self._groups: dict[tuple[type, object], dict[object, Any]] = defaultdict(dict)
        self._changes: list[Change] = []
        for fact in facts:
            self._group(fact)[fact.key] = fact

    def all(self, kind: type[F], subject: object) -> list[F]:
        """The facts of this kind whose first field is `subject`."""
        return list(self._groups.get((kind, subject), {}).values())

    def every(self, kind: type[F]) -> list[F]:
        return [fact for (each, _), group in self._groups.items() if each is kind for fact in group.values()]

    def get(self, kind: type[F], *key: object) -> F | None:
        fact: F | None = self._groups.get((kind, key[0]), {}).get(key)
        return fact

    def remember(self, fact: Fact) -> None:
        if self._group(fact).get(fact.key) != fact:
            self._group(fact)[fact.key] = fact
            self._note(Remember(fact))

    def forget(self, fact: Fact | None) -> None:
        if fact is not None and self._group(fact).pop(fact.key, None):
            self._note(Forget(fact))

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    def checkpoint(self) -> None:
        """Begin a version with no change. It is committed together with all that was logged before it."""
        self.version += 1

    def take_changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def _note(self, change: Change) -> None:
        self._changes.append(change)
        self.version += 1

    def _group(self, fact: Fact) -> dict[object, Any]:
        return self._groups[type(fact), fact.key[0]]
