"""Python's garbage collector, set up for a process that is one farm. A collection stops every session.

By default a full one runs whenever a quarter of all objects are new, which in a crowd is every few seconds.
And since a crowd replaces objects without adding any, the young ones come late and take tens of milliseconds.
"""

import gc
import threading
import time

FULL_COLLECTION_INTERVAL = 600.0
_THRESHOLDS = (100, 2, 2**31 - 1)


def keep_collections_short() -> None:
    """From now on, young collections are frequent and small, and full ones go by the clock."""
    gc.freeze()
    gc.set_threshold(*_THRESHOLDS)
    threading.Thread(target=_collect_in_full, name="garbage", daemon=True).start()


def _collect_in_full() -> None:
    while True:
        time.sleep(FULL_COLLECTION_INTERVAL)
        gc.collect()
