"""The file that prepares a practice world: accounts and their characters, in TOML."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from farm.config.files import UnreadableError, parse_toml
from farm.config.limits import WORLD_ENTRIES, WORLD_FOLLOWERS, LimitError, Tally
from farm.config.problems import MOST_ERRORS, TOO_MANY_ERRORS
from farm.sim.settings import DEFAULT_SETTINGS, Settings
from farm.sim.social import allegiances, hierarchy
from farm.sim.world.entities import Account
from farm.sim.world.sheets import MAX_LEVEL
from farm.sim.world.state import World
from farm.wire.login import MAX_ACCOUNT_LENGTH
from farm.wire.position import Position
from farm.wire.text import MAX_PASSWORD_LENGTH, unsupported_character

MAX_NAME_LENGTH = 32
FURTHEST_METRES = 10_000

_Metres = Annotated[float, Field(ge=-FURTHEST_METRES, le=FURTHEST_METRES)]

_CAUSES = {
    "missing": "missing",
    "model_type": "should be a table",
    "string_too_short": "should not be empty",
}


class WorldFileError(ValueError):
    """Everything that is wrong with a file, each as `key: cause`. None of them quotes a password."""

    def __init__(self, problems: list[str]) -> None:
        self.problems = (
            problems if len(problems) <= MOST_ERRORS else [*problems[:MOST_ERRORS], TOO_MANY_ERRORS]
        )
        super().__init__("; ".join(self.problems))


def _carriable(text: str) -> str:
    if (char := unsupported_character(text)) is not None:
        raise ValueError(f"the game cannot carry the character {char!r}")
    return text


def _ascii(password: str) -> str:
    if not password.isascii():
        raise ValueError("should be ASCII, since ACE garbles any other character of a password")
    return password


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)


class _PlaceTable(_Table):
    cell: Annotated[int, Field(ge=1, le=0xFFFFFFFF)]
    x: _Metres
    y: _Metres
    z: _Metres = 0.0

    def as_position(self) -> Position:
        return Position(cell=self.cell, origin=(self.x, self.y, self.z))


class _CharacterTable(_Table):
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_carriable)]
    level: Annotated[int, Field(ge=1, le=MAX_LEVEL)] = 1
    played: bool = False
    position: _PlaceTable | None = None
    lifestone: _PlaceTable | None = None
    recalls: bool = True
    patron: str | None = None


class _AccountTable(_Table):
    login: Annotated[str, Field(min_length=1, max_length=MAX_ACCOUNT_LENGTH), AfterValidator(_carriable)]
    password: Annotated[str, Field(min_length=1, max_length=MAX_PASSWORD_LENGTH), AfterValidator(_ascii)]
    staff: bool = False
    characters: list[_CharacterTable] = []


class _File(_Table):
    accounts: list[_AccountTable] = []


_TABLE_AT_DEPTH: dict[int, type[_Table]] = {1: _File, 3: _AccountTable, 5: _CharacterTable, 6: _PlaceTable}


def parse_world(text: str, settings: Settings = DEFAULT_SETTINGS) -> World:
    """The world that a file describes. Raises `WorldFileError`."""
    try:
        return _world(_File.model_validate(parse_toml(text)), settings)
    except (UnreadableError, LimitError) as error:
        raise WorldFileError([str(error)]) from None
    except ValidationError as error:
        if error.error_count() > WORLD_ENTRIES.most:  # listing them would take a kilobyte for each
            raise WorldFileError([f"has {error.error_count():,} errors; is it the right file?"]) from None
        faults = error.errors(include_input=False, include_url=False)
        raise WorldFileError([_explain(each) for each in faults[: MOST_ERRORS + 1]]) from None


def _world(file: _File, settings: Settings) -> World:
    WORLD_ENTRIES.check(sum(1 + len(entry.characters) for entry in file.accounts))
    world, problems, oaths = World(settings), [], []
    for index, entry in enumerate(file.accounts):
        try:
            account = world.add_account(entry.login, entry.password, staff=entry.staff)
        except ValueError as error:
            problems.append(f"accounts[{index}].login: {error}")
            continue
        for slot, character in enumerate(entry.characters):
            key = f"accounts[{index}].characters[{slot}]"
            try:
                _add_character(world, account, character)
            except ValueError as error:
                problems.append(f"{key}.name: {error}")
            else:
                oaths.append((key, character))
    moved = Tally(WORLD_FOLLOWERS)
    problems += [f"{key}.patron: {cause}" for key, entry in oaths if (cause := _swear(world, entry, moved))]
    if problems:
        raise WorldFileError(problems)
    for member in world.characters.values():
        if member.vassals and not member.patron:
            hierarchy.rebuild(world, member)
    return world


def _add_character(world: World, account: Account, entry: _CharacterTable) -> None:
    character = world.add_character(account, entry.name, level=entry.level, played=entry.played)
    character.recalls = entry.recalls
    if entry.position:
        character.position = entry.position.as_position()
    character.lifestone = entry.lifestone.as_position() if entry.lifestone else character.position


def _swear(world: World, entry: _CharacterTable, moved: Tally) -> str | None:
    """Link the character to its patron, if it names one, or say why that cannot be."""
    if entry.patron is None:
        return None
    if not world.is_name_taken(entry.patron):
        return f"this file has no character {entry.patron!r}"
    vassal, patron = world.character(entry.name), world.character(entry.patron)
    try:
        allegiances.check_oath(vassal, patron)
    except ValueError as error:
        return str(error)
    moved.add(len(hierarchy.members(vassal)))
    hierarchy.link(vassal, patron)
    return None


def _explain(error: ErrorDetails) -> str:
    path = error["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
    if error["type"] == "extra_forbidden":
        return f"{key}: unknown key; the keys here are {', '.join(_TABLE_AT_DEPTH[len(path)].model_fields)}"
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{key}: {_CAUSES.get(error['type'], cause)}"
