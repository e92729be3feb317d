"""A script's view of a running farm."""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Self, cast, overload

from farm.api.bot import Bot, Bots
from farm.api.errors import FarmError, NotReadyError, NotRunningError, UsageError
from farm.api.link import deadline_after, kind_of, order, public_errors
from farm.api.results import Result
from farm.api.socket_link import SocketLink, next_event
from farm.api.statuses import FellowshipReport, Reloaded, Status
from farm.config.problems import ConfigError
from farm.control.client import ORDER_TIMEOUT, REQUEST_TIMEOUT
from farm.control.finding import find_state_dir
from farm.control.subscriber import Subscriber
from farm.model.events import E, Event, Missed
from farm.model.stored_items import FoundItem

POLL_INTERVAL = 0.1


def connect(path: str | os.PathLike[str] = "farm.toml", *, timeout: float = 0) -> "Connection":
    """Connect to the farm that runs with this config, waiting up to `timeout` seconds for one to start.

    It needs no passwords, and only warns of a broken config that a farm has run with. Raises
    `NotRunningError`, or `UsageError` if the farm cannot be found without the file.
    """
    try:
        state_dir = find_state_dir(Path(path), logging.getLogger("farm.api").warning)
    except ConfigError as error:
        raise UsageError(str(error)) from None
    give_up_at = deadline_after(timeout)
    while True:
        try:
            return Connection(state_dir)
        except NotRunningError:
            if time.monotonic() >= give_up_at:
                raise
        time.sleep(POLL_INTERVAL)


class Connection:
    """A script's connection to a farm. It is for one thread. Closing it leaves the farm running."""

    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self._link = SocketLink(state_dir)
        self._streams: set[Subscriber] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        while self._streams:
            self._streams.pop().close()
        self._link.close()

    def status(self) -> Status:
        """Return the object that `farm status --json` prints."""
        return cast("Status", self._link.request("status", {}, REQUEST_TIMEOUT))

    def wait_ready(self, timeout: float | None = None) -> None:
        """Wait until every wanted account and fellowship is as wanted.

        Raises `NotReadyError` once the time is up, or as soon as a wanted account has failed.
        """
        give_up_at = deadline_after(timeout)
        while not (status := self.status())["ready"]:
            wanted = [each for each in status["accounts"] if each["wanted"]]
            if failed := [each for each in wanted if each["state"] == "failed"]:
                raise NotReadyError("\n".join(_standing(each["account"], each) for each in failed))
            if time.monotonic() >= give_up_at:
                unmet = [_standing(each["account"], each) for each in wanted if each["state"] != "in_world"]
                unmet += [
                    _standing(each["name"], each)
                    for each in status["fellowships"]
                    if each["state"] == "forming"
                ]
                raise NotReadyError("\n".join([f"not ready after {timeout:g} s", *unmet]))
            time.sleep(POLL_INTERVAL)

    def bot(self, label: str) -> Bot:
        """Return one account, by its label or a character's name. Raises `UsageError` if there is none."""
        first, *others = Bots(self._link, label).snapshots()
        if others:
            raise UsageError(f"{label!r} picks several accounts; `bots` gives a group")
        return Bot(self._link, first.label)

    def bots(self, target: str = "all") -> Bots:
        """Return the accounts of a target, such as `"tag:mages"`.

        One that picks nobody makes each verb raise `UsageError`.
        """
        return Bots(self._link, target)

    @overload
    def events(
        self,
        kinds: type[E] | Iterable[type[E]],
        accounts: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Iterator[E | Missed]: ...

    @overload
    def events(
        self,
        kinds: str | Iterable[str | type[Event]] = (),
        accounts: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Iterator[Event]: ...

    def events(
        self,
        kinds: str | type[Event] | Iterable[str | type[Event]] = (),
        accounts: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Iterator[Event]:
        """Yield the events from this call on, for `timeout` seconds in all. `accounts` are targets.

        No `kinds` means all. A `Missed` comes whatever the filters.
        Raises `NotRunningError` if the farm ends.
        """
        self._link.check_open()
        names = [kind_of(kind) for kind in ([kinds] if isinstance(kinds, str | type) else kinds)]
        target = accounts if isinstance(accounts, str) else ",".join(accounts)
        labels = {bot.label for bot in self.bots(target)} if target else None
        with public_errors():
            subscriber = Subscriber(self._state_dir, kinds=names)
        self._streams.add(subscriber)
        return self._stream(subscriber, labels, deadline_after(timeout))

    def _stream(self, subscriber: Subscriber, labels: set[str] | None, give_up_at: float) -> Iterator[Event]:
        try:
            while time.monotonic() < give_up_at:
                self._link.check_open()
                event = next_event(subscriber, give_up_at)
                if event and (labels is None or event.account in labels or isinstance(event, Missed)):
                    yield event
        finally:
            if subscriber in self._streams:
                self._streams.remove(subscriber)
                subscriber.close()

    def fellowships(self, name: str | None = None) -> list[FellowshipReport]:
        """Return the configured fellowships, or one, as in `farm fellowship status --json`."""
        return list(self._link.request("fellowship.status", {"name": name}, ORDER_TIMEOUT)["fellowships"])

    def form(self, fellowship: str, *, duration: float | None = None) -> Result:
        """Form a configured fellowship now. Like the next four, this is an override."""
        return self._steer("form", name=fellowship, duration=duration)

    def disband(self, fellowship: str, *, duration: float | None = None) -> Result:
        return self._steer("disband", name=fellowship, duration=duration)

    def recruit(self, fellowship: str, who: str, *, duration: float | None = None) -> Result:
        """Give a seat to `who`, a label or a character's name."""
        return self._steer("recruit", name=fellowship, who=who, duration=duration)

    def dismiss(self, fellowship: str, who: str, *, duration: float | None = None) -> Result:
        return self._steer("dismiss", name=fellowship, who=who, duration=duration)

    def set_leader(self, fellowship: str, who: str, *, duration: float | None = None) -> Result:
        return self._steer("leader", name=fellowship, who=who, duration=duration)

    def auto(self, fellowship: str) -> Result:
        """End the fellowship's overrides."""
        return self._steer("auto", name=fellowship)

    def routes(self) -> dict[str, Any]:
        """Return the object that `farm route list --json` prints."""
        return dict(self._link.request("route.list", {}, ORDER_TIMEOUT))

    def route(self, name: str) -> dict[str, Any]:
        """Return the object that `farm route show --json` prints. Raises `UsageError` for a bad route."""
        return dict(self._link.request("route.show", {"name": name}, ORDER_TIMEOUT))

    def import_route(
        self,
        file: str | os.PathLike[str],
        name: str | None = None,
        *,
        skip_commands: bool = False,
        force: bool = False,
        dry_run: bool = False,
    ) -> dict[str, Any]:
        """Do as `farm route import --json` does. Raises `UsageError` if the file is refused."""
        flags = {"skip_commands": skip_commands, "force": force, "dry_run": dry_run}
        arguments = {"file": str(Path(file).absolute()), "name": name, **flags}
        return dict(self._link.request("route.import", arguments, ORDER_TIMEOUT))

    def report(self, since: datetime | None = None, until: datetime | None = None) -> dict[str, Any]:
        """Return the object that `farm report --json` prints. The default is the 24 hours up to `until`."""
        # SQLAlchemy is slow to import, and most scripts have no use for it.
        from farm.history.database import HistoryError, reading  # noqa: PLC0415
        from farm.report.building import build_report, window_from  # noqa: PLC0415

        first, last = (each.timestamp() if each else None for each in (since, until))
        start, end = window_from(first, last, time.time())
        if start > end:
            raise UsageError("`since` must be in the past, and before `until`")
        labels = [each["account"] for each in self.status()["accounts"]]
        try:
            with reading(self._state_dir) as engine:
                return build_report(engine, start, end, running=True, accounts=labels).as_json()
        except HistoryError as error:
            raise FarmError(str(error)) from error

    def find_items(
        self, text: str = "", where: str | None = None, limit: int | None = None
    ) -> list[FoundItem]:
        """Search every character's stored items, as `farm items find` does. Raises `UsageError`."""
        from farm.history.database import HistoryError  # noqa: PLC0415
        from farm.history.items import expression, search  # noqa: PLC0415

        try:
            return search.find_items(self._state_dir, text, where, time.time(), limit).items
        except expression.QueryError as error:
            raise UsageError(str(error)) from None
        except HistoryError as error:
            raise FarmError(str(error)) from error

    def reload(self) -> Reloaded:
        """Have the farm read its config again: `added`, `changed`, `removed` and `warnings`.

        Raises `UsageError` for a bad file, and the farm goes on with the old one.
        """
        return cast("Reloaded", self._link.request("reload", {}, ORDER_TIMEOUT))

    def stop(self) -> None:
        """Have the farm log everyone off and end. This returns as soon as it has begun."""
        self._link.request("stop", {}, REQUEST_TIMEOUT)

    def _steer(self, verb: str, **arguments: object) -> Result:
        return order(self._link, f"fellowship.{verb}", arguments)[0]


def _standing(name: str, status: Mapping[str, Any]) -> str:
    seats = [f"{seat['who']}: {seat['reason']}" for seat in status.get("missing", ())]
    return "; ".join(filter(None, [f"{name}: {status['state']}", status["reason"], *seats]))
