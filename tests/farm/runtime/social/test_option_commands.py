import json

import pytest

from farm.model.commands.options import SaveOptions
from farm.model.events import OptionFlush
from farm.runtime.signals import Outcome
from farm.runtime.social.options import ConfigureOptions, OptionsState, SetOptions
from farm.wire.buffer import Direction, UnencodableError
from farm.wire.login import PingRequest, PingResponse
from farm.wire.message import decode, encode
from farm.wire.option_table import OPTIONS_BY_ID, Option, OptionWords
from farm.wire.options import HAS_UI_LAYOUT, SetCharacterOptions, SetSingleOption, Shortcut
from farm.wire.player import PlayerDescription
from tests import captures
from tests.farm.wire.test_examples import GOLDEN_VECTOR
from tests.sessions import in_world

IGNORE, AUTO_ACCEPT = Option.IGNORE_FELLOWSHIP_REQUESTS, Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS
NO_GIFTS = SetOptions({Option.ALLOW_GIVE: False})
ROWS = json.loads((captures.DATA / "vectors" / "character_options.json").read_text())["options"]
RECORDED_BITS = {row["id"]: (row["options1"], row["options2"]) for row in ROWS}


@pytest.mark.parametrize("wire_id", range(53))
def test_each_option_sets_the_bit_that_ace_sets_and_goes_at_once_or_with_a_flush(wire_id):
    option = OPTIONS_BY_ID[wire_id]
    bot = in_world(words=OptionWords(0, 0)).execute(SetOptions({option: True}))
    assert bot[OptionsState].words == RECORDED_BITS[wire_id]
    assert bot.sent(SetSingleOption) == [SetSingleOption(option=wire_id, value=True)] * option.auto_save
    flushed = [(m.module.word1, m.module.word2) for m in bot.execute(SaveOptions()).sent(SetCharacterOptions)]
    assert flushed == [RECORDED_BITS[wire_id]] * (not option.auto_save)


def test_the_owner_produces_the_92_byte_golden_vector():
    bot = in_world(
        words=OptionWords(0x50C4A50A, 0x00948700),
        shortcuts=(Shortcut(slot=0, guid=0x80000001),),
        first_bar=(1234,),
        components={0x68000001: 12},
    )
    (flush,) = bot.execute(SetOptions({Option.ALLOW_GIVE: True}), SaveOptions()).sent(SetCharacterOptions)
    assert encode(flush, sequence=5) == GOLDEN_VECTOR


@pytest.mark.parametrize("wire_id", [0x35, 0x36, 0x37, 0xFFFFFFFF])
def test_0x35_0x36_and_unknown_ids_cannot_reach_the_wire_by_any_route(wire_id):
    bot = in_world()
    for command in (SetOptions, ConfigureOptions):
        assert bot.refusal(command({Option.LOCK_UI: True, wire_id: True})) == f"there is no option {wire_id}"
    message = SetSingleOption(option=wire_id, value=True)
    with pytest.raises(UnencodableError, match="there is no option"):
        bot.session.context.send(message)
    assert bot.poll().sent() == []
    assert decode(encode(message), Direction.TO_SERVER) == message


def test_the_outcome_says_of_each_option_what_became_of_it_once_the_server_has_it():
    bot = in_world()
    outcome = bot.ask(SetOptions({Option.LOCK_UI: True, Option.ALLOW_GIVE: False, Option.AUTO_TARGET: True}))
    assert outcome == []
    bot.feed(PingResponse())
    assert outcome[0].detail == "AllowGive: waits for a flush; AutoTarget: already so; LockUI: sent"


def test_an_unchanged_value_sends_nothing_and_dirties_nothing():
    bot = in_world()
    assert bot.ask(SetOptions({Option.ALLOW_GIVE: True}))[0].data == {"options": {"AllowGive": "already so"}}
    assert (bot.sent(), bot.ask(SaveOptions()), bot.sent()) == ([], [Outcome(True, "nothing to save")], [])


def test_auto_accept_turns_ignoring_off_as_two_messages_and_says_so():
    bot = in_world()
    outcome = bot.ask(SetOptions({AUTO_ACCEPT: True}))
    sent = [(each.option, each.value) for each in bot.feed(PingResponse()).sent(SetSingleOption)]
    assert sent == [(0x02, False), (0x12, True)]
    assert outcome[0].data["options"] == {IGNORE.title: "sent", AUTO_ACCEPT.title: "sent"}


def test_the_two_fellowship_options_cannot_both_be_turned_on():
    assert in_world().refusal(SetOptions({IGNORE: True, AUTO_ACCEPT: True})).endswith("cannot both be on")


def test_nothing_is_set_before_the_seed():
    assert in_world(word2=None).refusal(NO_GIFTS) == "the server has not sent the character's options"


def test_a_save_flushes_and_is_done_when_the_server_has_caught_up():
    bot = in_world().execute(NO_GIFTS)
    outcome = bot.ask(SaveOptions())
    assert ([type(each) for each in bot.sent()], outcome) == ([SetCharacterOptions, PingRequest], [])
    assert bot.feed(PingResponse()).events(OptionFlush)[0].trigger == "save"
    assert outcome == [Outcome(True, "saved")]


def test_a_character_that_a_person_has_played_loses_nothing_to_a_flush():
    decoded = ((each.data, decode(each.data, each.direction)) for each in captures.messages(19))
    data, played = next(
        (data, message.module)
        for data, message in decoded
        if isinstance(message, PlayerDescription) and message.module.flags & HAS_UI_LAYOUT
    )
    bot = in_world().feed(data)
    toggle = SetOptions({Option.ALLOW_GIVE: not bot[OptionsState].words.has(Option.ALLOW_GIVE)})
    (flush,) = bot.execute(toggle, SaveOptions()).sent(SetCharacterOptions)
    kept = ("shortcuts", "first_bar", "more_bars", "components", "spellbook_filters", "word2")
    assert [getattr(flush.module, name) for name in kept] == [getattr(played, name) for name in kept]
    assert flush.module.word1 ^ played.word1 == Option.ALLOW_GIVE.mask
    # The server replaces its stored layout only when it is sent one.
    assert (flush.module.flags & HAS_UI_LAYOUT, flush.ui_layout) == (0, None)
