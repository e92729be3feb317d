"""The longest collection anywhere in a running farm, whether or not anybody meant it as a queue."""

import gc
from collections import deque

_COLLECTIONS = (list, tuple, dict, set, frozenset, deque)
_OUTSIDE = ("farm.sim", "farm.config", "farm.wire")


def longest_collection(dispatcher):
    """Its length, and the name of the class that holds it."""
    longest, seen, waiting = (0, ""), set(), [(dispatcher, "")]
    while waiting:
        thing, holder = waiting.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        module = type(thing).__module__
        if isinstance(thing, _COLLECTIONS):
            longest = max(longest, (len(thing), holder))
        elif module.startswith(("farm.", "actors.")) and not module.startswith(_OUTSIDE):
            holder = type(thing).__name__
        else:
            continue
        waiting += ((part, holder) for part in gc.get_referents(thing))
    return longest
