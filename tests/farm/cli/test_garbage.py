import subprocess
import sys

_OLD_CYCLES = """
import gc, threading, time, weakref
from farm.cli import garbage

class Node: ...

checks, sleep = threading.Semaphore(0), time.sleep
time.sleep = lambda _: (checks.release(), sleep(0.001))
garbage.keep_collections_short()

def after_three_checks():
    while checks.acquire(blocking=False):
        pass
    for _ in range(3):
        assert checks.acquire(timeout=20)

after_three_checks()
node, freed = Node(), threading.Event()
node.itself = node
weakref.finalize(node, freed.set)
gc.collect()
del node
after_three_checks()
print(freed.is_set())
growth = [object() for _ in range(1_000_000)]
print(freed.wait(20))
"""


def test_an_old_cycle_is_collected_once_memory_has_grown_and_no_sooner():
    """In a process of its own, since the collector's settings are global."""
    done = subprocess.run([sys.executable, "-c", _OLD_CYCLES], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "True"]
