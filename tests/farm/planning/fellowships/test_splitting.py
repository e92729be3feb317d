import random
from functools import cache
from itertools import combinations, product

import pytest

from farm.model.sharing import Sharing, sharing_for
from farm.planning.fellowships.splitting import Group, split_by_level

CASES = 30
# Levels on the edges of the rules: exactly 5 and 10 apart, and either side of 50.
PALETTES = [
    range(1, 25),
    range(1, 80),
    range(38, 64),
    range(5, 45, 5),
    (10, 10, 10, 15, 20, 20, 20, 21, 26),
    (39, 44, 45, 49, 50, 54, 55, 59, 60, 200),
]


def pool(*levels):
    return {f"c{index:03}": level for index, level in enumerate(levels)}


def random_pool(rng, size):
    return pool(*rng.choices(rng.choice(PALETTES), k=size))


def sharing(group, levels):
    return sharing_for(levels[group.leader], [levels[name] for name in group.members])


def even_count(groups, levels):
    return sum(len(group.members) for group in groups if sharing(group, levels) is Sharing.EVEN)


def moved(before, after):
    home = {name: group.number for group in before for name in group.members}
    return [name for group in after for name in group.members if home.get(name, group.number) != group.number]


def worth(levels):
    return _worth(tuple(sorted(levels)))


@cache
def _worth(levels):
    return len(levels) * any(sharing_for(leader, levels) is Sharing.EVEN for leader in levels)


def brute_force(levels, seats):
    @cache
    def best(left, groups):
        if len(left) > groups * seats:
            return float("-inf")
        if not left:
            return 0
        return max(
            worth([left[index] for index in (0, *mates)])
            + best(tuple(left[index] for index in range(1, len(left)) if index not in mates), groups - 1)
            for size in range(seats)
            for mates in combinations(range(1, len(left)), size)
        )

    return best(tuple(sorted(levels.values())), -(-len(levels) // seats))


def best_without_moving(levels, previous, seats):
    stayers = [[levels[name] for name in group.members if name in levels] for group in previous]
    stayers = [group for group in stayers if group]
    missing = -(-len(levels) // seats) - len(stayers)
    if missing < 0:
        return None
    known = {name for group in previous for name in group.members}
    newcomers = [level for name, level in levels.items() if name not in known]
    counts = []
    for choices in product(range(len(stayers) + missing), repeat=len(newcomers)):
        groups = [group.copy() for group in stayers] + [[] for _ in range(missing)]
        for level, choice in zip(newcomers, choices, strict=True):
            groups[choice].append(level)
        if all(len(group) <= seats for group in groups):
            counts.append(sum(map(worth, groups)))
    return max(counts)


def assert_valid(groups, levels, seats=9):
    assert len(groups) == -(-len(levels) // seats)
    assert sorted(name for group in groups for name in group.members) == sorted(levels)
    assert all(group.leader in group.members and len(group.members) <= seats for group in groups)
    assert [group.number for group in groups] == sorted({group.number for group in groups})


@pytest.mark.parametrize(("seats", "most"), [(2, 10), (3, 12), (4, 12), (9, 11)])
def test_as_many_share_evenly_as_brute_force_finds(seats, most):
    rng = random.Random(seats)
    for _ in range(CASES):
        levels = random_pool(rng, rng.randint(seats + 1, most))
        groups = split_by_level(levels, seats=seats)
        assert_valid(groups, levels, seats)
        assert even_count(groups, levels) == brute_force(levels, seats), levels


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_nobody_moves_unless_brute_force_finds_a_gain(seats):
    rng = random.Random(seats)
    for _ in range(CASES):
        everyone = random_pool(rng, rng.randint(5, 12))
        known = rng.sample(sorted(everyone), len(everyone) - rng.randint(0, 4))
        before = split_by_level({name: everyone[name] for name in known}, seats=seats)
        levels = {
            name: level + rng.choice([0, 0, 1]) for name, level in everyone.items() if rng.random() < 0.9
        }
        after = split_by_level(levels, before, seats=seats)
        assert_valid(after, levels, seats)
        assert even_count(after, levels) == brute_force(levels, seats), (levels, before)
        needed = best_without_moving(levels, before, seats) != even_count(after, levels)
        assert bool(moved(before, after)) == needed, (levels, before)


def test_an_empty_pool_has_no_fellowship():
    assert split_by_level({}, [Group(1, "gone", ("gone",))]) == []


def test_the_leader_is_within_five_of_everyone():
    assert split_by_level({"a": 10, "b": 15, "c": 20}) == [Group(1, "b", ("a", "b", "c"))]


def test_the_lowest_and_highest_share_a_group_so_that_the_middle_is_even():
    levels = pool(*[1] * 4, *[20] * 9, *[40] * 5)
    assert even_count(split_by_level(levels), levels) == 9


def test_a_group_that_cannot_be_even_shares_proportionally():
    levels = pool(1, 9, *[17] * 7, *[19] * 9)
    assert {sharing(group, levels) for group in split_by_level(levels)} == {
        Sharing.EVEN,
        Sharing.PROPORTIONAL,
    }


def test_a_leader_stays_until_another_shares_better():
    before = [Group(1, "a", ("a", "b", "c"))]
    assert split_by_level({"a": 10, "b": 13, "c": 15}, before)[0].leader == "a"
    assert split_by_level({"a": 10, "b": 13, "c": 16}, before)[0].leader == "b"


def test_a_group_keeps_its_number_when_a_lower_one_ends():
    before = [Group(1, "a", ("a",)), Group(2, "b", ("b", "c"))]
    assert split_by_level({"b": 5, "c": 5}, before) == before[1:]


def test_a_new_division_leaves_unaffected_groups_alone():
    levels = pool(*[10] * 9, *[30] * 9, *[60, 70, 80] * 9)
    before = split_by_level(levels)
    after = split_by_level(levels | {"c000": 30, "c009": 10}, before)
    assert sorted(moved(before, after)) == ["c000", "c009"]


def test_the_order_of_the_pool_makes_no_difference():
    levels = random_pool(random.Random(1), 60)
    assert split_by_level(dict(reversed(levels.items()))) == split_by_level(levels)


def test_a_large_changing_pool_shares_as_well_as_a_fresh_division():
    rng = random.Random(2)
    everyone = pool(*rng.choices(range(1, 60), k=200))
    groups = []
    for _ in range(15):
        everyone = {name: level + rng.choice([0, 0, 1, 3]) for name, level in everyone.items()}
        levels = {name: level for name, level in everyone.items() if rng.random() < 0.9}
        groups = split_by_level(levels, groups)
        assert_valid(groups, levels)
        assert even_count(groups, levels) == even_count(split_by_level(levels), levels)
        assert split_by_level(levels, groups) == groups
