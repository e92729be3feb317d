"""The file that prepares a practice world: accounts, characters, ground, fixtures and camps, in TOML."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar, Self, get_args
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from farm.config.files import UnreadableError, parse_toml
from farm.config.limits import WORLD_ENTRIES, WORLD_FOLLOWERS, WORLD_OUTFITS, WORLD_PARTS, LimitError, Tally
from farm.config.problems import MOST_ERRORS, TOO_MANY_ERRORS
from farm.config.values import Duration
from farm.sim.settings import DEFAULT_SETTINGS, Settings
from farm.sim.social import allegiances, hierarchy
from farm.sim.world import builds, catalogue, possessions
from farm.sim.world.builds import BuildName
from farm.sim.world.creatures import Camp
from farm.sim.world.entities import Account, Character
from farm.sim.world.fixtures import Door, Lifestone, Npc, Pet, Portal, Token, Vendor
from farm.sim.world.geography import facing, is_indoors
from farm.sim.world.sheets import MAX_LEVEL, xp_for_level
from farm.sim.world.state import World
from farm.sim.world.terrain import Floor, Terrain, Wall
from farm.wire.login import MAX_ACCOUNT_LENGTH
from farm.wire.position import Position
from farm.wire.text import MAX_PASSWORD_LENGTH, unsupported_character

MAX_NAME_LENGTH = 32
MAX_TELL_LENGTH = 1_000
FURTHEST_METRES = 10_000
STEEPEST_RISE = 10
HIGHEST_SKILL = 10_000
LONGEST_KEY = 80
HIGHEST_RATE = 100
MOST_WARES = 200
MOST_TINKERS = 10
MOST_LOOT = 120
"""The items and stacks that a corpse holds."""
FURTHEST_SIGHT, FASTEST_MONSTER = 96, 20
MOST_ITEM_SPELLS = 20

_Metres = Annotated[float, Field(ge=-FURTHEST_METRES, le=FURTHEST_METRES)]
_Point = Annotated[list[_Metres], Field(min_length=2, max_length=2)]
_Rise = Annotated[float, Field(ge=-STEEPEST_RISE, le=STEEPEST_RISE)]
_Id = Annotated[int, Field(ge=1, le=0xFFFFFFFF)]
_ClassId = Annotated[int, Field(ge=1, le=0x7FFFFFFF)]
_Skill = Annotated[int, Field(le=HIGHEST_SKILL)]
_Points = Annotated[int, Field(ge=0, le=1_000_000_000)]
_Key = Annotated[str, Field(max_length=LONGEST_KEY)]
_Level = Annotated[int, Field(ge=1, le=MAX_LEVEL)]

_CAUSES = {
    "missing": "missing",
    "dict_type": "should be a table",
    "model_type": "should be a table",
    "string_too_short": "should not be empty",
    "too_short": "should be [x, y]",
    "too_long": "should be [x, y]",
}


class WorldFileError(ValueError):
    """Everything that is wrong with a file, each as `key: cause`. None of them quotes a password."""

    def __init__(self, problems: list[str]) -> None:
        self.problems = (
            problems if len(problems) <= MOST_ERRORS else [*problems[:MOST_ERRORS], TOO_MANY_ERRORS]
        )
        super().__init__("; ".join(self.problems))


def _composed(text: str) -> str:
    """The text with each accent joined to its letter, as the game has it. Some editors save the two apart."""
    return normalize("NFC", text)


def _carriable(written: str) -> str:
    text = _composed(written)
    if (char := unsupported_character(text)) is not None:
        raise ValueError(f"the game cannot carry the character {char!r}")
    return text


def _plainly_spaced(written: str) -> str:
    """A name as somebody would type it. One that was copied from a web page may have no-break spaces."""
    if not (name := " ".join(written.split())):
        raise ValueError("should not be empty")
    return name


def _ascii(password: str) -> str:
    if not password.isascii():
        raise ValueError("should be ASCII, since ACE garbles any other character of a password")
    return password


def _spell_id(written: object) -> int:
    if isinstance(written, bool) or not isinstance(written, int | str):
        raise ValueError("should be a spell's id or name")  # noqa: TRY004 - pydantic reports only these
    return catalogue.spell_id(written[:LONGEST_KEY] if isinstance(written, str) else written)


def _item_name(written: str) -> str:
    return catalogue.named(written).description.name


def _at_most(most: int) -> AfterValidator:
    def check(entries: list[Any]) -> list[Any]:
        if len(entries) > most:
            raise ValueError(f"should have at most {most} entries")
        return entries

    return AfterValidator(check)


_Spell = Annotated[int, BeforeValidator(_spell_id)]
_ItemName = Annotated[_Key, AfterValidator(_item_name)]
_Text = Annotated[str, Field(max_length=MAX_TELL_LENGTH), AfterValidator(_carriable)]
_Rate = Annotated[float, Field(gt=0, le=HIGHEST_RATE)]
_Typed = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(_plainly_spaced)]
_Name = Annotated[_Typed, AfterValidator(_carriable)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)


class _PlaceTable(_Table):
    cell: _Id
    x: _Metres
    y: _Metres
    z: _Metres = 0.0
    heading: Annotated[float, Field(ge=-360, le=360)] = 0.0

    def as_position(self) -> Position:
        place = Position(cell=self.cell, origin=(self.x, self.y, self.z))
        return replace(place, facing=facing(self.heading)) if self.heading else place


class _SpecialItemTable(_Table):
    item: _ItemName
    attuned: bool = False
    retained: bool = False
    inscription: _Text = ""
    tinkered: Annotated[int, Field(ge=0, le=MOST_TINKERS)] = 0
    wield_level: _Level | None = None
    spells: Annotated[list[_Spell], _at_most(MOST_ITEM_SPELLS)] = []

    def build(self) -> catalogue.Kind:
        ints = {catalogue.ATTUNED: int(self.attuned), catalogue.TINKERED: self.tinkered}
        if self.wield_level:
            ints |= catalogue.needing_level(self.wield_level)
        return catalogue.altered(
            catalogue.named(self.item),
            ints={key: value for key, value in ints.items() if value},
            bools={catalogue.RETAINED: True} if self.retained else {},
            strings={catalogue.INSCRIPTION: self.inscription} if self.inscription else {},
            spells=tuple(self.spells),
        )


class _CharacterTable(_Table):
    name: _Name
    level: _Level = 1
    build: BuildName | None = None
    skills: dict[_Key, _Skill] = {}
    spells: list[_Spell] = []
    items: dict[_Key, Annotated[int, Field(ge=1)]] = {}
    special_items: list[_SpecialItemTable] = []
    wielded: list[_Key] = []
    run: _Skill | None = None
    played: bool = False
    position: _PlaceTable | None = None
    lifestone: _PlaceTable | None = None
    recalls: bool = True
    patron: Annotated[_Typed, AfterValidator(_composed)] | None = None


class _AccountTable(_Table):
    login: Annotated[str, Field(min_length=1, max_length=MAX_ACCOUNT_LENGTH), AfterValidator(_carriable)]
    password: Annotated[str, Field(min_length=1, max_length=MAX_PASSWORD_LENGTH), AfterValidator(_ascii)]
    staff: bool = False
    characters: list[_CharacterTable] = []


class _SlopeTable(_Table):
    indoors: ClassVar[bool] = False

    cell: _Id
    west: _Metres
    south: _Metres
    east: _Metres
    north: _Metres
    z: _Metres = 0.0
    rise_east: _Rise = 0.0
    rise_north: _Rise = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.west >= self.east or self.south >= self.north:
            raise ValueError("west should be less than east, and south less than north")
        if is_indoors(Position(cell=self.cell)) != self.indoors:
            kind, home = ("an outdoor", "slopes") if self.indoors else ("an indoor", "cells")
            raise ValueError(f"0x{self.cell:08X} is {kind} cell, which belongs in `{home}`")
        return self

    def build(self) -> Floor:
        return Floor(**dict(self))


class _CellTable(_SlopeTable):
    indoors: ClassVar[bool] = True


class _WallTable(_Table):
    cell: _Id
    start: _Point
    end: _Point

    def build(self) -> Wall:
        return Wall(cell=self.cell, start=(self.start[0], self.start[1]), end=(self.end[0], self.end[1]))


class _BuiltTable(_Table):
    """A table with the keys of a fixture's or a token's fields."""

    def arguments(self) -> dict[str, Any]:
        return {key: each.as_position() if isinstance(each, _PlaceTable) else each for key, each in self}


class _DoorTable(_BuiltTable):
    position: _PlaceTable
    name: _Name = Door.name
    locked: bool = Door.locked
    closes_after: Duration = Door.closes_after

    def build(self) -> Door:
        return Door(**self.arguments())


class _PortalTable(_BuiltTable):
    position: _PlaceTable
    destination: _PlaceTable
    name: _Name = Portal.name
    by_touch: bool = Portal.by_touch
    min_level: _Level = Portal.min_level
    max_level: _Level | None = None
    refusal: _Id | None = None
    recallable: bool = Portal.recallable
    summonable: bool = Portal.summonable

    def build(self) -> Portal:
        return Portal(**self.arguments())


class _LifestoneTable(_BuiltTable):
    position: _PlaceTable
    name: _Name = Lifestone.name

    def build(self) -> Lifestone:
        return Lifestone(**self.arguments())


class _TokenTable(_BuiltTable):
    name: _Name
    class_id: _ClassId
    destination: _PlaceTable
    xp: Annotated[int, Field(ge=0, le=xp_for_level(MAX_LEVEL))] = 0

    def build(self) -> Token:
        return Token(**self.arguments())


class _NpcTable(_BuiltTable):
    position: _PlaceTable
    name: _Name
    class_id: _ClassId = Npc.class_id
    says: _Text = ""
    token: _TokenTable | None = None
    takes_anything: bool = Npc.takes_anything

    def build(self) -> Npc:
        return replace(Npc(**self.arguments()), token=self.token.build() if self.token else None)


class _VendorTable(_BuiltTable):
    position: _PlaceTable
    name: _Name
    sells: Annotated[list[_ItemName], _at_most(MOST_WARES)] = []
    buy_rate: _Rate = Vendor.buy_rate
    sell_rate: _Rate = Vendor.sell_rate

    def build(self) -> Vendor:
        return replace(Vendor(**self.arguments()), sells=tuple(self.sells))


class _PetTable(_BuiltTable):
    position: _PlaceTable
    name: _Name

    def build(self) -> Pet:
        return Pet(**self.arguments())


def _fits_a_corpse(loot: dict[str, int]) -> dict[str, int]:
    stacks = sum(
        -(-amount // (catalogue.named(name).description.max_stack or 1)) for name, amount in loot.items()
    )
    if stacks > MOST_LOOT:
        raise ValueError(f"makes {stacks:,} items and stacks, and a corpse holds {MOST_LOOT}")
    return loot


class _CampTable(_BuiltTable):
    position: _PlaceTable
    name: _Name
    count: Annotated[int, Field(ge=1, le=WORLD_PARTS.most)] = Camp.count
    level: _Level = Camp.level
    radius: Annotated[float, Field(ge=0, le=FURTHEST_SIGHT)] = Camp.radius
    respawn: Duration | None = None
    health: Annotated[_Points, Field(ge=1)] | None = None
    damage: _Points | None = None
    skill: Annotated[_Skill, Field(ge=0)] | None = None
    defence: Annotated[_Skill, Field(ge=0)] | None = None
    xp: _Points | None = None
    sight: Annotated[float, Field(ge=0, le=FURTHEST_SIGHT)] = Camp.sight
    speed: Annotated[float, Field(ge=0, le=FASTEST_MONSTER)] = Camp.speed
    fights: bool = Camp.fights
    radar_colour: Annotated[int, Field(ge=0, le=0xFF)] | None = None
    loot: Annotated[dict[_Key, Annotated[int, Field(ge=1)]], AfterValidator(_fits_a_corpse)] | None = None

    def build(self) -> Camp:
        return Camp(**self.arguments())


class _File(_Table):
    accounts: list[_AccountTable] = []
    slopes: list[_SlopeTable] = []
    cells: list[_CellTable] = []
    walls: list[_WallTable] = []
    doors: list[_DoorTable] = []
    portals: list[_PortalTable] = []
    lifestones: list[_LifestoneTable] = []
    npcs: list[_NpcTable] = []
    vendors: list[_VendorTable] = []
    pets: list[_PetTable] = []
    camps: list[_CampTable] = []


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
    world, oaths, outfits = World(settings), [], Tally(WORLD_OUTFITS)
    _lay_out(world, file)
    problems = list(_misplaced(world.terrain, file))
    for index, entry in enumerate(file.accounts):
        try:
            account = world.add_account(entry.login, entry.password, staff=entry.staff)
        except ValueError as error:
            problems.append(f"accounts[{index}].login: {error}")
            continue
        for slot, character in enumerate(entry.characters):
            key = f"accounts[{index}].characters[{slot}]"
            try:
                added = _add_character(world, account, character)
            except ValueError as error:
                problems.append(f"{key}.name: {error}")
                continue
            oaths.append((key, character))
            outfits.add(
                sum(map(len, (character.skills, character.items, character.special_items, character.wielded)))
            )
            problems += [f"{key}.{cause}" for cause in _outfit(world, added, character)]
            outfits.add(len(added.items))
    moved = Tally(WORLD_FOLLOWERS)
    problems += [f"{key}.patron: {cause}" for key, entry in oaths if (cause := _swear(world, entry, moved))]
    if problems:
        raise WorldFileError(problems)
    for member in world.characters.values():
        if member.vassals and not member.patron:
            hierarchy.rebuild(world, member)
    return world


def _lay_out(world: World, file: _File) -> None:
    parts = sum(len(entries) for key, entries in file if key not in {"accounts", "camps"})
    WORLD_PARTS.check(parts + sum(each.count for each in file.camps))
    world.camps += [each.build() for each in file.camps]
    world.terrain.add(*(each.build() for each in (*file.slopes, *file.cells)))
    world.terrain.add(*(each.build() for each in file.walls))
    for kind in (file.doors, file.portals, file.lifestones, file.npcs, file.vendors, file.pets):
        for fixture in kind:
            world.add_fixture(fixture.build())


def _add_character(world: World, account: Account, entry: _CharacterTable) -> Character:
    character = world.add_character(
        account, entry.name, level=entry.level, played=entry.played, build=entry.build, spells=entry.spells
    )
    character.recalls = entry.recalls
    if entry.position:
        character.position = entry.position.as_position()
    character.lifestone = entry.lifestone.as_position() if entry.lifestone else character.position
    return character


def _outfit(world: World, character: Character, entry: _CharacterTable) -> Iterator[str]:
    """Give a character its skills and items, and name each that it cannot have."""

    def give(name: str, amount: int) -> None:
        possessions.add(character, catalogue.named(name), amount, world.take_object_guid)

    def give_special(table: _SpecialItemTable) -> None:
        possessions.add(character, table.build(), 1, world.take_object_guid)

    steps: list[tuple[str, Callable[[], None]]] = [
        *(
            (f"skills.{name}", partial(builds.train, character, name, level))
            for name, level in entry.skills.items()
        ),
        *((f"items.{name}", partial(give, name, amount)) for name, amount in entry.items.items()),
        *(
            (f"special_items[{index}]", partial(give_special, each))
            for index, each in enumerate(entry.special_items)
        ),
        *(
            (f"wielded[{index}]", partial(builds.equip, character, name, world.take_object_guid))
            for index, name in enumerate(entry.wielded)
        ),
    ]
    if entry.run is not None:
        steps.append(("run", partial(builds.train, character, "run", entry.run)))
    for key, step in steps:
        try:
            step()
        except ValueError as error:
            yield f"{key}: {error}"


def _misplaced(terrain: Terrain, table: _Table, key: str = "") -> Iterator[str]:
    """The places in a table that lie in one of the file's dungeons, but not in the cell that they name."""
    if isinstance(table, _PlaceTable):
        place = table.as_position()
        if not terrain.has_cell(place):
            yield f"{key}.cell: `cells` has others of this landblock, but not 0x{place.cell:08X}"
        elif not terrain.is_in_its_cell(place):
            yield f"{key}: x and y lie outside the cell 0x{place.cell:08X}"
    for name, value in table:
        inner = f"{key}.{name}".removeprefix(".")
        if isinstance(value, _Table):
            yield from _misplaced(terrain, value, inner)
        elif isinstance(value, list):
            for index, entry in enumerate(value):
                if isinstance(entry, _Table):
                    yield from _misplaced(terrain, entry, f"{inner}[{index}]")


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


def _table_at(path: tuple[int | str, ...]) -> type[_Table]:
    table: type[_Table] = _File
    for key in path:
        if isinstance(key, str):
            kind: Any = table.model_fields[key].annotation
            table = next(iter(get_args(kind)), kind)  # of a list, or of what may be None
    return table


def _explain(error: ErrorDetails) -> str:
    path = error["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
    if error["type"] == "extra_forbidden":
        return f"{key}: unknown key; the keys here are {', '.join(_table_at(path[:-1]).model_fields)}"
    cause = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{key}: {_CAUSES.get(error['type'], cause)}"
