"""Places in the world. See docs/internals/protocol/world.md, section 2."""

from farm.wire.codecs import F32, U32, Vector
from farm.wire.record import Record

Quaternion = tuple[F32, F32, F32, F32]


class Position(Record):
    """A cell (`0xXXYYCCCC`), metres east, north and up within its landblock, and a facing as w, x, y, z."""

    cell: U32 = 0
    origin: Vector = (0.0, 0.0, 0.0)
    facing: Quaternion = (1.0, 0.0, 0.0, 0.0)
