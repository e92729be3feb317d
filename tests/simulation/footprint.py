"""The collections anywhere in a running farm, whether or not anybody meant them as queues."""

import gc
from collections import Counter, deque

from farm.runtime.routes import routes_of
from farm.runtime.session import Session

_COLLECTIONS = (list, tuple, dict, set, frozenset, deque)
_OUTSIDE = ("farm.sim", "farm.config", "farm.wire")


def longest_collections(dispatcher):
    """Their lengths, by the name of the class that holds them."""
    longest, seen, waiting = Counter(), set(), [(dispatcher, "")]
    while waiting:
        thing, holder = waiting.pop()
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, Session):
            # Its routes are a constant of the program, with an entry for each kind of message.
            seen.update(map(id, routes_of(tuple(map(type, thing._parts)))))  # noqa: SLF001
        module = type(thing).__module__
        if isinstance(thing, _COLLECTIONS):
            longest[holder] = max(longest[holder], len(thing))
        elif module.startswith(("farm.", "actors.")) and not module.startswith(_OUTSIDE):
            holder = type(thing).__name__
        else:
            continue
        waiting += ((part, holder) for part in gc.get_referents(thing))
    return longest
