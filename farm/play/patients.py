"""Keeps the healers on one server from healing the same character at once."""

from math import inf

CLAIM_TIMEOUT = 8.0
"""The seconds after which a claim lapses, as when its healer has lost its connection. A heal takes less."""


class Patients:
    """Whom each healer is treating, by guids. A healer has one patient at a time."""

    def __init__(self) -> None:
        self._claims: dict[int, tuple[int, float]] = {}

    def claim(self, healer: int, patient: int, now: float) -> None:
        self._claims[healer] = patient, now + CLAIM_TIMEOUT

    def release(self, healer: int) -> None:
        self._claims.pop(healer, None)

    def taken_until(self, patient: int) -> float:
        return max((until for whom, until in self._claims.values() if whom == patient), default=-inf)
