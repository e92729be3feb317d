"""Decides which server each account is on, and names the servers and accounts that are new."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from farm.config.limits import NAME
from farm.config.model import Online, ServerConfig
from farm.config.problems import quoted, suggestion
from farm.config.servers import is_loopback
from farm.config.targets import EVERYONE, MAX_LABEL_LENGTH
from farm.tools.importing.sources import FoundServer, RefusedError, parse_address, same_place, with_usual_port


class Questions(Protocol):
    """How to learn what neither the source nor a flag says. Without an answer, raise `RefusedError`."""

    def server(self, why: str, choices: Sequence[FoundServer]) -> str:
        """A server's name or `HOST:PORT`."""

    def max_sessions(self, server: FoundServer) -> int:
        """How many sessions the server's rules allow."""


@dataclass(frozen=True)
class Answers:
    """What the flags say, and whom to ask for the rest."""

    server: str | None
    max_sessions: int | None
    ask: Questions
    online: Online = Online.MANUAL


@dataclass(frozen=True)
class NewServer:
    """A `[servers.*]` table to add."""

    name: str
    host: str
    port: int
    max_sessions: int | None


class Placement:
    """Gives the config's name for a server, and adds the server if its address is new."""

    def __init__(
        self, configured: Mapping[str, ServerConfig], offered: Sequence[FoundServer], answers: Answers
    ) -> None:
        self.added: list[NewServer] = []
        self.notes: list[str] = []
        self._configured = configured
        self._offered = offered
        self._answers = answers
        self._places = {name: same_place(*server.address) for name, server in configured.items()}

    def named(self, written: Sequence[str], *, bare_hosts: bool) -> dict[str, str]:
        """The config's name for each server that a source mentions."""
        find = self._known_or_host if bare_hosts else self._known
        known = {name: find(name) for name in written}
        unknown = [name for name, server in known.items() if server is None]
        # One flag cannot stand for two servers: one's passwords would be sent to the other.
        if self._answers.server and len(set(map(slug, unknown))) > 1:
            raise RefusedError(
                f"the source has no address for {', '.join(map(quoted, unknown))}; "
                "--server gives only one, so add each as [servers.NAME], or leave it out to be asked"
            )
        for name in unknown:
            why = f"the source has no address for the server {quoted(name)}"
            known[name] = self._known(name) or self.chosen(why, name)
        return {name: server for name, server in known.items() if server}

    def for_the_rest(self, who: str) -> str:
        """The server of the accounts for which the source names none."""
        if not self._answers.server and len(self._configured) == 1 and not self.added:
            return next(iter(self._configured))
        return self.chosen(f"the source names no server for {who}")

    def chosen(self, why: str, name: str | None = None) -> str:
        """The server that the user picks. `name` is what to call it, if it is new and only an address."""
        configured = [FoundServer(each.name, *each.address) for each in self._configured.values()]
        answer = self._answers.server or self._answers.ask.server(why, [*configured, *self._offered])
        if server := self._known_or_host(answer, name):
            return server
        names = [*self._places, *(server.name for server in self._offered)]
        way_out = suggestion(answer, names) or "; give a server's name, or HOST:PORT as in 127.0.0.1:9000"
        raise RefusedError(f"--server: unknown server {quoted(answer)}{way_out}")

    def _known_or_host(self, written: str, name: str | None = None) -> str | None:
        return self._known(written, name) or self._known(with_usual_port(written), name)

    def _known(self, written: str, name: str | None = None) -> str | None:
        wanted = written.strip().casefold()
        for offered in self._offered:
            if offered.name.casefold() == wanted:
                return self._at(offered)
        for candidate in (wanted, slug(wanted)):
            if match := next((each for each in self._places if each.casefold() == candidate), None):
                return match
        if ":" not in written:
            return None
        try:
            host, port = parse_address(written)
        except ValueError as error:
            raise RefusedError(f"the server {quoted(written)}: {error}") from None
        place = same_place(host, port)
        listed = next((each for each in self._offered if same_place(each.host, each.port) == place), None)
        return self._at(
            listed or FoundServer(name or ("home" if place[0] == "127.0.0.1" else host), host, port)
        )

    def _at(self, server: FoundServer) -> str:
        place = same_place(server.host, server.port)
        name = next((name for name, other in self._places.items() if other == place), None)
        cap = self._answers.max_sessions
        if name and name in self._configured and cap not in (None, self._configured[name].max_sessions):
            self.notes.append(f"the server {name} keeps its max_sessions; --max-sessions is for new servers")
        if name:
            return name
        taken = {name.casefold() for name in self._places}
        name = next(name for name in names_for(server.name, "server") if name not in taken)
        if cap is None and not is_loopback(server.host):
            cap = self._answers.ask.max_sessions(server)
        self._places[name] = place
        self.added.append(NewServer(name, server.host, server.port, cap))
        if server.emulator != "ACE":
            self.notes.append(f"{server.name} is listed as {server.emulator}; the farm is made for ACE")
        if server.description:
            self.notes.append(f"{server.name} says of itself: {server.description}")
        return name


_ROOM_FOR_A_NUMBER = len("-99999")


def slug(text: str) -> str:
    """`Tarn's Reach` as `tarns-reach`, and `Zoë` as `zoe`. It can be empty."""
    plain = unicodedata.normalize("NFKD", text[: NAME.most].casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_-]+", "-", plain.replace("'", "")).strip("-")[:MAX_LABEL_LENGTH]


def names_for(text: str, fallback: str) -> Iterator[str]:
    """Valid names for `text`, the best first and without end."""
    base = slug(text) or fallback
    if base != EVERYONE:
        yield base
    for number in count(2):
        yield f"{base[: MAX_LABEL_LENGTH - _ROOM_FOR_A_NUMBER]}-{number}"
