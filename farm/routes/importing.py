"""Makes a route of a Virindi Tank file, and says what the farm cannot do of it. No chat is ever a step."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from farm.config.files import UnreadableError, read_text
from farm.config.lines import DamagedError
from farm.config.problems import listed, quoted
from farm.model.commands.travel import RecallPlace, RouteKind
from farm.model.passwords import without_password
from farm.model.wording import counted
from farm.play.steps import Pause, Point, RecallTo, Route, Step, Stop, Visit, VisitKind
from farm.play.tracker import LONGEST_LEG
from farm.routes.folder import RouteError, RouteFolder, route_name
from farm.routes.legs import LONG_LEG, TOO_FAR, first_one_way, legs_of
from farm.routes.nav import Nav, NavKind, Type, Waypoint, parse_nav
from farm.routes.text import LONGEST_PAUSE, LONGEST_TEXT, recall_spells, write_route
from farm.runtime.world.geography import outdoors_at

_RECALL_COMMANDS: dict[RecallPlace, str] = {
    "lifestone": "ls lif lifestone",
    "marketplace": "mp mar marketplace",
    "house": "hr hor",
    "mansion": "hom hoa",
    "hometown": "ah alh",
}
_RECALLS = {word: place for place, words in _RECALL_COMMANDS.items() for word in words.split()}
_SPEECH = frozenset("s say t tell r reply rt e em me emote f fellow a v p m c cg ct clfg crp".split())  # noqa: SIM905
_MOST_WARNINGS = 200
_MOST_LEGS_LISTED = 50
_UNVERIFIED = (
    "the route is unverified, so it is run only outdoors. The file does not show whether it enters a "
    "building or lies in a dungeon; if it does, lead a bot along it with `farm route record`"
)


@dataclass(frozen=True)
class Imported:
    """What became of a file. `text` is that of the route's own file; an order to follow has none."""

    name: str
    kind: NavKind
    waypoints: int
    warnings: tuple[str, ...]
    text: str | None = None
    follow: str | None = None
    file: Path | None = None
    written: bool = False

    def as_json(self) -> dict[str, object]:
        fields = {key: value for key, value in vars(self).items() if key != "text"}
        return fields | {"warnings": list(self.warnings), "file": self.file and str(self.file)}


def import_route(
    path: Path, folder: RouteFolder | None, *, name: str | None, skip_commands: bool, force: bool
) -> Imported:
    """Read the file, and save it as a route unless `folder` is None. Raises `RouteError`."""
    try:
        nav = parse_nav(read_text(path))
        imported = convert(nav, _name_for(path, name), skip_commands=skip_commands)
    except UnreadableError as error:
        raise RouteError(f"{path}: {error}") from None
    if folder is None or imported.text is None:
        return imported
    written = folder.save(imported.name, imported.text, force=force)
    return replace(imported, file=folder.path(imported.name), written=written)


def _name_for(path: Path, name: str | None) -> str:
    try:
        return route_name(path.stem if name is None else name)
    except ValueError as error:
        raise RouteError(f"the route's name {error}; give another with --name") from None


def convert(nav: Nav, name: str, *, skip_commands: bool = False) -> Imported:
    """Raises `UnreadableError` for a leg that is too long to have been walked."""
    left_over = nav.left_over_from_line
    unread = (
        [f"line {left_over}: the route has ended before it, and the rest is ignored"] if left_over else []
    )
    if nav.kind == "follow":
        leader = nav.name[:LONGEST_TEXT]
        order = (
            f"an order to follow {quoted(leader)}: give that name to `farm follow`, or as the key `follow`"
        )
        said = f"the file is no route, but {order if leader else 'an order to follow nobody'}"
        return Imported(name, "follow", 0, (said, *unread), follow=leader or None)
    conversion = _Conversion(nav, skip_commands=skip_commands)
    route = conversion.route(name, nav.kind)
    warnings = conversion.warnings
    if more := warnings[_MOST_WARNINGS:]:
        warnings[_MOST_WARNINGS:] = [f"and {len(more)} more, which the route's file shows"]
    general = [*conversion.summary(route, nav.kind), *unread]
    return Imported(
        name, route.kind, len(nav.waypoints), (*general, *warnings), write_route(route, conversion.remarks)
    )


def recall_in(text: str) -> RecallPlace | None:
    """The place that a line of chat recalls to, if it is such a command."""
    line = text.strip().lower()
    return _RECALLS.get(line[1:]) if line.startswith(("/", "@")) else None


class _Conversion:
    """Turns waypoints into steps, and keeps the line that each step came from."""

    def __init__(self, nav: Nav, *, skip_commands: bool) -> None:
        self._skip_commands = skip_commands
        self._steps: list[Step] = []
        self._lines: list[int] = []
        self.remarks: dict[int, list[str]] = defaultdict(list)
        self.warnings: list[str] = []
        for number, waypoint in enumerate(nav.waypoints, 1):
            self._where = f"waypoint {number} (line {waypoint.line})"
            steps = self._steps_for(waypoint)
            self._steps += steps
            self._lines += [waypoint.line] * len(steps)
        self._jumps = any(waypoint.type is Type.JUMP for waypoint in nav.waypoints)
        self._casts = any(waypoint.type is Type.RECALL for waypoint in nav.waypoints)

    def route(self, name: str, kind: RouteKind) -> Route:
        route = Route(name, kind, tuple(self._steps), verified=False)
        if far := next((leg for leg in legs_of(route) if leg.metres > LONGEST_LEG), None):
            cause = f"the leg to this waypoint is {far.metres:,.0f} m long, {TOO_FAR}"
            raise DamagedError(self._lines[far.step], cause)
        one_way = self._jumps or self._casts or first_one_way(route) is not None
        return replace(route, kind="once") if kind == "linear" and one_way else route

    def summary(self, route: Route, kind: RouteKind) -> list[str]:
        """The warnings about the route as a whole."""
        said = [_UNVERIFIED if route.steps else "the route is empty"]
        if route.kind != kind:
            said.append(
                "a portal, recall or jump cannot be taken backwards, so this linear route is run once"
            )
        long = [leg for leg in legs_of(route) if leg.metres > LONG_LEG]
        if legs := [f"{leg.metres:.0f} m to line {self._lines[leg.step]}" for leg in long]:
            said.append(
                f"{counted(len(legs), 'leg')} of over {LONG_LEG:.0f} m, where a straight line may leave the "
                f"ground or cross a wall: {listed(legs, _MOST_LEGS_LISTED)}"
            )
        return said

    def _steps_for(self, waypoint: Waypoint) -> list[Step]:  # noqa: PLR0911 - one for each type
        here, name = outdoors_at(waypoint.metres), waypoint.name[:LONGEST_TEXT]
        match waypoint.type:
            case Type.POINT | Type.CHECKPOINT:
                return [Point(here)]
            case Type.PAUSE:
                return [Pause(min(waypoint.milliseconds / 1000, LONGEST_PAUSE))]
            case Type.PORTAL_BY_ID:
                # The guid is that of the author's server, so any portal at that place will do.
                return [Point(here), Visit("portal", "", here)]
            case Type.PORTAL | Type.NPC if waypoint.object_known:
                kind: VisitKind = "portal" if waypoint.type is Type.PORTAL else "npc"
                return [Visit(kind, name, outdoors_at(waypoint.object_metres))]
            case Type.PORTAL | Type.NPC:
                return [self._stop(f"uses {quoted(name)}, and does not say where that is")]
            case Type.RECALL:
                return [self._cast(waypoint.spell)]
            case Type.VENDOR:
                return [self._stop(f"opens the vendor {quoted(name)}, which a route cannot do")]
            case Type.JUMP:
                return [Point(here), self._stop("is a jump, and does not say where it lands")]
            case Type.CHAT:
                return self._chat(waypoint.text.strip())

    def _cast(self, spell: int) -> Step:
        if spell in recall_spells():
            return RecallTo(spell)
        return self._stop(f"casts spell {spell}, which is no recall that the farm knows")

    def _chat(self, text: str) -> list[Step]:
        if place := recall_in(text):
            return [RecallTo(place)]
        self.remarks[len(self._steps)].append(f"Not sent: {without_password(text)[:LONGEST_TEXT]}")
        # Only the command's name is shown, since the rest may hold a password.
        word = without_password(text.split(maxsplit=1)[0]) if text else ""
        if not word.startswith("/") or word[1:].rstrip(",").lower() in _SPEECH:
            self.warnings.append(f"{self._where} is chat, which is never sent")
        elif self._skip_commands:
            self.warnings.append(f"{self._where} is the command {quoted(word)}, which is skipped")
        else:
            # It may be a lever or a jump, without which the next leg is impassable.
            cause = f"is the command {quoted(word)}, which is never sent"
            return [self._stop(cause, ", unless you import it with --skip-commands")]
        return []

    def _stop(self, cause: str, way_out: str = "") -> Stop:
        self.warnings.append(f"{self._where} {cause}; the route stops there{way_out}")
        return Stop(f"{self._where} {cause}")
