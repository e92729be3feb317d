import pytest

from farm.model.commands.chat import CHANNELS, RunOnLogin, Say, SendTell, ServerCommand
from farm.model.events import Chat, ServerText, Tell
from farm.runtime.login.lifecycle import LogOff
from farm.runtime.signals import CommandRefused, Outcome
from farm.runtime.social.chat import BURST, MAX_WAITING, ChatState
from farm.runtime.social.options import SetOptions
from farm.wire import chat as wire
from farm.wire.buffer import Direction
from farm.wire.chat import LegacyChannel, SystemChat, Talk, WeenieError, WeenieErrorWithString
from farm.wire.login import LoggedOff, PingRequest, PingResponse
from farm.wire.option_table import Option
from farm.wire.options import SetSingleOption
from farm.wire.turbine_chat import Blob, RoomKind, RoomLine, RoomMessage, RoomResponse, RoomSay, SetRooms
from tests import captures
from tests.sessions import ALT, ME, ORLA, in_world

GAG = "You are unable to talk locally, globally, or send tells because you have been gagged."
YOU_TELL = SystemChat(text='You tell Orla, "hi"', chat_type=wire.ChatType.OUTGOING_TELL)
CAUGHT_UP = PingResponse()


def room_line(sender, guid, text="hi"):
    line = RoomLine(room=2, sender=sender, text=text, guid=guid, room_kind=RoomKind.GENERAL)
    return RoomMessage(blob=Blob.LINE, line=line)


def spoken(bot):
    return [message.text for message in bot.sent(Talk)]


def recorded(capture, name):
    messages = captures.messages(capture)
    return [each for each in messages if each.direction is Direction.TO_CLIENT and each.line["name"] == name]


@pytest.fixture
def bot():
    return in_world().feed(SetRooms()).forget()


def legacy(channel, number):
    line = wire.ChannelLine(channel=number, sender="", text="hi")
    return channel, wire.ChannelSay(channel=number, text="hi"), line


@pytest.mark.parametrize(
    ("channel", "action", "echo"),
    [
        ("local", Talk(text="hi"), wire.HearSpeech(text="hi", sender="Edric", guid=ME)),
        ("emote", wire.Emote(text="hi"), wire.HearEmote(text="hi", sender="Edric", guid=ME)),
        legacy("fellowship", 0x800),
        legacy("vassals", 0x1000),
        legacy("patron", 0x2000),
        legacy("monarch", 0x4000),
    ],
)
def test_nothing_is_echoed_locally_and_a_line_is_said_when_the_server_returns_it(bot, channel, action, echo):
    outcome = bot.ask(Say("hi", channel))
    assert (bot.sent(), bot.events(), outcome) == ([action, PingRequest()], [], [])
    assert bot.feed(echo, CAUGHT_UP).events(Chat) == [Chat(channel, "Edric", ME, "hi", own=True)]
    assert outcome == [Outcome(True, "said")]


@pytest.mark.parametrize(
    ("answers", "detail"),
    [
        ([wire.TransientString(text=GAG), SystemChat(text=GAG), SystemChat(text="Dawn breaks.")], GAG),
        ([WeenieError(error=0x050F)], "You are not in a fellowship."),
        ([RoomMessage(blob=Blob.RESPONSE, response=RoomResponse(context=1))], "the server ignored it"),
        ([room_line("Orla", ME)], "the server ignored it"),
    ],
    ids=["gag", "error", "response alone", "somebody else's line"],
)
def test_a_line_that_does_not_come_back_fails_with_a_sentence(bot, answers, detail):
    outcome = bot.ask(Say("hi", "general"))
    bot.feed(*answers, CAUGHT_UP)
    assert outcome == [Outcome(False, detail)]


def test_one_echo_confirms_one_line(bot):
    first, second = bot.ask(Say("hi", "general")), bot.ask(Say("hi", "general"))
    bot.feed(room_line("Edric", ME), CAUGHT_UP, CAUGHT_UP)
    assert (first[0].ok, second[0].ok) == (True, False)


def test_rooms_come_from_the_latest_list_and_are_forgotten_with_the_character(bot):
    (say,) = bot.feed(SetRooms(trade=33)).execute(Say("hi", "trade")).sent(RoomSay)
    assert (say.room, say.room_kind, say.guid, say.dispatch) == (33, RoomKind.TRADE, ME, 2)
    assert bot.feed(SetRooms(trade=0)).refusal(Say("hi", "trade")) == "the server has no trade room"
    bot.log_off().enter(ALT)
    assert bot.refusal(Say("hi", "general")) == "the server has not offered any chat rooms"


def test_a_room_is_joined_by_its_option_and_refused_locally_while_that_is_off(bot):
    say = Say("hi", "roleplay")
    assert bot.refusal(say) == "You are not listening to the roleplay channel."
    joined, said, _ = bot.execute(SetOptions({Option.LISTEN_TO_ROLEPLAY_CHAT: True}), say).sent()
    assert (joined, said.room) == (SetSingleOption(option=0x26, value=True), 5)


def test_the_allegiance_room_comes_from_the_latest_profile(bot):
    say = Say("hail", "allegiance")
    assert bot.refusal(say) == "not in an allegiance"
    request = next(each.line for each in captures.messages(10) if each.line["name"] == "TurbineChat")
    profiles = [
        each.data
        for each in recorded(10, "AllegianceUpdate")
        if each.line["client_port"] == request["client_port"] and each.line["frame"] < request["frame"]
    ]
    assert bot.feed(*profiles).execute(say).sent(RoomSay)[0].room == request["fields"]["room"]


@pytest.mark.parametrize(
    "text",
    [
        "@pop",
        "  @pop",
        "\xa0@pop",
        "\xad@pop",
        "\u200b@pop",
        "\uff20pop",
        "hi\n@pop",
        "hi\r@pop",
        "\0@pop",
        "\t@pop",
        "hi\u2028@pop",
        "hi\x85@pop",
        "",
        " ",
    ],
)
def test_text_that_could_become_a_command_is_refused_on_every_channel(bot, text):
    for command in (SendTell("Orla", text), *(Say(text, channel) for channel in CHANNELS)):
        assert bot.refusal(command).startswith(
            ("text that begins with @", "the text has a line", "the text is")
        )


def test_an_at_sign_inside_the_text_and_a_leading_slash_are_just_speech(bot):
    assert spoken(bot.execute(Say("meet @ noon"), Say("/dance"))) == ["meet @ noon", "/dance"]


def test_accented_names_and_text_arrive_intact(bot):
    name, text = "Zoë d'Arçon", "déjà vu \N{EN DASH} 5 €"
    assert bot.execute(SendTell(name, text)).sent(wire.TellByName) == [wire.TellByName(text=text, name=name)]
    bot.feed(wire.HearTell(text=text, sender=name, guid=ORLA, recipient=ME))
    assert bot.events() == [Tell(name, ORLA, text, from_player=True)]


def test_only_a_room_carries_text_beyond_windows_1252(bot):
    assert bot.refusal(Say("蕪")) == "the text has '蕪', which the game cannot carry"
    assert bot.execute(Say("蕪", "general")).sent(RoomSay)[0].text == "蕪"


def test_room_text_is_at_most_255_code_units_and_other_text_1000_characters(bot):
    bot.execute(Say("x" * 255, "general"), Say("x" * 1000))
    assert "at most 255" in bot.refusal(Say("\N{CARROT}" * 128, "general"))
    assert bot.refusal(Say("x" * 1001)) == "the text is longer than 1000 characters"


@pytest.mark.parametrize(
    ("answers", "ok", "detail"),
    [
        ([YOU_TELL], True, "told Orla"),
        (
            [YOU_TELL, WeenieErrorWithString(error=0x55E, text="Orla is away")],
            True,
            "told Orla; Orla is away",
        ),
        ([YOU_TELL, WeenieErrorWithString(error=0x51F, text="no")], False, "Your message was blocked: no"),
        ([WeenieError(error=0x052B)], False, "That person is not available."),
        ([SystemChat(text=GAG)], False, GAG),
    ],
)
def test_a_tell_reports_what_the_server_confirmed(bot, answers, ok, detail):
    outcome = bot.ask(SendTell("orla", "hi"))
    bot.feed(*answers, CAUGHT_UP)
    assert [(each.ok, each.detail) for each in outcome] == [(ok, detail)]


@pytest.mark.parametrize("text", ["pop", " @pop", "@", "/pop", "@pop\n@pop"])
def test_a_server_command_is_one_line_that_begins_with_an_at_sign(bot, text):
    assert "command" in bot.refusal(ServerCommand(text))


def test_each_server_command_gets_its_own_output(bot):
    known, unknown = bot.ask(ServerCommand("@pop")), bot.ask(ServerCommand("@pip"))
    bot.feed(SystemChat(text="one\ntwo\n"), CAUGHT_UP, SystemChat(text="Unknown command: pip"), CAUGHT_UP)
    assert known == [Outcome(True, "ran", {"lines": ["one", "two"]})]
    assert (unknown[0].ok, unknown[0].detail) == (False, "Unknown command: pip")


@pytest.mark.parametrize(
    "text",
    ["@passwd hunter2 swordfish", '@sudo set-accountpassword bot1 "hunter2 swordfish"', "@passwdhunter2"],
)
def test_a_password_reaches_the_server_and_no_repr_event_or_outcome(bot, text):
    given = [
        ServerCommand(text),
        ServerCommand(text + "蕪"),
        Say(text),
        Say("/" + text[1:]),
        SendTell("Orla", text),
    ]
    for command in given:
        bot.ask(command)
    assert spoken(bot) == [text]
    bot.feed(SystemChat(text=f"Unknown command: {text[1:]}"), SystemChat(text=f"Bad: {text}"), CAUGHT_UP)
    everything = repr((given, RunOnLogin((text,)), bot.log, bot.snapshot))
    assert [word for word in ("hunter2", "swordfish", "蕪") if word in everything] == []


def test_after_a_burst_one_line_a_second_is_sent_in_order(bot):
    bot.execute(*(Say(str(number)) for number in range(BURST + 2)))
    assert spoken(bot) == ["0", "1", "2", "3", "4"]
    assert [spoken(bot.wait(0.5)) for _ in range(4)] == [[], ["5"], [], ["6"]]


def test_a_long_silence_saves_up_only_one_burst(bot):
    assert len(spoken(bot.wait(600).execute(*[Say("hi")] * 2 * BURST))) == BURST


def test_a_full_queue_refuses_more(bot):
    bot.execute(*[Say("hi")] * (BURST + MAX_WAITING))
    assert bot.refusal(SendTell("Orla", "hi")) == "too much chat: 20 lines are waiting to be sent"


def test_a_waiting_line_is_sent_neither_behind_the_logoff_nor_by_the_next_character(bot):
    outcome = bot.execute(*[Say("hi")] * BURST).ask(Say("late"))
    bot.execute(LogOff()).wait(5).feed(LoggedOff())
    assert "late" not in spoken(bot.wait(5))
    assert outcome == [Outcome(False, "the session ended before the server had answered")]


def test_login_commands_go_half_a_second_apart_and_once_per_stay(bot):
    commands, revision = RunOnLogin(("@a", "@b", "@c")), bot.session.revision
    assert spoken(bot.execute(commands)) == ["@a"]
    assert (bot[ChatState].on_login_begun, bot.session.revision != revision) == (True, True)
    assert [spoken(bot.wait(0.25)) for _ in range(4)] == [[], ["@b"], [], ["@c"]]
    assert bot.refusal(commands) == "the login commands have been given already"
    assert spoken(bot.log_off().enter().execute(commands)) == ["@a"]


def test_a_login_command_without_an_at_sign_is_not_spoken_and_the_rest_still_run(bot):
    bot.ask(RunOnLogin(("hello", "@pop")))
    assert (spoken(bot.wait(1)), len(bot.events(CommandRefused))) == (["@pop"], 1)


def test_a_long_list_of_login_commands_keeps_to_the_rate_limit_and_loses_none(bot):
    bot.execute(RunOnLogin(("@pop",) * 50))
    assert [len(spoken(bot.wait(seconds))) for seconds in (20, 30)] == [BURST + 20, 25]


def test_a_room_line_is_judged_by_its_name_since_its_guid_can_be_forged(bot):
    assert bot.feed(room_line("Orla", ME)).events() == [Chat("general", "Orla", 0, "hi", own=False)]


@pytest.mark.parametrize(
    ("sender", "guid", "name", "player"),
    [("Orla&", ORLA, "Orla", True), ("+Orla^", ORLA, "+Orla", True), ("Crier", 0x7A9B4001, "Crier", False)],
)
def test_a_tell_names_its_sender_without_olthoi_marks_and_knows_an_npc(bot, sender, guid, name, player):
    bot.feed(wire.HearTell(text="hi", sender=sender, guid=guid, recipient=ME))
    assert bot.events() == [Tell(name, guid, "hi", player)]


@pytest.mark.parametrize(
    ("message", "text", "failure"),
    [
        (WeenieError(error=0x001D), "You are too busy.", True),
        (WeenieErrorWithString(error=0x051B, text="Trade"), "You entered the Trade channel.", False),
        (WeenieError(error=0x0BAD), "Error 0x0BAD.", True),
        (SystemChat(text="Welcome"), "Welcome", False),
        (
            wire.ChannelLine(channel=LegacyChannel.FELLOWSHIP_NOTICE, sender="", text="Locked"),
            "Locked",
            False,
        ),
    ],
)
def test_error_codes_become_sentences_and_unknown_ones_keep_their_number(bot, message, text, failure):
    assert bot.feed(message).events() == [ServerText(text, failure)]


@pytest.mark.parametrize(
    "message", [WeenieError(error=0x0402), SystemChat(text="You scorch Rat.", chat_type=wire.ChatType.MAGIC)]
)
def test_a_line_about_a_spell_is_marked_as_combat(bot, message):
    assert [each.combat for each in bot.feed(message).events()] == [True]


@pytest.mark.parametrize(
    ("capture", "name"), [(11, "HearSpeech"), (11, "Tell"), (11, "TurbineChat"), (10, "ChannelBroadcast")]
)
def test_recorded_lines_become_events_with_the_recorded_values(bot, capture, name):
    lines = [each for each in recorded(capture, name) if each.line["fields"].get("sender_name")]
    heard = [(event.sender, event.text) for event in bot.feed(*(each.data for each in lines)).events()]
    assert (
        heard == [(each.line["fields"]["sender_name"], each.line["fields"]["text"]) for each in lines] != []
    )


def test_chat_that_nobody_listens_to_makes_no_event_but_an_own_line_is_still_confirmed(bot):
    bot.session.context.chat_wanted = False
    assert bot.feed(room_line("Orla", ORLA), YOU_TELL).events() == []
    outcome = bot.ask(Say("hi"))
    bot.feed(wire.HearSpeech(text="hi", sender="Me", guid=ME))
    assert outcome == [Outcome(ok=True, detail="said")]
