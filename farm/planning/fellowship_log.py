"""Every member sees each change of a fellowship, some later than others. History gets it once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from farm.planning.bot import Bot
from farm.runtime.fellowship import Fellowship

_FLAGS = ("share_xp", "even_split", "open", "locked")


class _Sighting(NamedTuple):
    witness: Bot
    guid: int
    view: Fellowship


class FellowshipLog:
    """Follows each fellowship through one member for as long as it can, so that time never runs backwards."""

    def __init__(self) -> None:
        self._logged: dict[str, dict[str, _Sighting]] = {}
        """By name, and then by server."""

    def changes(self, suspects: Mapping[str, Iterable[Bot]]) -> Iterator[tuple[Bot, str, dict[str, object]]]:
        """For each fellowship of these names that has changed: who saw it, its name, and the data to log."""
        for name, bots in suspects.items():
            sightings: dict[str, list[_Sighting]] = defaultdict(list)
            for bot in bots:
                if (view := bot.fellowship) and view.name == name:
                    sightings[bot.config.server].append(_Sighting(bot, bot.guid, view))
            before = self._logged.pop(name, {})
            for server, last in before.items():
                if server not in sightings:
                    yield last.witness, name, _difference(last.view, None)
            for server, found in sightings.items():
                logged = before.get(server)
                latest = _next_sighting(logged, found) or before[server]
                self._logged.setdefault(name, {})[server] = latest
                if logged is None or (
                    logged.view is not latest.view and logged.view.outline != latest.view.outline
                ):
                    yield latest.witness, name, _difference(logged.view if logged else None, latest.view)


def _next_sighting(logged: _Sighting | None, found: list[_Sighting]) -> _Sighting | None:
    if logged is None:
        return found[0]
    same = (each for each in found if each.guid == logged.guid)
    # Whoever has seen the witness go is at least as far on as the witness was.
    caught_up = (each for each in found if logged.guid not in each.view.members)
    return next(same, None) or next(caught_up, None)


def _difference(before: Fellowship | None, after: Fellowship | None) -> dict[str, object]:
    earlier, members = before.members if before else {}, after.members if after else {}
    return {
        "leader": after and after.leader_name,
        "members": [fellow.name for fellow in members.values()],
        "joined": [fellow.name for guid, fellow in members.items() if guid not in earlier],
        "left": [fellow.name for guid, fellow in earlier.items() if guid not in members],
        **{flag: getattr(after or before, flag) for flag in _FLAGS},
    }
