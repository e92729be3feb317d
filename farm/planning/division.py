"""The division of a pool, from scratch, in which the most characters share XP evenly.

The fewest fellowships leave fewer spare seats than one fellowship has. So the task is to pick even
groups that leave at most that many seats empty between them; whoever is left over fits in the others.

Some best division has only even groups that are unbroken runs of the pool in order of level:

1. A leader accepts a range of levels, and both ends of the range rise with the leader's level. (A group
   that is even because all are 50 or more accepts the last range, with no upper end.) So the followers
   can be dealt out again, the lowest to the lowest leader, and each is still accepted.
2. The lowest group can then overlap another only through a leader who stands above or below all their
   own followers. That leader's group spans five levels at most (or is all 50 or more), so anyone can
   lead it, and swapping the overlapping pair keeps both groups even. Such swaps give the lowest group
   the lowest characters; repeat for the rest.
3. Where a group skips over someone who is left over, a run of its size around its leader is even too.

Choosing the best runs takes one pass over the pool for each number of seats left empty.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence

from farm.runtime.sharing import ALWAYS_EVEN_FROM, EVEN_WITHIN, SHARED_WITHIN, Sharing


def best_sharing(levels: Sequence[int]) -> Sharing:
    """How a group with these ascending levels shares under the best of its members."""
    low, high = levels[0], levels[-1]
    if low >= ALWAYS_EVEN_FROM or levels[bisect_left(levels, high - EVEN_WITHIN)] <= low + EVEN_WITHIN:
        return Sharing.EVEN
    if levels[bisect_left(levels, high - SHARED_WITHIN)] <= low + SHARED_WITHIN:
        return Sharing.PROPORTIONAL
    return Sharing.OFF


def count_even(groups: Iterable[Sequence[int]]) -> int:
    """How many characters can share evenly in these groups of ascending levels."""
    return sum(len(group) for group in groups if group and best_sharing(group) is Sharing.EVEN)


def most_even(levels: Iterable[int], seats: int) -> int:
    """How many characters share evenly in the best division."""
    ascending = sorted(levels)
    return count_even(ascending[run] for run in _best_runs(ascending, seats))


def divide(levels: Mapping[str, int], seats: int) -> list[list[str]]:
    """The members of each group of a best division.

    Those who fit no run become each other's neighbours and may form runs that share proportionally.
    """
    groups: list[list[str]] = []
    left = sorted(levels, key=lambda name: (levels[name], name))
    while runs := _best_runs([levels[name] for name in left], seats):
        groups += [left[run] for run in runs]
        for run in reversed(runs):
            del left[run]
    return groups + [left[start : start + seats] for start in range(0, len(left), seats)]


def _best_runs(levels: Sequence[int], seats: int) -> list[slice]:
    """Disjoint runs, in order, with the most characters sharing evenly and then proportionally."""
    count = len(levels)
    spare = -count % seats
    worth = {Sharing.EVEN: count + 1, Sharing.PROPORTIONAL: 1, Sharing.OFF: 0}
    # For levels[:end] with at most `empty` seats empty: best[end][empty] is the highest score, and
    # last[end][empty] the size of the run that ends there, or 0 if the last character is left over.
    best = [[0] * (spare + 1)]
    last = [[0] * (spare + 1)]
    for end in range(1, count + 1):
        scores, sizes = best[-1].copy(), [0] * (spare + 1)
        for size in range(seats - spare, min(seats, end) + 1):
            gain = size * worth[best_sharing(levels[end - size : end])]
            for empty, before in zip(range(seats - size, spare + 1), best[end - size], strict=False):
                if before + gain > scores[empty]:
                    scores[empty], sizes[empty] = before + gain, size
        best.append(scores)
        last.append(sizes)

    runs = []
    end = count
    while end:
        if size := last[end][spare]:
            runs.append(slice(end - size, end))
            spare -= seats - size
        end -= size or 1
    return runs[::-1]
