"""The 16-bit counters that put an object's updates in order.

See docs/internals/protocol/world.md, section 3.
"""

_HALF_RANGE = 0x7FFF


def is_newer(stamp: int, than: int) -> bool:
    """The counters wrap, so a great difference counts the other way round."""
    return stamp < than if abs(stamp - than) > _HALF_RANGE else stamp > than


def newest(first: int, second: int) -> int:
    """The later of the two."""
    return second if is_newer(second, than=first) else first
