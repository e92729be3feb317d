from dataclasses import replace

import pytest

from farm.model.events import OptionFlush, OptionSet
from farm.model.phase import Phase
from farm.runtime.login.lifecycle import Disconnect, LogOff
from farm.runtime.social.options import ConfigureOptions, FlushTrigger, Options, OptionSent, OptionsState
from farm.wire import login
from farm.wire.movement import PlayerTeleport
from farm.wire.objects import PlayerCreate
from farm.wire.option_table import INITIAL_WORDS, Option, OptionWords
from farm.wire.options import EMPTY_BARS, SetCharacterOptions, SetSingleOption, Shortcut
from tests.sessions import ALT, ME, at_roster, created, description, in_phase, in_world

IGNORE, AUTO_ACCEPT = Option.IGNORE_FELLOWSHIP_REQUESTS, Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS
NO_GIFTS = ConfigureOptions({Option.ALLOW_GIVE: False})
WITHOUT_GIFTS = INITIAL_WORDS.setting(Option.ALLOW_GIVE, on=False)
PING = login.PingRequest()


def single(option, on):
    return SetSingleOption(option=option.id, value=on)


def change(bot, option, on):
    bot.poll().owner(Options).set(option, on=on)
    return bot.poll()


def blob(bot):
    (message,) = bot.execute(NO_GIFTS).sent(SetCharacterOptions)
    assert message.ui_layout is None
    return message.module


def test_the_description_seeds_both_words_and_a_logoff_restores_the_defaults():
    bot = in_world(words=OptionWords(1, 2))
    assert bot[OptionsState].words == (1, 2)
    assert bot.log_off()[OptionsState].words == (0x50C4A54A, 0x00948700)


def test_a_description_without_word_2_seeds_nothing_so_nothing_is_flushed():
    bot = in_world(word1=1, word2=None).execute(NO_GIFTS)
    assert (bot[OptionsState].words, bot.sent()) == (INITIAL_WORDS, [])


def test_seeding_clears_the_dirty_flag():
    bot = change(in_world(), Option.ALLOW_GIVE, on=False).feed(description())
    assert bot.wait(500).sent(SetCharacterOptions) == []


def test_setting_what_is_set_already_does_nothing():
    bot = change(change(in_world(), IGNORE, on=True), Option.ALLOW_GIVE, on=True)
    assert (bot.sent(), bot.events(), bot[OptionsState].dirty_since) == ([], [], None)


def test_an_auto_save_option_is_sent_at_once_and_dirties_nothing():
    bot = in_world().execute(ConfigureOptions({IGNORE: False}))
    assert (bot.sent(), bot.events()) == (
        [single(IGNORE, False), PING],
        [OptionSent(IGNORE, True, False), OptionSet(IGNORE.title, False)],
    )
    assert bot.execute(LogOff()).sent() == [login.LogOffRequest(guid=ME)]


def test_ignoring_and_auto_accepting_turn_each_other_off_first():
    bot = in_world()
    assert change(bot, AUTO_ACCEPT, on=True).sent() == [single(IGNORE, False), single(AUTO_ACCEPT, True)]
    assert change(bot, IGNORE, on=True).sent() == [single(AUTO_ACCEPT, False), single(IGNORE, True)]
    assert change(bot, IGNORE, on=False).sent() == [single(IGNORE, False)]


def test_dirty_options_flush_once_480_seconds_after_the_first_change():
    bot = change(in_world().wait(7), Option.ALLOW_GIVE, on=False).wait(400)
    assert change(bot, Option.DISPLAY_AGE, on=True).wait(79).sent() == []
    (flush,) = bot.wait(1).events(OptionFlush)
    assert (flush.trigger, flush.changed) == (
        FlushTrigger.TIMER,
        {"AllowGive": False, "DisplayAge": True},
    )
    assert len(bot.wait(500).sent(SetCharacterOptions)) == 1


@pytest.mark.parametrize("leave", [LogOff(), Disconnect()])
def test_dirty_options_flush_ahead_of_the_logoff(leave):
    bot = change(in_world(), Option.ALLOW_GIVE, on=False).execute(leave)
    assert [type(message) for message in bot.sent()] == [SetCharacterOptions, login.LogOffRequest]
    assert bot.counters.option_flushes == {"logout": 1}


def test_a_save_flushes_only_what_is_dirty():
    bot = change(in_world(), Option.ALLOW_GIVE, on=False)
    for _ in range(2):
        bot.owner(Options).flush(FlushTrigger.SAVE)
    assert bot.poll().counters.option_flushes == {"save": 1}
    assert len(bot.sent()) == 1


def test_no_flush_leaves_before_login_complete():
    bot = change(in_phase(Phase.ENTERING).feed(description()), Option.ALLOW_GIVE, on=False)
    bot.owner(Options).flush(FlushTrigger.SAVE)
    assert bot.poll().sent(SetCharacterOptions) == []


@pytest.mark.parametrize("order", [1, -1], ids=["seeded first", "login complete first"])
def test_configured_options_wait_for_both_the_seed_and_login_complete(order):
    first, second = [[description()], [PlayerCreate(guid=ME), created()]][::order]
    bot = at_roster().execute(NO_GIFTS).choose()
    assert bot.feed(*first).sent(SetCharacterOptions) == []
    assert [type(message) for message in bot.feed(*second).sent()][-2:] == [
        SetCharacterOptions,
        login.PingRequest,
    ]


def test_configured_options_go_in_id_order_with_one_flush():
    wanted = {Option.LOCK_UI: True, Option.DISPLAY_AGE: True, AUTO_ACCEPT: True, Option.ALLOW_GIVE: False}
    bot = in_world().execute(ConfigureOptions(wanted))
    *singles, flush, ping = bot.sent()
    assert (singles, ping) == (
        [single(IGNORE, False), single(AUTO_ACCEPT, True), single(Option.LOCK_UI, True)],
        PING,
    )
    words = OptionWords(flush.module.word1, flush.module.word2)
    assert {option: words.has(option) for option in wanted} == wanted
    batched = {Option.ALLOW_GIVE: False, Option.DISPLAY_AGE: True}
    assert bot.events(OptionFlush) == [
        OptionFlush(*words, {option.title: on for option, on in batched.items()}, "configured")
    ]


def test_a_character_that_matches_causes_no_traffic():
    bot = in_world(words=WITHOUT_GIFTS).execute(NO_GIFTS)
    assert (bot.sent(), bot[OptionsState].confirmed) == ([], True)


def test_configured_options_count_as_confirmed_on_the_answer_to_the_ping():
    bot = in_world().execute(ConfigureOptions({IGNORE: False}))
    assert (bot.sent(), bot[OptionsState].confirmed) == ([single(IGNORE, False), PING], False)
    assert bot.feed(login.PingResponse())[OptionsState].confirmed


def test_an_older_ping_does_not_confirm_a_newer_configuration():
    bot = in_world().execute(NO_GIFTS).execute(ConfigureOptions({IGNORE: False}))
    assert not bot.feed(login.PingResponse())[OptionsState].confirmed
    assert bot.feed(login.PingResponse())[OptionsState].confirmed


@pytest.mark.parametrize("again", [{IGNORE: False}, {IGNORE: False, Option.ALLOW_GIVE: True}])
def test_configuring_what_is_still_on_its_way_does_not_confirm_it_early(again):
    bot = in_world().execute(ConfigureOptions({IGNORE: False})).execute(ConfigureOptions(again))
    assert not bot[OptionsState].confirmed
    assert bot.feed(login.PingResponse(), login.PingResponse())[OptionsState].confirmed


def test_nothing_is_configured_behind_the_logoff():
    bot = in_phase(Phase.LOGGING_OFF).execute(NO_GIFTS)
    assert (bot.sent(), bot.events()) == ([], [])


def test_a_teleport_does_not_apply_the_configuration_again():
    bot = change(in_world().execute(ConfigureOptions({IGNORE: False})), IGNORE, on=True).forget()
    assert bot.feed(PlayerTeleport(stamp=1)).wait(5).sent() == [login.LoginComplete()]


def test_one_characters_configuration_does_not_reach_the_next():
    assert in_world().execute(NO_GIFTS).log_off().forget().enter(ALT).sent(SetCharacterOptions) == []


def test_a_bare_characters_blob_has_flags_0x460_and_eight_bars():
    module = blob(in_world(shortcuts=(), components={}))
    assert (module.flags, module.first_bar, module.more_bars) == (0x460, (), EMPTY_BARS)
    assert (module.word1, module.word2, module.spellbook_filters) == (*WITHOUT_GIFTS, 0x3FFF)


def test_the_blob_repeats_the_characters_own_settings():
    own = {
        "shortcuts": (Shortcut(slot=4, guid=0x80000007),),
        "first_bar": (2, 1161),
        "more_bars": (*EMPTY_BARS[1:], (4291,)),
        "components": {691: 25},
        "spellbook_filters": 0,
    }
    module = blob(in_world(**own, timestamp_format="%H"))
    assert ({name: getattr(module, name) for name in own}, module.flags) == (own, 0x469)


def test_an_older_set_of_bars_is_filled_up_to_eight():
    assert blob(in_world(four_more_bars=((1,), (), (), (4,)))).more_bars == ((1,), (), (), (4,), (), (), ())


def test_the_blob_leaves_the_ui_layout_alone_even_if_it_cannot_be_read():
    described = replace(description(flags=0x200), ui_layout=b"just filler!")
    assert blob(in_world().feed(described)).flags == 0x460
