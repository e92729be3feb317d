"""The console under Textual's pilot, and a farm that does as a test says behind real control sockets."""

import asyncio
import time

import pytest
from textual import events

from actors.control import Control
from actors.feed import Feed
from farm.cli.top.app import Top
from farm.cli.top.link import Link
from farm.model.entry import Entry
from tests import statuses


def account(label="orla", state="in_world", **changes):
    unknown = dict.fromkeys(("vitals", "place", "xp", "rtt"))
    return statuses.account(label, state) | unknown | {"tags": [], "resends": 0} | changes


class StagedFarm:
    def __init__(self, state_dir):
        self.state_dir = state_dir
        self.status = statuses.status(account("orla"), account("pell"), ready=True)
        self.result = {"ok": True, "detail": "done"}
        self.orders = []
        self._feed = Feed()

    def start(self):
        self._control = Control.start(self.state_dir, self._handle, print, self._feed)

    def stop(self):
        self._control.stop(timeout=10)

    def tell(self, label, sender, text, from_player=True):
        data = {"sender": sender, "guid": 1, "text": text, "from_player": from_player}
        self._feed.publish(Entry(time=0, kind="tell", account=label, character=label.title(), data=data), 1)

    def _handle(self, request, respond):
        if request.command == "status":
            respond.result(self.status)
        else:
            self.orders.append((request.command, request.arguments))
            respond.result({"results": [{"account": request.arguments["target"], **self.result}]})


class Console:
    def __init__(self, pilot, link):
        self.pilot, self.app, self.link = pilot, pilot.app, link

    def text(self, selector=None):
        """What is on the screen, or on a part of it."""
        lines = [strip.text for strip in self.app.screen._compositor.render_strips()]  # noqa: SLF001
        if selector:
            region = self.app.query_one(selector).region
            lines = [line[region.x : region.right] for line in lines[region.y : region.bottom]]
        return "\n".join(lines)

    def labels(self):
        return [line.split()[0] for line in self.text("#accounts").split("\n")[2:-1] if line.strip()]

    def burst(self, *keys):
        """Keys that arrive all at once, as they do over a slow link."""
        for key in keys:
            character = {"slash": "/"}.get(key, key if len(key) == 1 else None)
            self.app.post_message(events.Key(key, character))

    async def until(self, condition, within=30):
        give_up_at = time.monotonic() + within
        while not condition():
            if time.monotonic() > give_up_at:
                pytest.fail(f"not within {within} s:\n{self.text()}")
            await asyncio.sleep(0.02)

    async def sees(self, words, selector=None):
        await self.until(lambda: words in self.text(selector))


def drive(state_dir, scenario, size=(80, 24)):
    async def run():
        with Link(state_dir) as link:
            async with Top(link).run_test(size=size) as pilot:
                console = Console(pilot, link)
                await console.until(link.listening.is_set)
                await scenario(console)

    asyncio.run(run())
