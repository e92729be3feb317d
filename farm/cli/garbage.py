"""Python's garbage collector, set up for a process that is one farm. A collection stops every session.

By default a full one runs whenever a quarter of all objects are new, which in a crowd is every few seconds.
And since a crowd replaces objects without adding any, the young ones come late and take tens of milliseconds.
"""

import gc
import sys
import threading
import time

CHECK_INTERVAL = 600.0
GROWTH = 1.1
"""Sessions leave no cycles behind, so a full collection finds something only if the heap has grown."""
_THRESHOLDS = (100, 2, 2**31 - 1)


def keep_collections_short() -> None:
    """From now on, young collections are frequent and small, and a full one runs only when memory grows."""
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
    threading.Thread(target=_collect_what_grows, name="garbage", daemon=True).start()


def _collect_what_grows() -> None:
    # The first interval is for logging in, which is growth but no garbage.
    least = sys.maxsize
    while True:
        time.sleep(CHECK_INTERVAL)
        least = min(least, blocks := sys.getallocatedblocks())
        if blocks > GROWTH * least:
            gc.collect()
            least = sys.getallocatedblocks()
