"""Storing items and searching them."""

import csv
import shutil
from contextlib import closing

import pytest

from farm.history.items import writing
from farm.history.items.expression import QueryError
from farm.history.items.search import find_items
from farm.model.game_data import GameData
from farm.wire.appraisal import ENCHANTED, WeaponProfile
from tests.end_to_end.user import User
from tests.farm.history.specimen import SPECIMENS
from tests.farm.history.stock import ORLA, PACK, Stock, appraisal, held, item

HELM, DAGGER, TAPERS, RING = "Steel Helm", "Iron Dagger", "Prismatic Taper", "Black Opal Zoë's 100% Ring"
STRENGTH_SELF_1, CANTRIP = 2, 2598
BLADE = WeaponProfile(
    damage_type=0x3,
    speed=20,
    skill=45,
    damage=24,
    variance=0.5,
    damage_modifier=1.0,
    length=0.0,
    launch_speed=0.0,
    attack_bonus=1.07,
)
LOOT = (
    item(1, "Helm", 0x2, material=0x40, location=0x1, value=900),
    appraisal(1, ints={28: 310, 270: 7, 272: 150, 114: 1}, spells=(STRENGTH_SELF_1, 51 | ENCHANTED)),
    item(2, "Dagger", 0x1, material=0x3D, workmanship=7.0),
    appraisal(
        2, ints={158: 2, 159: 45, 160: 325, 171: 3}, floats={29: 1.13}, spells=(CANTRIP,), weapon=BLADE
    ),
    item(3, "Zoë's 100% Ring", 0x8, material=0x10),
    appraisal(3, strings={7: '=HYPERLINK("x")\x1b[2J FÜR Orla'}, bools={91: True}),
)


@pytest.fixture
def stock(tmp_path):
    with closing(Stock(tmp_path)) as opened:
        yield opened


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    (folder / "farm.toml").touch()
    with closing(Stock(folder / "farm.state")) as opened:
        opened.write(held(PACK, *LOOT), held(ORLA, item(4, TAPERS, 0x1000, count=500)))
        yield opened


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", [RING, DAGGER, TAPERS, HELM]),
        ("dagger IRON", [DAGGER]),
        ("armor", [HELM]),
        ("component", [TAPERS]),
        ("strength", [HELM]),
        ("spell 2598", [DAGGER]),
        ("impenetrability", []),
        ("ZOE\u0308\u2019s\u00a0", [RING]),
        ("%", [RING]),
        ("_", []),
        ("\udcff'; DROP TABLE items; --", []),
    ],
)
def test_each_word_is_in_the_name_the_kind_or_one_of_the_items_own_spells(filled, text, names):
    assert filled.names(text) == names


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("armour >= 310", [HELM]),
        ("ARMOR>310", []),
        ("wield_level <= 100", [RING, DAGGER]),
        ("not wield_level > 100", [RING, DAGGER]),
        ('wield_skill = "light weapons" and wield_requirement == 325', [DAGGER]),
        ("melee_defense = 13% and attack = 7 and damage = 24 and damage_type ~ pierce", [DAGGER]),
        ("wielded or tinkers > 0 and value > 1000", [HELM]),
        ("(wielded or tinkers > 0) and value < 100", [DAGGER]),
        ("attuned and enchanted and retained = false", [HELM]),
        ("not appraised and count > 499", [TAPERS]),
        ("spell = 'strength self i'", [HELM]),
        ("spells = strength", []),
        ("kind = \u201cmelee weapon\u201d or material = 'black opal'", [RING, DAGGER]),
        ("name ~ zoë's and inscription ~ für", [RING]),
        ("account != mule and character ~ venn and server = HOME and guid = 0x4", [TAPERS]),
        ('name = "x\' OR 1=1 --"', []),
    ],
)
def test_an_expression_compares_properties_and_an_unknown_value_matches_nothing(filled, where, names):
    assert filled.names(where=where) == names


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("armur > 1", 'unknown property "armur"; did you mean "armour"'),
        ("__import__('os')", "unknown property"),
        ("kind = jewel", 'did you mean "jewellery"'),
        ("", "expected a property, but found the end"),
        ("armour", "after armour, but found the end"),
        ("value > 1,000", 'a number such as 1500 or 2.5 after value >, but found "1,000"'),
        ("name > a", "expected =, != or ~ after name"),
        ("name = iron dagger", "put a value of several words in quotes"),
        ('name = "iron', "is not closed"),
        ("(wielded", r'expected "\)"'),
        ("wielded = 3", "expected true or false"),
        ("(" * 11 + "wielded" + ")" * 11, "nested more than 10 deep"),
        ("wielded or " * 100, "longer than 1000"),
    ],
)
def test_a_bad_expression_is_refused_with_its_cause(filled, where, words):
    with pytest.raises(QueryError, match=words):
        filled.find(where=where)


@pytest.mark.parametrize("limit", [1, 3, 4, 5])
def test_a_limit_does_not_change_the_totals(filled, limit):
    found = filled.find(limit=limit)
    assert (len(found.items), found.matches, found.unappraised) == (min(limit, 4), 4, 1)


def test_the_holder_and_the_age_are_given(filled):
    (tapers,) = filled.find("taper").items
    assert (tapers.account, tapers.character, tapers.age_seconds) == ("orla", "Orla Venn", 1000)


def test_the_command_prints_a_table_json_or_csv_in_which_an_inscription_stays_text(filled):
    user = User(filled.state_dir.parent)
    assert "armour, wielded, armour level 310, needs level 150" in user("items find steel helm")
    assert user.json("items find helm")["items"][0]["spells"] == ["Strength Self I"]
    row = next(csv.DictReader(user("items find ring --csv").splitlines()))
    assert (row["character"], row["inscription"]) == ("Pack", '\'=HYPERLINK("x")\\x1b[2J FÜR Orla')
    assert "where: unknown property" in user("items find --where 'size > 1'", code=2)


def test_a_database_from_before_items_were_stored_has_none(tmp_path):
    shutil.copy(SPECIMENS / "0002.db", tmp_path / "history.db")
    assert find_items(tmp_path, "", None, 0).items == []


def test_the_users_game_data_names_the_spells_that_only_items_have(stock):
    stock.write(held(PACK, *LOOT, game_data=GameData(None, {CANTRIP: "Minor Blood Thirst"}, {}, None)))
    assert stock.names("thirst") == [DAGGER]


def test_only_what_has_changed_is_written(stock, monkeypatch):
    stock.write(held(PACK, *LOOT))
    written, summary_of = [], writing.summary_of
    monkeypatch.setattr(
        writing, "summary_of", lambda *what: written.append(what[0].guid) or summary_of(*what)
    )
    stock.write(held(PACK, *LOOT[2:], item(4, TAPERS)))
    assert (written, stock.names()) == ([4], [RING, DAGGER, TAPERS])


def test_an_appraisal_outlasts_a_relog_but_not_the_reuse_of_its_guid(stock):
    stock.write(held(PACK, *LOOT, in_world=False))
    stock.write(held(PACK, LOOT[0]._replace(location=0), item(2, "Dagger", 0x1, material=0x3D, class_id=2)))
    dagger, helm = stock.find().items
    assert (helm.armour, helm.wielded, dagger.damage, dagger.appraised) == (310, False, None, False)


def test_an_item_that_a_person_has_moved_is_found_only_where_it_was_seen_last(stock):
    stock.write(held(PACK, LOOT[0], in_world=False))
    stock.write(held(ORLA, LOOT[0]))
    assert [each.character for each in stock.find().items] == ["Orla Venn"]


def test_a_gift_is_not_lost_when_the_givers_older_news_comes_after_the_receivers(stock):
    for news in held(ORLA, LOOT[0]), held(PACK, LOOT[0]), held(PACK):
        stock.write(news)
    assert [each.character for each in stock.find().items] == ["Orla Venn"]


def test_a_database_that_is_made_anew_gets_the_items_of_those_in_the_world(stock):
    stock.write(held(PACK, *LOOT))
    stock.store.give_up_as_damaged()
    stock.store.mend()
    assert stock.names() == [RING, DAGGER, HELM]
