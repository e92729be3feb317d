"""The file beside `tally.py`."""


def one_more(count):
    return (count or 0) + 1
