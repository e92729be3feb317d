"""A behaviour that notes each of its hooks in a file, and raises at a tell."""

# ruff: noqa: ARG002

from pathlib import Path

from farm.api import Behaviour


class Grump(Behaviour):
    def on_start(self, bot):
        self.note("on_start")

    def on_stop(self, bot):
        self.note("on_stop")

    def on_enter_world(self, bot):
        self.note("on_enter_world")

    def on_leave_world(self, bot):
        self.note("on_leave_world")

    def on_tell(self, bot, tell):
        self.note("on_tell", tell)
        raise RuntimeError("not now")

    def on_chat(self, bot, chat):
        self.note("on_chat", chat)

    def on_fellowship(self, bot, change):
        self.note("on_fellowship", change)

    def on_level(self, bot, level):
        self.note("on_level", level)

    def on_death(self, bot, death):
        self.note("on_death", death)

    def on_event(self, bot, event):
        self.note("on_event")

    def note(self, hook, *events):
        with Path("hooks").open("a") as file:
            print(hook, *(each.kind for each in events), file=file)
