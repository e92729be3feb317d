"""Keys that are safe to type fast."""

from dataclasses import replace

from textual.binding import Binding, BindingType


def in_turn(*bindings: Binding) -> list[BindingType]:
    """These bindings, each run before the next key is looked at.

    An ordinary one runs after its key has bubbled up, when those typed behind it are already on their way to
    the old focus. On a slow link, `s` and then "dude" would log the account off.
    """
    return [replace(binding, priority=True) for binding in bindings]
