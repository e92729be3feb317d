import pytest

from farm.wire.chat import (
    AddFriend,
    ChannelLine,
    ChannelSay,
    ChatType,
    Emote,
    FriendsUpdate,
    HearEmote,
    HearSoulEmote,
    HearSpeech,
    HearTell,
    LegacyChannel,
    SetAway,
    SetAwayText,
    SoulEmote,
    SystemChat,
    Talk,
    TellByGuid,
    TellByName,
    TransientString,
    WeenieErrorWithString,
)
from farm.wire.fellowship import FellowshipCreate, FellowshipRecruit
from farm.wire.objects import CreateObject, DeleteObject
from farm.wire.option_table import Option
from farm.wire.options import SetSingleOption
from farm.wire.turbine_chat import RoomKind, RoomMessage, RoomSay
from tests.farm.sim.script import PASSWORD, codes, east, kinds, only, texts

GAGGED = "You are unable to talk locally, globally, or send tells because you have been gagged."


def in_room(room, text="hail", guid=0):
    return RoomSay(context=7, room=room, text=text, guid=guid, room_kind=RoomKind.TRADE)


@pytest.fixture
def family(stage):
    """Orla is the patron of Pell, and Pell of Ivo and Kell. None sees another."""
    clients = stage.gathering(0, 1000, 2000, 3000)
    for vassal, patron in (("Pell", "Orla"), ("Ivo", "Pell"), ("Kell", "Pell")):
        stage.operator.swear(vassal, patron)
    stage.wait()
    for client in clients:
        client.take()
    return clients


@pytest.mark.parametrize(
    ("action", "heard"), [(Talk, HearSpeech), (Emote, HearEmote), (SoulEmote, HearSoulEmote)]
)
def test_speech_and_emotes_reach_the_speaker_and_those_within_96_metres(stage, action, heard):
    orla, pell, ivo = stage.gathering(0, 96, 97)
    said = [heard(text="/café", sender="Orla", guid=orla.guid)]
    assert (orla.ask(action(text="/café")), pell.take(), ivo.take()) == (said, said, [])


def test_a_tell_by_name_ignores_distance_case_blanks_and_a_plus(stage):
    orla, pell = stage.gathering(0, 5000)
    assert texts(orla.ask(TellByName(text="hi", name=" +pELL "))) == ['You tell Pell, "hi"']
    assert pell.take() == [HearTell(text="hi", sender="Orla", guid=orla.guid, recipient=pell.guid)]


def test_a_tell_to_oneself_has_no_echo(stage):
    assert kinds(stage.player().ask(TellByName(text="hi", name="Orla"))) == [HearTell]


def test_the_longest_tell_does_not_overflow_its_echo(stage):
    orla, pell = stage.gathering(0, 1)
    orla.ask(TellByName(text="a" * 0xFFFF, name="Pell"))
    assert len(only(HearTell, pell.take()).text) == 0xFFFF


def test_a_tell_by_guid_reaches_only_creatures_in_neighbouring_landblocks(stage):
    orla, pell, ivo = stage.gathering(0, 200, 400)
    guard, chest = (stage.operator.spawn("Guard", east(200), item_type=kind) for kind in (0x10, 0x200))
    replies = [orla.ask(TellByGuid(text="hi", guid=each.guid)) for each in (pell, guard, ivo, chest)]
    assert [codes(each) for each in replies] == [[], [], [0x052B], [0x052B]]


def test_an_away_player_gets_the_tell_and_only_a_tell_by_name_brings_the_notice(stage):
    orla, pell = stage.gathering(0, 1)
    pell.ask(SetAway(away=True), SetAwayText(text="lunch"))
    assert (
        only(WeenieErrorWithString, orla.ask(TellByName(text="hi", name="Pell"))).text
        == "Pell is away: lunch"
    )
    assert kinds(orla.ask(TellByGuid(text="hi", guid=pell.guid))) == [SystemChat]
    assert kinds(pell.take()) == [HearTell, HearTell]


def test_the_fellowship_channel_returns_the_own_line_without_a_name(stage):
    orla, pell = stage.player(), stage.recruit("Pell")
    orla.ask(FellowshipCreate(name="Mill", share_xp=True), FellowshipRecruit(guid=pell.guid))
    assert only(ChannelLine, orla.ask(ChannelSay(channel=LegacyChannel.FELLOWSHIP, text="hi"))).sender == ""
    assert only(ChannelLine, pell.take()).sender == "Orla"


@pytest.mark.parametrize(("speaker", "channel", "heard"), [
    (1, LegacyChannel.VASSALS, [None, "", "Pell", "Pell"]),
    (2, LegacyChannel.PATRON, [None, "Ivo", "", None]),
    (2, LegacyChannel.MONARCH, ["Ivo", None, "", None]),
    (2, LegacyChannel.CO_VASSALS, [None, "Ivo", "", "Ivo"]),
    (0, LegacyChannel.ALLEGIANCE_BROADCAST, ["Orla"] * 4),
    (0, 0x12345, [None] * 4),
])  # fmt: skip
def test_each_allegiance_channel_has_its_audience(stage, family, speaker, channel, heard):
    family[speaker].send(ChannelSay(channel=channel, text="hi"))
    stage.wait()
    assert [next((line.sender for line in client.take()), None) for client in family] == heard


@pytest.mark.parametrize(("speaker", "channel", "code"), [
    (2, LegacyChannel.VASSALS, 0x0423),
    (0, LegacyChannel.PATRON, 0x0423),
    (1, LegacyChannel.ALLEGIANCE_BROADCAST, 0x0535),
    (0, 0x2, 0x0423),
])  # fmt: skip
def test_a_channel_without_an_audience_or_the_authority_is_refused(family, speaker, channel, code):
    assert codes(family[speaker].ask(ChannelSay(channel=channel, text="hi"))) == [code]


def test_a_monarch_on_the_monarch_channel_is_both_listener_and_sender(family):
    lines = family[0].ask(ChannelSay(channel=LegacyChannel.MONARCH, text="hi"))
    assert [(line.sender, line.text) for line in lines] == [("Orla", "hi"), ("", "hi")]


def test_without_an_allegiance_its_channels_refuse_and_its_room_is_silent(stage):
    orla = stage.player()
    assert codes(orla.ask(ChannelSay(channel=LegacyChannel.PATRON, text="hi"))) == [0x0414]
    assert orla.ask(in_room(RoomKind.ALLEGIANCE)) == []


def test_a_room_reaches_only_its_listeners_and_passes_on_any_guid(stage):
    orla, pell = stage.player(off=[Option.LISTEN_TO_GENERAL_CHAT]), stage.player("Pell")
    assert only(RoomMessage, orla.ask(in_room(2, guid=99))).response.context == 7
    line = only(RoomMessage, pell.take()).line
    assert (line.sender, line.guid, line.room_kind) == ("Orla", 99, RoomKind.GENERAL)


def test_any_high_room_means_the_own_allegiance(stage, family):
    stranger = stage.player("Stranger")
    family[3].ask(in_room(4711))
    assert (only(RoomMessage, family[0].take()).line.room, stranger.take()) == (4711, [])


def test_the_societies_refuse_and_the_olthoi_room_is_silent(stage):
    assert texts(stage.player().ask(in_room(7), in_room(10))) == ["You do not belong to a society."]


def test_a_room_line_of_300_units_has_the_count_44(stage):
    orla, pell = stage.gathering(0, 1)
    orla.ask(in_room(2, "a" * 300))
    assert bytes([0x80, 44]) + ("a" * 300).encode("utf-16-le") in pell.take_bytes()[0]


@pytest.mark.parametrize(
    ("command", "replies"),
    [
        ("@POP", ["Current world population: 1"]),
        ("@Nope now", ["Unknown command: Nope"]),
        ("@smite all", []),
        ("@aceversion", ['The command "aceversion" is not currently enabled on this server.']),
        ("@acehelp pop", ["@pop - Show current world population\nUsage: @pop \n"]),
        (
            "@acecommands population",
            ["For more information, type @acehelp < command >.\n@pop - Show current world population"],
        ),
        (
            '@passwd "one word"',
            [
                "Invalid parameter count, got 1, expected 2!",
                "@passwd - Change your account password.",
                "Usage: @passwd oldpassword newpassword\n",
            ],
        ),
    ],
)
def test_a_command_is_answered_and_not_spoken(stage, command, replies):
    orla = stage.player()
    assert [message.text for message in orla.ask(Talk(text=command))] == replies
    assert not stage.world.chat_log


def test_passwd_needs_the_old_password_and_five_seconds_between_tries(stage):
    orla = stage.player()
    orla.ask(Talk(text="@passwd wrong new"), Talk(text=f"@passwd {PASSWORD} new"))
    assert orla.character.account.password == PASSWORD
    stage.wait(5)
    orla.ask(Talk(text=f"@passwd {PASSWORD} new"))
    assert orla.character.account.password == "new"


def test_objsend_announces_again_but_only_once_in_five_minutes(stage):
    orla, _ = stage.gathering(0, 1)
    assert kinds(orla.ask(Talk(text="@objsend"))) == [DeleteObject, CreateObject]
    assert kinds(orla.ask(Talk(text="@objsend"))) == [TransientString]


def test_the_world_logs_speech_and_commands_but_no_password(stage):
    stage.player().ask(
        Talk(text="hi"), in_room(3, "wts"), Talk(text='@pop a "b c"'), Talk(text="@passwd x y")
    )
    assert [each[1:] for each in stage.world.chat_log] == [
        ("Orla", "say", "hi", ""),
        ("Orla", "room", "wts", "trade"),
    ]
    assert [each[1:] for each in stage.world.command_log] == [
        ("Orla", "pop", ("a", "b c")),
        ("Orla", "passwd", ()),
    ]


def test_a_gag_blocks_speech_emotes_tells_and_rooms_but_not_channels_or_commands(stage, family):
    stage.operator.gag("Pell")
    pell = family[1]
    assert texts(pell.ask()) == ["Your chat privileges have been suspended."]
    assert (
        texts(pell.ask(Talk(text="a"), Emote(text="b"), TellByName(text="c", name="Orla"), in_room(2)))
        == [GAGGED] * 4
    )
    assert kinds(pell.ask(ChannelSay(channel=LegacyChannel.PATRON, text="d"), Talk(text="@pop"))) == [
        ChannelLine,
        SystemChat,
    ]


def test_a_gag_runs_down_only_while_online(stage):
    orla = stage.player()
    stage.operator.gag("Orla", 20)
    orla.log_off()
    stage.wait(60)
    orla.enter(orla.character)
    stage.wait(14)
    assert texts(orla.ask(Talk(text="hi"))) == [GAGGED]
    stage.wait(1)
    assert texts(orla.take()) == ["Your chat privileges have been restored."]


def test_friends_are_listed_at_entry_and_can_appear_offline(stage):
    orla, pell = stage.player(), stage.player("Pell")
    orla.ask(AddFriend(name="pell"))
    pell.ask(SetSingleOption(option=Option.APPEAR_OFFLINE.id, value=True))
    assert texts(orla.take()) == ["Pell has gone offline."]
    orla.log_off()
    (friend,) = only(FriendsUpdate, orla.enter(orla.character)).friends
    assert (friend.name, friend.online) == ("Pell", False)


def test_the_operator_speaks_to_one_or_to_all(stage):
    orla, pell = stage.gathering(0, 1)
    stage.operator.announce("all", chat_type=ChatType.WORLD_BROADCAST)
    stage.operator.announce("one", to="Pell")
    assert (texts(orla.ask()), texts(pell.take())) == (["all"], ["all", "one"])
