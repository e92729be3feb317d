"""Reads the spell, component and XP tables of the game's `client_portal.dat`.

See docs/internals/protocol/magic.md, section 10. The file is large, so only the blocks of those
tables are read. The text of a `MalformedError` from here is meant for the user.
"""

from bisect import bisect_left
from collections.abc import Mapping
from enum import IntEnum, IntFlag
from itertools import pairwise
from struct import Struct
from typing import Annotated, BinaryIO, ClassVar, NamedTuple, TypeVar

from farm.wire.buffer import Direction, MalformedError, Reader, Writer
from farm.wire.codecs import DWORD, F32, F64, U8, U32, WORD, Codec
from farm.wire.layout import CountedBy, If, Table
from farm.wire.record import Record
from farm.wire.text import WIDE_STRING

HEADER_AT = 0x140
MAGIC = 0x5442
PORTAL = 1
NODE_SIZE = 1716
MAX_TABLE_MEGABYTES = 8

_OTHER_KINDS = {2: "the terrain, as client_cell_1.dat does", 3: "texts, as client_local_English.dat does"}
_BLOCK_SIZES = range(64, 2**16 + 1)
_CHILDREN = Struct("<62I")
_MAX_DEPTH = 16
_SWAPPED = bytes((byte << 4 | byte >> 4) & 0xFF for byte in range(256))
_SIGNED = [byte - 2 * (byte & 0x80) for byte in range(256)]
_HIGHEST_COMPONENT = 198


class _Scrambled(Codec[bytes]):
    """Windows-1252 with the halves of each byte swapped. It stays bytes, since those are what is hashed."""

    def read(self, reader: Reader) -> bytes:
        text = reader.take(WORD.read(reader)).translate(_SWAPPED)
        reader.align()
        return text

    def write(self, writer: Writer, value: bytes) -> None:
        WORD.write(writer, len(value))
        writer.put(value.translate(_SWAPPED))
        writer.align()


class _ShortCount(Codec[int]):
    def read(self, reader: Reader) -> int:
        return WIDE_STRING.read_count(reader)

    def write(self, writer: Writer, value: int) -> None:
        WIDE_STRING.write_count(writer, value)


Scrambled = Annotated[bytes, _Scrambled()]


class Header(Record):
    """Stands at `HEADER_AT`."""

    magic: U32 = MAGIC
    block_size: U32
    file_size: U32
    kind: U32 = PORTAL
    unused: tuple[U32, U32, U32, U32] = (0, 0, 0, 0)
    root: U32


class Entry(Record):
    """Says where the table with this id is."""

    flags: U32 = 0
    id: U32
    offset: U32
    size: U32
    date: U32 = 0
    iteration: U32 = 0


class Effect(IntEnum):
    """What a spell does."""

    ENCHANT = 1
    PROJECTILE = 2
    BOOST = 3
    TRANSFER = 4
    TIE = 5
    RECALL = 6
    SUMMON = 7
    FELLOWSHIP_ENCHANT = 12


class SpellFlag(IntFlag):
    """The bits of `SpellRecord.flags` that the farm reads."""

    HELPFUL = 0x4
    SELF = 0x8


_ENCHANTS = {Effect.ENCHANT, Effect.FELLOWSHIP_ENCHANT}


class SpellRecord(Record):
    """`school` is 1 war, 2 life, 3 item, 4 creature or 5 void."""

    name: Scrambled
    description: Scrambled = b""
    school: U32
    icon: U32 = 0
    category: U32
    flags: U32 = 0
    mana: U32
    range: F32 = 0.0
    range_per_rank: F32 = 0.0
    power: U32
    economy: F32 = 0.0
    formula_version: U32 = 1
    burn: F32 = 0.0
    effect: U32
    id: U32
    duration: Annotated[F64, If("effect", {*_ENCHANTS, Effect.SUMMON}.__contains__)] = 0.0
    degrading: Annotated[tuple[F32, F32], If("effect", _ENCHANTS.__contains__)] = (0.0, 0.0)
    hidden_formula: tuple[U32, U32, U32, U32, U32, U32, U32, U32]
    particles: tuple[U32, U32, U32] = (0, 0, 0)
    recovery: tuple[F64, F32] = (0.0, 0.0)
    display_order: U32 = 0
    target_type: U32 = 0
    mana_per_item: U32 = 0

    @property
    def formula(self) -> tuple[int, ...]:
        """The ids of its components, the scarab first."""
        key = text_hash(self.name) % 0x12107680 + text_hash(self.description) % 0xBEADCF45
        ids = ((hidden - key) & 0xFFFFFFFF for hidden in self.hidden_formula if hidden)
        return tuple(each & 0xFF if each > _HIGHEST_COMPONENT else each for each in ids)


def text_hash(text: bytes) -> int:
    """The hash with which a spell's name and description hide its formula."""
    value = 0
    for byte in text:
        value = (value << 4) + _SIGNED[byte]
        if top := value & 0xF0000000:
            value = (value ^ top >> 24) & 0x0FFFFFFF
    return value


class ComponentRecord(Record):
    """A scarab, a taper, a herb or the like."""

    name: Scrambled
    category: U32 = 0
    icon: U32 = 0
    type: U32 = 0
    gesture: U32 = 0
    seconds: F32 = 0.0
    word: Scrambled = b""
    burn_factor: F32 = 1.0


class DatTable(Record):
    """One of the file's tables. Each begins with its id."""

    ID: ClassVar[int]
    TITLE: ClassVar[str]
    id: U32


class Spells(DatTable):
    """Every spell. The spell sets that follow are not read."""

    ID, TITLE = 0x0E00000E, "spell table"
    spells: Annotated[Mapping[U32, SpellRecord], Table(8192)]


class Components(DatTable):
    """Every component, by the id that formulas use."""

    ID, TITLE = 0x0E00000F, "component table"
    components: Annotated[Mapping[U32, ComponentRecord], Table(256)]


class ComponentClasses(DatTable):
    """Pairs of a component's id and its class as an item."""

    ID, TITLE = 0x27000002, "table of components' classes"
    numbering: U8 = 0
    count: Annotated[int, _ShortCount()]
    pairs: Annotated[tuple[tuple[U32, U32], ...], CountedBy("count")]


def _with_rank_0(ranks: int) -> int:
    return ranks + 1


class Experience(DatTable):
    """The total XP that each rank costs, from rank 0. The levels that follow are not read."""

    ID, TITLE = 0x0E000018, "XP table"
    attribute_ranks: U32
    vital_ranks: U32
    trained_ranks: U32
    specialized_ranks: U32
    levels: U32 = 0
    attribute: Annotated[tuple[U32, ...], CountedBy("attribute_ranks", _with_rank_0)]
    vital: Annotated[tuple[U32, ...], CountedBy("vital_ranks", _with_rank_0)]
    trained: Annotated[tuple[U32, ...], CountedBy("trained_ranks", _with_rank_0)]
    specialized: Annotated[tuple[U32, ...], CountedBy("specialized_ranks", _with_rank_0)]


class PortalTables(NamedTuple):
    """All that is read from the file."""

    spells: Mapping[int, SpellRecord]
    components: Mapping[int, ComponentRecord]
    component_classes: Mapping[int, int]
    experience: Experience


T = TypeVar("T", bound=DatTable)


def read_portal(file: BinaryIO) -> PortalTables:
    """Read the tables. Raises `MalformedError`, and whatever the file does."""
    dat = _Container(file)
    spells, components = dat.table(Spells).spells, dat.table(Components).components
    classes, experience = dict(dat.table(ComponentClasses).pairs), dat.table(Experience)
    for totals in (experience.attribute, experience.vital, experience.trained, experience.specialized):
        if totals[0] or any(before > after for before, after in pairwise(totals)):
            raise _damaged(f"the totals in its {Experience.TITLE} do not rise from 0")
    return PortalTables(spells, components, classes, experience)


def _damaged(how: str) -> MalformedError:
    return MalformedError(f"damaged: {how}; copy it again from the game's folder")


def _reader(data: bytes) -> Reader:
    return Reader(data, Direction.TO_CLIENT)


class _Container:
    """Finds tables by id in the file's B-tree. Nodes and tables are chains of blocks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.seek(HEADER_AT)
        try:
            header = Header.read(_reader(file.read(NODE_SIZE)))
        except MalformedError:
            header = None
        if header is None or header.magic != MAGIC:
            raise MalformedError(
                "not one of the game's DAT files; name client_portal.dat in the game's folder"
            )
        if header.kind != PORTAL:
            content = _OTHER_KINDS.get(header.kind, "something else")
            raise MalformedError(f"the wrong DAT file: it holds {content}; name client_portal.dat")
        if header.block_size not in _BLOCK_SIZES:
            raise _damaged(f"its header gives a block size of {header.block_size:,} bytes")
        self._header = header

    def table(self, kind: type[T]) -> T:
        entry = self._find(kind.ID)
        if entry is None:
            raise MalformedError(f"has no {kind.TITLE}, like client_highres.dat; name client_portal.dat")
        if entry.size > MAX_TABLE_MEGABYTES * 2**20:
            raise _damaged(f"its {kind.TITLE} is larger than the limit of {MAX_TABLE_MEGABYTES} MB")
        data = self._chain(entry.offset, entry.size, kind.TITLE)
        try:
            table = kind.read(_reader(data))
        except MalformedError as error:
            raise _damaged(f"its {kind.TITLE} cannot be read ({error})") from None
        if table.id != kind.ID:
            raise _damaged(f"something else stands where its {kind.TITLE} should")
        return table

    def _find(self, wanted: int) -> Entry | None:
        offset = self._header.root
        for _ in range(_MAX_DEPTH):
            node = _reader(self._chain(offset, NODE_SIZE, "index"))
            children, count = node.unpack(_CHILDREN), DWORD.read(node)
            if count >= len(children):
                raise _damaged(f"a part of its index claims {count:,} entries")
            entries = [Entry.read(node) for _ in range(count)]
            place = bisect_left(entries, wanted, key=lambda entry: entry.id)
            if place < count and entries[place].id == wanted:
                return entries[place]
            if not children[0]:
                return None
            offset = children[place]
        raise _damaged("its index leads in a circle")

    def _chain(self, offset: int, size: int, title: str) -> bytes:
        data, seen = bytearray(), set[int]()
        while len(data) < size:
            if offset <= HEADER_AT or offset in seen:
                raise _damaged(f"the blocks of its {title} do not join up")
            seen.add(offset)
            wanted = min(self._header.block_size, 4 + size - len(data))
            self._file.seek(offset)
            if len(block := self._file.read(wanted)) < wanted:
                raise _damaged(f"the file ends before its {title} does, as after an unfinished download")
            offset = int.from_bytes(block[:4], "little")
            data += block[4:]
        return bytes(data)
