import subprocess
import sys

_OLD_CYCLE = """
import gc, threading, weakref
from farm.cli import garbage

class Node: ...

garbage.FULL_COLLECTION_INTERVAL = 0.01
garbage.keep_collections_short()
node, freed = Node(), threading.Event()
node.itself = node
weakref.finalize(node, freed.set)
gc.collect()
del node
print(freed.wait(20))
"""


def test_an_old_cycle_is_still_collected():
    """In a process of its own, since the collector's settings are global."""
    done = subprocess.run([sys.executable, "-c", _OLD_CYCLE], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "True"
