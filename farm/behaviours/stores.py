"""Gives each behaviour its store, and keeps the stores as facts in the database."""

from collections.abc import Callable, Iterable, Sequence

from farm.api import Store
from farm.model.facts import BehaviourStore, Change, Fact, Forget, Remember

_EMPTY = "{}"


class Stores:
    """Every store of a farm. One outlives its behaviour, so a reload hands it on. Any thread may use this."""

    def __init__(
        self, facts: Iterable[Fact], write: Callable[[Sequence[Change], Callable[[], None]], None]
    ) -> None:
        self._found = {fact.key: fact.content for fact in facts if isinstance(fact, BehaviourStore)}
        self._write = write
        self._open: dict[tuple[str, str], Store] = {}

    def of(self, account: str, behaviour: str) -> Store:
        """The store of an account's label and a behaviour's `use`."""

        def write(content: str, on_commit: Callable[[], None]) -> None:
            fact = BehaviourStore(account, behaviour, content)
            self._write([Forget(fact) if content == _EMPTY else Remember(fact)], on_commit)

        key = account, behaviour
        if key not in self._open:
            self._open.setdefault(key, Store(self._found.get(key, _EMPTY), write))
        return self._open[key]
