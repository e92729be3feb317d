"""Things for characters to do: speak, recall, look around."""

from abc import abstractmethod

from pydantic import Field

from farm.planning.bot import Bot
from farm.runtime import barrier, chat, nearby, recalls
from farm.runtime.signals import Command
from farm.steering.arguments import Seconds, Words
from farm.steering.desk import Desk, Task, Tasks, Until, Verb


class Act(Verb):
    """One command for each account of `target`, begun `stagger` seconds apart."""

    target: str
    stagger: Seconds | None = None

    @abstractmethod
    def command(self) -> Command: ...

    def tasks(self, desk: Desk) -> Tasks:
        bots = desk.bots(self.target)
        return {bot.label: self._act(desk, bot, turn * (self.stagger or 0)) for turn, bot in enumerate(bots)}

    def _act(self, desk: Desk, bot: Bot, delay: float) -> Task:
        if delay:
            yield Until(lambda: False, delay)
        return (yield from desk.do(bot, self.command()))


class Say(Act):
    """`say`."""

    text: Words
    channel: chat.Channel = chat.Channel.LOCAL

    def command(self) -> Command:
        return chat.Say(self.text, self.channel)


class Tell(Act):
    """`tell`."""

    name: Words
    text: Words

    def command(self) -> Command:
        return chat.Tell(self.name, self.text)


class Cmd(Act):
    """`cmd`."""

    text: Words = Field(repr=False)

    def command(self) -> Command:
        return chat.ServerCommand(self.text)


class Recall(Act):
    """`recall`."""

    place: recalls.Place

    def command(self) -> Command:
        return recalls.Recall(self.place)


class Look(Act):
    """`look`."""

    def command(self) -> Command:
        return nearby.Look()


class Ping(Act):
    """`ping`."""

    def command(self) -> Command:
        return barrier.Ping()
