"""A bad network in one direction: seeded loss, duplication, reordering and delay. No I/O."""

import heapq
import math
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")

REORDERING_SECONDS = (0.02, 0.3)
"""The least and the most by which a reordered datagram is held back."""


@dataclass(frozen=True)
class Faults:
    """Three chances from 0 to 1, drawn for each datagram, and the seconds that every datagram takes."""

    loss: float = 0.0
    duplication: float = 0.0
    reordering: float = 0.0
    delay: float = 0.0

    def __post_init__(self) -> None:
        for name in ("loss", "duplication", "reordering"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} is a chance from 0 to 1")
        if not 0 <= self.delay < math.inf:
            raise ValueError("delay is a number of seconds, 0 or more")


NO_FAULTS = Faults()


class Link(Generic[T]):
    """Carries any items through the faults. Replacing `faults` does not affect what is under way."""

    def __init__(self, faults: Faults = NO_FAULTS, seed: int = 0) -> None:
        self.faults = faults
        self._random = Random(seed)
        self._under_way: list[tuple[float, int, T]] = []
        self._order = count()

    def __len__(self) -> int:
        return len(self._under_way)

    @property
    def deadline(self) -> float | None:
        """When the next item arrives."""
        return self._under_way[0][0] if self._under_way else None

    def put(self, item: T, now: float) -> None:
        faults, chance = self.faults, self._random.random
        if chance() < faults.loss:
            return
        for _ in range(2 if chance() < faults.duplication else 1):
            late = self._random.uniform(*REORDERING_SECONDS) if chance() < faults.reordering else 0.0
            heapq.heappush(self._under_way, (now + faults.delay + late, next(self._order), item))

    def take(self, now: float) -> list[T]:
        """The items that have arrived, in order of arrival."""
        arrived = []
        while self._under_way and self._under_way[0][0] <= now:
            arrived.append(heapq.heappop(self._under_way)[2])
        return arrived
