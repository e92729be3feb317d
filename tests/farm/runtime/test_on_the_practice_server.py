"""Chat and options against the practice server, judged by its state and by who hears what."""

import pytest

from farm.model.commands.chat import Say, SendTell, ServerCommand
from farm.model.commands.options import SaveOptions
from farm.model.events import Chat, ServerText, Tell
from farm.runtime.social.options import SetOptions
from farm.wire.option_table import Option
from tests.virtual import hands


@pytest.fixture
def heard(rig):
    """The events of two fellows, by label."""
    rig.start(hands(2, 1)).run_until_ready()
    rig.feed.listen(lambda _event: None)
    events = {"h01": [], "h02": []}
    record = rig.planner.history_log.event

    def keep(bot, stamped, time):
        events[bot.label].append(stamped.event)
        record(bot, stamped, time)

    rig.planner.history_log.event = keep
    return events


def character(rig, label):
    return rig.world.character(rig.account(label)["character"]["name"])


@pytest.mark.parametrize("channel", ["local", "emote", "fellowship", "general"])
def test_an_accented_line_reaches_the_speaker_and_a_listener(rig, heard, channel):
    rig.command("h01", Say("déjà vu", channel))
    rig.run_for(2)
    for label, own in (("h01", True), ("h02", False)):
        lines = [(e.channel, e.sender, e.text, e.own) for e in heard[label] if isinstance(e, Chat)]
        assert lines == [(channel, character(rig, "h01").name, "déjà vu", own)]


def test_a_tell_arrives(rig, heard):
    sender = character(rig, "h01")
    rig.command("h01", SendTell(character(rig, "h02").name, "à bientôt"))
    rig.run_until(lambda: Tell(sender.name, sender.guid, "à bientôt", True) in heard["h02"])


def test_a_server_command_is_run_and_not_spoken(rig, heard):
    rig.command("h01", ServerCommand("@pop"))
    rig.run_for(2)
    assert [event.text.strip() for event in heard["h01"] if isinstance(event, ServerText)] == [
        "Current world population: 2"
    ]
    assert heard["h02"] == []


@pytest.mark.usefixtures("heard")
def test_a_batched_option_reaches_the_server_only_with_the_save(rig):
    rig.command("h01", SetOptions({Option.USE_DECEPTION: True}))
    rig.run_for(2)
    assert not character(rig, "h01").options.has(Option.USE_DECEPTION)
    rig.command("h01", SaveOptions())
    rig.run_until(lambda: character(rig, "h01").options.has(Option.USE_DECEPTION))
