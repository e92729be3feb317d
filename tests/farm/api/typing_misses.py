"""A script for mypy to judge. A line that ends in `# miss: CODE` must have that error, and no other any."""

import json
from typing import assert_type

from farm.api import Behaviour, Bot, Chat, Connection, Event, Missed, StateChanged, Tell


def statuses(farm: Connection) -> None:
    status = farm.status()
    json.dumps([status, farm.fellowships(), farm.reload()])
    assert_type(
        [a["account"] for a in status["accounts"] if a["wanted"] and a["state"] != "in_world"], list[str]
    )
    _ = [a["acount"] for a in status["accounts"]]  # miss: typeddict-item
    _ = status["accounts"][0]["state"] == "inworld"  # miss: comparison-overlap
    assert_type(farm.fellowships()[0]["fellows"][0]["share_loot"], bool)
    _ = farm.fellowships()[0]["sharing"] == "evenly"  # miss: comparison-overlap
    assert_type(farm.reload()["added"], list[str])
    farm.reload()["aded"]  # miss: typeddict-item


def verbs(farm: Connection) -> None:
    bot = farm.bot("x")
    bot.say("hi", channel="fellowship")
    bot.say("hi", channel="felowship")  # miss: arg-type
    bot.recall("lifestone")
    bot.recall("lifestoen")  # miss: arg-type
    bot.set_options({"AllowGive": True})
    bot.set_options({"Nope": True})  # miss: dict-item
    _ = bot.state == "in_world"
    _ = bot.state == "inworld"  # miss: comparison-overlap
    _ = bot.nearby[0].kind == "vender"  # miss: comparison-overlap


def results(farm: Connection) -> None:
    bot = farm.bot("x")
    bot.cmd("@pop").data["lines"]
    assert_type(bot.cmd("@pop").lines, tuple[str, ...])
    _ = bot.cmd("@pop").line  # miss: attr-defined
    assert_type(farm.bots().look()[0].nearby[0].distance, float)
    assert_type(bot.list_characters().characters[0].level, int | None)
    _ = bot.recall("house").place.cell  # miss: union-attr


def events(farm: Connection) -> None:
    for tell in farm.events(kinds=[Tell]):
        assert_type(tell.sender, str)
        assert_type(tell.sequence, int | None)
        _ = tell.sendr  # miss: union-attr
        answer(tell)  # miss: arg-type
        if isinstance(tell, Missed):
            assert_type(tell.count, int)
        else:
            answer(tell)
    assert_type(next(farm.events(kinds=["tell", Chat])), Event)
    assert_type(next(farm.events()), Event)
    _ = next(farm.events(StateChanged)).state == "ofline"  # miss: comparison-overlap
    assert_type(farm.bot("x").wait_for(Tell, lambda tell: tell.from_player), Tell | None)


def answer(tell: Tell) -> None:
    tell.text = ""  # miss: misc


class Listener(Behaviour):
    def on_chat(self, bot: Bot, chat: Chat) -> None:
        bot.tell(chat.sender, str(chat.channel == "trade"))
        _ = chat.channel == "trad"  # miss: comparison-overlap
