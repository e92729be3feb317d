"""Things for characters to do: speak, recall, look around."""

from abc import abstractmethod

from pydantic import Field

from farm.model.commands import chat, travel, world
from farm.model.commands.verb import Command
from farm.planning.account import PlannedAccount
from farm.requests.arguments import Seconds, Words
from farm.requests.runner import RequestRunner, Task, Tasks, Until, Verb


class Act(Verb):
    """One command for each account of `target`, begun `stagger` seconds apart."""

    target: str
    stagger: Seconds | None = None

    @abstractmethod
    def command(self) -> Command: ...

    def tasks(self, runner: RequestRunner) -> Tasks:
        bots = runner.bots(self.target)
        return {
            bot.label: self._act(runner, bot, turn * (self.stagger or 0)) for turn, bot in enumerate(bots)
        }

    def _act(self, runner: RequestRunner, bot: PlannedAccount, delay: float) -> Task:
        if delay:
            yield Until(lambda: False, delay)
        return (yield from runner.do(bot, self.command()))


class Say(Act):
    """`say`."""

    text: Words
    channel: chat.Channel = "local"

    def command(self) -> Command:
        return chat.Say(self.text, self.channel)


class Tell(Act):
    """`tell`."""

    name: Words
    text: Words

    def command(self) -> Command:
        return chat.SendTell(self.name, self.text)


class Cmd(Act):
    """`cmd`."""

    text: Words = Field(repr=False)

    def command(self) -> Command:
        return chat.ServerCommand(self.text)


class Recall(Act):
    """`recall`."""

    place: travel.RecallPlace

    def command(self) -> Command:
        return travel.Recall(self.place)


class Look(Act):
    """`look`."""

    def command(self) -> Command:
        return world.Look()


class Ping(Act):
    """`ping`."""

    def command(self) -> Command:
        return world.Ping()
