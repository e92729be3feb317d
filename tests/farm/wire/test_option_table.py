import csv
from pathlib import Path
from typing import get_args

import pytest

from farm.model.commands.options import OptionName
from farm.wire.option_table import INITIAL_WORDS, OPTIONS_BY_ID, Option, OptionWords, option_named
from tests.captures import vectors

TABLE = Path(__file__).parents[3] / "docs" / "internals" / "protocol" / "options.csv"
ROWS = list(csv.DictReader(TABLE.read_text(encoding="utf-8").splitlines()))


def test_there_are_53_options_and_none_of_them_is_a_whole_word():
    assert [option.id for option in Option] == [int(row["id"], 16) for row in ROWS] == list(range(0x35))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_each_option_is_its_row_of_the_table(row):
    option = OPTIONS_BY_ID[int(row["id"], 16)]
    assert (option.title, "|".join(option.aliases)) == (row["name"], row["aliases"])
    assert (option.word, option.mask) == (int(row["word"]), int(row["mask"], 16))
    assert option.auto_save == (row["auto_save"] == "true")


@pytest.mark.parametrize("case", vectors("character_options")["options"], ids=lambda case: case["name"])
def test_each_option_sets_the_bit_that_ace_sets(case):
    option = OPTIONS_BY_ID[case["id"]]
    assert OptionWords(0, 0).setting(option, on=True) == (case["options1"], case["options2"])
    assert option_named(case["name"]) is option


def test_every_spelling_finds_its_option_in_any_case():
    for option in Option:
        assert {option_named(name.upper()) for name in (option.title, *option.aliases)} == {option}
    assert option_named("AllowGiv") is None


def test_the_initial_words_are_the_client_defaults_and_the_three_that_retails_lookup_misses():
    defaults = {int(row["id"], 16) for row in ROWS if row["client_default"] == "true"}
    assert {option.id for option in Option if INITIAL_WORDS.has(option)} == defaults | {0x2D, 0x2F, 0x32}


def test_bits_that_belong_to_no_option_are_carried_unchanged():
    words = OptionWords(0xFFFFFFFF, 0xFFFFFFFF)
    for option in Option:
        words = words.setting(option, on=False)
    assert words == (0x01004031, 0xFC000000)


def test_the_type_of_an_options_name_lists_the_tables_titles():
    assert get_args(OptionName) == tuple(option.title for option in Option)
