"""Imports every topic, which makes its messages known. That is slow, and most commands need none."""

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
