"""Three stops with short deadlines. `python -m tests.crashes` makes them all, with the real ones."""

from dataclasses import replace

from tests.crashes import hanging


def test_code_that_hangs_blocks_neither_control_nor_the_exit(tmp_path):
    hangs = replace(hanging.POOL, loading="reload"), hanging.DISPATCHER, hanging.START
    assert hanging.run(hangs, tmp_path, quick=True) == []
