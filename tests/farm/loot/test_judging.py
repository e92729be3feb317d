from contextlib import suppress
from itertools import count
from random import Random

import pytest
import regex

from farm.loot.patterns import Patterns
from farm.loot.profile import MOST_TURNS, TURN, Judging
from farm.loot.properties import DAMAGE, FLOAT_KEYS, INT_KEYS, PLURAL_NAME, Properties
from farm.loot.reading import parse_profile
from tests.loot import ITEMS, LOOTER, SELL, judge, known, rule, utl

BLADE = ITEMS["decent-blade"]
ARMOUR = {
    "slash": 0,
    "pierce": 1,
    "bludgeon": 2,
    "acid": 3,
    "lightning": 4,
    "fire": 5,
    "cold": 6,
    "nether": 9,
}


def holds(requirement, item):
    """True, False, or None if that cannot be judged."""
    verdict = judge(parse_profile(utl(rule(requirement))), *item)
    return None if verdict.doubts else verdict.rule is not None


@pytest.mark.parametrize(
    ("kind", "reached", "missed", "rest", "item"),
    [
        (2, 0, -1, [999], BLADE),  # a missing key counts as 0
        (3, 48, 49, [DAMAGE], BLADE),
        (4, 0.4, 0.39, [FLOAT_KEYS + 11], BLADE),
        (5, 1.2, 1.21, [FLOAT_KEYS], ITEMS["plate-to-sell"]),
        *((5, key, key + 0.5, [FLOAT_KEYS + key], known({}, {"armour": ARMOUR})) for key in range(7)),
        (8, 3, 4, [], ITEMS["two-legendaries"]),
        (10, 28.7, 28.9, [], BLADE),
        (11, 0x10, 0x1, [INT_KEYS + 27], BLADE),
        (12, 23308, 0x06005B0C, [INT_KEYS + 42], known({"icon_underlay": 0x06005B0C}, None)),
        (13, 1, 0, [33], BLADE),
        (1000, 125, 126, [21], BLADE),
        (1001, 20, 21, [], BLADE),
        (1002, 40, 41, [], BLADE),
        (1003, 40, 39, [], BLADE),
        (2000, 41.5, 41.7, [], ITEMS["fine-blade"]),
        (2001, 59.6, 59.7, [], ITEMS["bow"]),
        (2003, 345, 346, [28], ITEMS["plate-with-cantrip"]),
        (2003, 0, 1, [28], ITEMS["two-legendaries"]),  # a cantrip adds nothing to a missing key
        (2005, 0.105, 0.106, [144], ITEMS["wand"]),
        (2006, 66.2, 66.3, [], (known({}, None)[0], BLADE[1])),  # with no material, it cannot be tinkered
        (2007, 5, 6, [], ITEMS["rated"]),
    ],
)
def test_a_requirement_holds_up_to_its_bound(kind, reached, missed, rest, item):
    assert holds((kind, reached, *rest), item) is True
    assert holds((kind, missed, *rest), item) is False


@pytest.mark.parametrize(("ints", "steps"), [({}, 9), ({179: 1}, 10), ({171: 7, 179: 1}, 3), ({171: 10}, 0)])
def test_the_tinkers_that_are_left_bound_what_can_be_reached(ints, steps):
    item = known({"material": 61}, {"ints": ints, "floats": {29: 1.0}})
    assert holds((2008, 0, 0.995 + steps / 100, 0), item)
    assert not holds((2008, 0, 1.005 + steps / 100, 0), item)


@pytest.mark.parametrize(
    ("item_type", "behaviour", "expected"),
    [(0x6, 0, 2), (0x80, 0x20001, 30), (0x2000, 0x102, 34), (0x2000, 0x100, 33), (0x2000, 0, 0)],
)
def test_the_first_bit_gives_the_class(item_type, behaviour, expected):
    assert holds((7, expected), known({"item_type": item_type, "behaviour": behaviour}, None))


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("Opal", "Black Opal Ring", "opal"),
        ("^Opal$", "Opal", "Opals"),
        ("Opal$", "Black Opal", "Opal Ring"),
        ("(?i)opal", "OPAL", "Onyx"),
        ("a{,2}", "a{,2}", "aa"),
        ("(Opal){e<=1}", "Opal{e<=1}", "Opel"),
        (r"(?<twice>\p{Lu})\k<twice>{2}", "AAA", "AAB"),
        (r"l\Z", "Opal\n", "Opals"),
        (r"l\z", "Opal", "Opal\n"),
        ("(?<!Black |Red )Opal", "White Opal", "Red Opal"),
    ],
)
def test_patterns_mean_what_they_do_in_dot_net(pattern, matching, other):
    assert holds((1, pattern, PLURAL_NAME), known({"plural_name": matching}, None)) is True
    assert holds((1, pattern, 1), known({"name": other}, None)) is False


def test_the_shortcuts_for_plain_words_agree_with_a_search():
    rng, tried = Random(0), 0
    parts = [
        *"aaabbb.|()?*+^$]-",
        "{0}",
        "{0,2}",
        "[ab]",
        "[^]a]",
        "[(|]",
        r"\.",
        r"\w",
        r"\x61",
        "(?i)",
        "(?!",
        "(a|b)",
    ]
    texts = ["".join(rng.choices("aabbA.(|\n", k=rng.randrange(5))) for _ in range(60)]
    for _ in range(1000):
        source = "".join(rng.choices(parts, k=rng.randint(1, 6)))
        with suppress(regex.error):
            expected = [regex.search(source, text) is not None for text in texts]
            assert [*map(Patterns(lambda: 0).compile(source), texts)] == expected, source
            tried += 1
    assert tried > 300


@pytest.mark.parametrize(
    ("requirement", "item", "expected"),
    [
        ((2, 5, 105), known({}, None), None),
        ((2, 5, 19), known({}, None), True),
        ((3, 0, INT_KEYS + 99), BLADE, None),
        ((0, "Legendary"), known({}, {"spells": [60000]}), None),
        ((0, "Legendary"), known({}, {"spells": [60000, 6107]}), True),
        ((9, "Legendary", " ", 2), known({}, {"spells": [60000, 6107]}), None),
        ((9, "Legendary", "", 3), known({}, {"spells": [60000, 6107]}), False),
        ((9, "Legendary", "", 0), known({}, {}), False),
    ],
)
def test_a_missing_appraisal_key_or_name_is_a_doubt_only_where_it_matters(requirement, item, expected):
    assert holds(requirement, item) is expected


def test_a_search_that_would_never_end_protects_the_item_and_spoils_no_other():
    profile = parse_profile(utl(rule((1, "^(a|aa)+$", 1)), rule(action=SELL)))
    verdict = judge(profile, *known({"name": "a" * 200 + "!"}, None))
    assert (verdict.rule.number, verdict.protected) == (2, True)
    assert judge(profile, *known({"name": "aaa"}, None)).rule.number == 1


@pytest.mark.parametrize(("searches", "doubts"), [(10, ()), (3 * MOST_TURNS, (1,))])
def test_slow_searches_take_turns_and_an_item_gets_only_so_many(searches, doubts):
    slow = rule(*((1, f"P.*|{number}", 1) for number in range(searches)), (1, "x|y", 1))
    profile = parse_profile(utl(slow, rule()), clock=count(step=0.6 * TURN).__next__)
    judging, turns = Judging(profile, Properties(*known({}, None), LOOTER)), []
    while not judging.verdict:
        turns.append(judging.take_turn())
    assert (judging.verdict.rule.number, judging.verdict.doubts) == (2, doubts)
    assert min(searches, MOST_TURNS) < len(turns) <= MOST_TURNS + 2


@pytest.mark.parametrize(
    ("item", "carried", "taken"),
    [("tapers", 499, True), ("tapers", 500, False), ("scroll", 0, False), ("gem-to-sell", 0, True)],
)
def test_what_is_picked_up(item, carried, taken):
    rules = rule((7, 12), action=10, count=500), rule((7, 42), action=4), rule(action=SELL)
    assert judge(parse_profile(utl(*rules)), *ITEMS[item]).takes(carried) is taken
