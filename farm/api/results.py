"""How a verb went."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from farm.api.errors import FarmError


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome for one account, or for a fellowship if `account` is None. It is true if `ok`."""

    account: str | None
    ok: bool
    detail: str
    """What the server confirmed, or why it failed, in words."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The other fields of the command's `--json`, such as the `lines` of `cmd`."""

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.detail if self.account is None else f"{self.account}: {self.detail}"

    def check(self) -> Self:
        """Raise `FarmError` if it failed."""
        if not self.ok:
            raise FarmError(str(self))
        return self


class Results(tuple[Result, ...]):
    """One `Result` for each account of a group, in the target's order. It is true if all are."""

    __slots__ = ()

    @property
    def ok(self) -> bool:
        return not self.failed

    @property
    def failed(self) -> tuple[Result, ...]:
        return tuple(result for result in self if not result.ok)

    def __bool__(self) -> bool:
        return self.ok

    def check(self) -> Self:
        """Raise `FarmError`, with a line for each failure, if there is any."""
        if self.failed:
            raise FarmError("\n".join(map(str, self.failed)))
        return self


def results_from(answer: Mapping[str, Any]) -> Results:
    """The farm's answer to an order."""
    return Results(_result(**each) for each in answer["results"])


def _result(*, account: str | None, ok: bool, detail: str, **data: object) -> Result:
    return Result(account=account, ok=ok, detail=detail, data=data)
