from dataclasses import replace

import pytest

from farm.sim.world.sheets import NEW_CHARACTER_WORDS, PLAYED_SHEET, PLAYED_UI_LAYOUT
from farm.wire.chat import WeenieErrorWithString
from farm.wire.login import LoginComplete, LogOffRequest
from farm.wire.message import encode
from farm.wire.objects import UpdateAppearance
from farm.wire.option_table import Option
from farm.wire.options import EMPTY_BARS, HAS_UI_LAYOUT, PlayerModule, SetCharacterOptions, SetSingleOption
from farm.wire.player import PlayerDescription
from farm.wire.turbine_chat import SetRooms
from tests.farm.sim.script import kinds, only

ENTERED, LEFT = 0x051B, 0x051C


def one(option, value):
    return SetSingleOption(option=getattr(option, "id", option), value=value)


def blob(word1=0x11, word2=0x22, layout=None, **fields):
    flags = 0 if layout is None else HAS_UI_LAYOUT
    module = PlayerModule(flags=flags, word1=word1, word2=word2, more_bars=EMPTY_BARS, **fields)
    return SetCharacterOptions(module=module, ui_layout=layout)


def relog(client):
    client.send(LogOffRequest())
    client.stage.wait(7)
    client.take()
    return client.enter(client.character)


def notices(messages):
    return [(each.error, each.text) for each in messages if isinstance(each, WeenieErrorWithString)]


def test_every_option_can_be_set_alone_even_before_login_complete(stage):
    client = stage.player(arrive=False)
    client.ask(*(one(option, True) for option in Option))
    assert client.character.options == (0xFFFFFFFF - 0x01004031, 0x03FFFFFF)
    client.ask(*(one(option, False) for option in Option))
    assert client.character.options == (0, 0)


def test_an_option_has_no_reply_and_is_read_back_at_the_next_entry(stage):
    client = stage.player()
    assert client.ask(one(Option.ALLOW_GIVE, False)) == []
    assert only(PlayerDescription, relog(client)).module.word1 == NEW_CHARACTER_WORDS.word1 - 0x40


@pytest.mark.parametrize(("option", "words"), [
    (0x35, (0, 0x02948700)), (0x36, (0x50C4A54A, 0x02000000)), (0x37, (0x50C4A54A, 0x02948700)),
])  # fmt: skip
def test_ids_35_and_36_change_every_default_bit_and_higher_ones_nothing(stage, option, words):
    client = stage.player()
    client.ask(one(option, False))
    assert client.character.options == words
    client.ask(one(option, True))
    assert client.character.options == NEW_CHARACTER_WORDS


@pytest.mark.parametrize(("option", "room"), [
    (Option.LISTEN_TO_GENERAL_CHAT, "General"), (Option.LISTEN_TO_TRADE_CHAT, "Trade"),
    (Option.LISTEN_TO_LFG_CHAT, "LFG"), (Option.LISTEN_TO_ROLEPLAY_CHAT, "Roleplay"),
])  # fmt: skip
def test_a_rooms_option_brings_a_notice_even_if_nothing_changes(stage, option, room):
    replies = stage.player().ask(one(option, True), one(option, True), one(option, False))
    assert kinds(replies) == [WeenieErrorWithString, SetRooms] * 3
    assert notices(replies) == [(ENTERED, room), (ENTERED, room), (LEFT, room)]


def test_the_allegiance_and_society_rooms_are_silent_for_one_who_has_neither(stage):
    options = (Option.LISTEN_TO_ALLEGIANCE_CHAT, Option.LISTEN_TO_SOCIETY_CHAT)
    assert stage.player().ask(*(one(option, True) for option in options)) == []


def test_entry_and_logoff_announce_the_rooms_that_are_chosen(stage):
    client = stage.player(on=[Option.LISTEN_TO_ROLEPLAY_CHAT], off=[Option.LISTEN_TO_TRADE_CHAT])
    assert notices(client.ask(LogOffRequest())) == [(LEFT, "General"), (LEFT, "LFG"), (LEFT, "Roleplay")]
    assert notices(relog(client)) == [(ENTERED, "General"), (ENTERED, "LFG"), (ENTERED, "Roleplay")]


def test_an_olthoi_enters_only_its_own_room_and_leaves_none(stage):
    client = stage.player()
    client.character.olthoi = True
    assert notices(client.ask(LogOffRequest())) == []
    assert notices(relog(client)) == [(ENTERED, "Olthoi")]


def test_helm_and_cloak_bring_a_new_appearance(stage):
    replies = stage.player().ask(one(Option.SHOW_HELM, True), one(Option.SHOW_CLOAK, False))
    assert [(type(each), each.stamp) for each in replies] == [(UpdateAppearance, 1), (UpdateAppearance, 2)]


def test_the_blob_is_dropped_before_each_stays_first_login_complete(stage):
    client = stage.player()
    relog(client)
    client.ask(blob(), encode(blob())[:24])
    assert client.character.options == NEW_CHARACTER_WORDS
    client.ask(LoginComplete(), blob())
    assert client.character.options == (0x11, 0x22)


def test_the_blob_has_no_reply_and_none_of_a_single_options_effects(stage):
    assert stage.player().ask(blob(0xFFFFFFFF, 0)) == []


def test_a_blob_without_word_2_leaves_it(stage):
    client = stage.player()
    client.ask(blob(word2=None))
    assert client.character.options == (0x11, NEW_CHARACTER_WORDS.word2)


@pytest.mark.parametrize("broken", [
    encode(blob())[:-4],
    encode(blob(components={0xAA: 1, 0xBB: 1})).replace(b"\xbb", b"\xaa"),
], ids=["short", "repeated component"])  # fmt: skip
def test_a_broken_blob_changes_word_1_alone(stage, broken):
    client = stage.player()
    client.ask(broken)
    assert client.character.options == (0x11, NEW_CHARACTER_WORDS.word2)


def test_a_new_character_has_no_shortcuts_components_or_layout(stage):
    sheet = only(PlayerDescription, relog(stage.player()))
    assert (sheet.module.flags, sheet.ui_layout, sheet.partial) == (0x460, None, False)


def test_a_played_character_loses_nothing_to_a_blob(stage):
    client = stage.player(played=True)
    client.ask(blob(spellbook_filters=1))
    sheet = only(PlayerDescription, relog(client))
    assert sheet.module == replace(PLAYED_SHEET.module, flags=0x669, word1=0x11, word2=0x22)
    assert (sheet.ui_layout, sheet.partial) == (PLAYED_UI_LAYOUT, False)


@pytest.mark.parametrize("layout", [b"", b"any filler.."])
def test_the_layout_flag_replaces_the_layout_with_whatever_follows(stage, layout):
    client = stage.player(played=True)
    client.ask(blob(layout=layout))
    assert client.character.ui_layout == layout
    assert only(PlayerDescription, relog(client)).partial
