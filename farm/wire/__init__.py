"""Bytes to typed messages and back, one module per topic. No I/O.

Importing the package imports every topic, so `decode` always knows every message.
"""

from farm.wire import (  # noqa: F401
    advancement,
    allegiance,
    appraisal,
    chat,
    combat,
    confirmations,
    creation,
    fellowship,
    items,
    login,
    magic,
    movement,
    objects,
    options,
    player,
    properties,
    recalls,
    turbine_chat,
    vendors,
)
