"""Watches a running farm from a thread of its own, and sends what `[notify]` asks for."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from typing import Any, Protocol

import structlog
from pydantic import TypeAdapter, ValidationError

from farm.config.files import discard_drafts, replacing
from farm.config.model import Config, NotifyConfig
from farm.history.database import HistoryError, reading
from farm.metrics.live_state import LiveState
from farm.model.events import event_from
from farm.model.wording import zone_named
from farm.notify.delivery import Notifier
from farm.notify.incidents import Incidents, Memory
from farm.notify.message import Message
from farm.notify.news import TOPICS, News, day_ending
from farm.notify.problems import Kind, Problem, Readings
from farm.report.building import build_report
from farm.report.text import short_text

FILE_NAME = "notified.json"
POLL_INTERVAL = 0.5
LAST_MESSAGES_TIMEOUT = 5.0
_MOST_EVENTS = 10_000
_KILLED = Problem(Kind.KILLED, cause="the run before this one left no record of its end")
_MEMORY = TypeAdapter(Memory)

log = structlog.get_logger()


class Events(Protocol):
    """The farm's feed."""

    def listen(self, callback: Callable[[dict[str, Any]], None], *, for_chat: bool) -> Callable[[], None]: ...


class Watcher:
    """Reads the live state and the events, and never holds the dispatcher up. Any thread may call it."""

    def __init__(self, config: Config, live: LiveState, events: Events, *, was_killed: bool) -> None:
        self.config = config
        """A reload replaces it."""
        self._live = live
        self._file = config.state_dir / FILE_NAME
        self._was_killed = was_killed
        self._epoch = time.time() - time.monotonic()
        self._looked_at = time.time()
        self._urls: tuple[str, ...] = ()
        self._notifier = Notifier(())
        self._news = News()
        self._heard: deque[dict[str, Any]] = deque(maxlen=_MOST_EVENTS)
        self._stopping, self._closing = threading.Event(), threading.Event()
        self._ending: Problem | None = None
        self._thread = threading.Thread(target=self._run, name="notify", daemon=True)
        self._thread.start()
        events.listen(self._hear, for_chat=False)

    @property
    def trouble(self) -> tuple[str, ...]:
        """Why messages are not arriving."""
        return self._notifier.trouble

    def stop(self, cause: str | None, kind: Kind = Kind.ENDED) -> None:
        """Take note that the farm has begun to stop: on request, or else for this cause."""
        if not self._stopping.is_set():
            self._ending = Problem(kind, cause=cause) if cause else None
            self._stopping.set()

    def close(self, timeout: float) -> None:
        """Send the last messages, and return within `timeout` seconds."""
        give_up_at = time.monotonic() + min(timeout, LAST_MESSAGES_TIMEOUT)
        self._closing.set()
        self.stop(None)
        self._thread.join(give_up_at - time.monotonic())
        self._notifier.close(max(0.0, give_up_at - time.monotonic()))
        if not self._thread.is_alive():
            self._remember()

    def _hear(self, event: dict[str, Any]) -> None:
        if (notify := self.config.notify) and TOPICS.get(event["kind"]) in notify.on:
            self._heard.append(event)

    def _run(self) -> None:
        self._incidents = Incidents(self._recall(), self._now())
        while not self._stopping.wait(POLL_INTERVAL):
            self._send(self._due)
        # At once, since the logoff can take most of the time that a stop has.
        self._send(self._parting)
        self._closing.wait()
        self._send(lambda _: self._due_news(last=True))

    def _send(self, find: Callable[[NotifyConfig], Iterable[Message]]) -> None:
        notify = self.config.notify or NotifyConfig(on=())
        try:
            if notify.urls != self._urls:
                self._change_urls(notify.urls)
            for message in find(notify):
                self._notifier.send(replace(message, title=f"{message.title} ({self.config.path.name})"))
            self._remember()
        except Exception:
            log.exception("a notification failed")

    def _change_urls(self, urls: tuple[str, ...]) -> None:
        self._notifier.close(LAST_MESSAGES_TIMEOUT)
        owed = self._notifier.owed if self._urls else self._incidents.memory.owed
        self._notifier, self._urls = Notifier(urls), urls
        self._notifier.take_over(owed)

    def _due(self, notify: NotifyConfig) -> Iterator[Message]:
        if "problems" in notify.on:
            yield from self._due_problems(notify)
        yield from self._due_news()
        looked_at, self._looked_at = self._looked_at, time.time()
        zone = zone_named(self.config.timezone)
        if "report" in notify.on and (day := day_ending(looked_at, self._looked_at, notify.report_at, zone)):
            yield self._report(*day, zone)

    def _parting(self, notify: NotifyConfig) -> list[Message]:
        return self._due_problems(notify, last=True) if "problems" in notify.on else []

    def _due_problems(self, notify: NotifyConfig, *, last: bool = False) -> list[Message]:
        live, incidents, now = self._live, self._incidents, self._now()
        readings = Readings(live.status, live.journal.obstacle, live.stalled)
        messages = incidents.note_ending(_KILLED, readings, now) if self._was_killed else []
        self._was_killed = False
        messages += incidents.review(readings, notify.after, now, last=last)
        if last and self._ending:
            messages += incidents.note_ending(self._ending, readings, now)
        return messages

    def _due_news(self, *, last: bool = False) -> Iterator[Message]:
        for _ in range(len(self._heard)):
            self._news.hear(event_from(self._heard.popleft()), self._now())
        return self._news.messages() if last else self._news.messages(self._now())

    def _report(self, since: float, until: float, zone: tzinfo | None) -> Message:
        try:
            with reading(self.config.state_dir) as engine:
                report = build_report(engine, since, until, running=True, accounts=self.config.accounts)
        except HistoryError as error:
            return Message("No daily report", f"History cannot be read: {error}", "info")
        return Message("Daily report", short_text(report, zone), "info")

    def _now(self) -> float:
        """Give Unix time as it was at the start, counted on by a clock that is never set."""
        return self._epoch + time.monotonic()

    def _recall(self) -> Memory:
        memory = Memory()
        with suppress(OSError, ValidationError):
            discard_drafts(self._file)
            memory = _MEMORY.validate_json(self._file.read_bytes())
        self._stored = _MEMORY.dump_json(memory)
        return memory

    def _remember(self) -> None:
        """Store what has been told and what is still on its way, if that has changed and the disk allows."""
        self._incidents.memory.owed = self._notifier.owed
        if (data := _MEMORY.dump_json(self._incidents.memory)) != self._stored:
            with suppress(OSError):
                with replacing(self._file, private=False) as draft:
                    draft.write_bytes(data)
                self._stored = data
