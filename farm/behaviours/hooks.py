"""Finds the methods of a behaviour that were meant as hooks, but would not work as such."""

import inspect
import re
from collections.abc import Iterator
from difflib import get_close_matches
from types import CodeType, FunctionType

from farm.api import Behaviour

HOOKS = {
    name: list(inspect.signature(method).parameters)
    for name, method in vars(Behaviour).items()
    if name.startswith("on_")
}
"""Each hook's parameters."""

_LIKE_A_HOOK = re.compile(r"_*[oO]n[_A-Z]")


def doubts_about(cls: type[Behaviour]) -> Iterator[str]:
    """A warning for each such method. One that the class itself mentions, as a timer's callback, is none."""
    own = {
        name: member
        for base in reversed(cls.__mro__)
        if base not in Behaviour.__mro__
        for name, member in vars(base).items()
        if inspect.isroutine(member)
    }
    bodies = [getattr(inspect.unwrap(member), "__code__", None) for member in own.values()]
    mentioned = {name for code in bodies if code for name in _names_in(code)}
    for name, member in own.items():
        if name in HOOKS:
            if inspect.isfunction(member) and (fault := _fault_of(name, member)):
                yield f"{name} {fault}; write def {name}({', '.join(HOOKS[name])})"
        elif name not in mentioned and (way_out := _way_out(name)):
            yield f"{name} is not a hook, so the farm never calls it; {way_out}"


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _fault_of(hook: str, method: FunctionType) -> str | None:
    # A decorator may supply arguments of its own.
    signature = inspect.signature(method, follow_wrapped=False)
    try:
        given = signature.bind(*HOOKS[hook]).arguments
    except TypeError:
        return "has the wrong parameters"
    if given.get("bot", "bot") != "bot":
        return "has its parameters in the wrong order"
    if inspect.isgeneratorfunction(method) or inspect.isasyncgenfunction(method):
        return "has a yield, so its body never runs"
    return None


def _way_out(name: str) -> str | None:
    like_a_hook = _LIKE_A_HOOK.match(name)
    by_letters = {hook.replace("_", ""): hook for hook in HOOKS}
    letters = name.replace("_", "").casefold()
    if near := get_close_matches(letters, by_letters, n=1, cutoff=0.7 if like_a_hook else 0.9):
        return f'did you mean "{by_letters[near[0]]}"?'
    return f"the hooks are {', '.join(HOOKS)}" if like_a_hook else None
