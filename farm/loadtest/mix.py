"""`--mix`: which share of the accounts does what."""

import re
from collections.abc import Mapping
from enum import StrEnum

from farm.config.problems import quoted, suggestion

_PART = re.compile(r"(?P<role>[^=]*?)\s*=\s*(?P<weight>[0-9]{1,9})\s*%?")


class Role(StrEnum):
    """What an account does once it is in the world."""

    IDLE = "idle"
    CHAT = "chat"
    FELLOWSHIP = "fellowship"
    RELOG = "relog"


def parse_mix(written: str) -> dict[Role, int]:
    """The weights in text such as `idle=60,chat=40`. Raises `ValueError`."""
    weights: dict[Role, int] = {}
    for part in map(str.strip, written.lower().split(",")):
        if not (found := _PART.fullmatch(part)):
            raise ValueError(f"{quoted(part)} is not a name and a whole number; write idle=60,chat=40")
        if found["role"] not in set(Role):
            choices = suggestion(found["role"], Role) or f"; there are {', '.join(Role)}"
            raise ValueError(f"unknown mix {quoted(found['role'])}{choices}")
        if (role := Role(found["role"])) in weights:
            raise ValueError(f"{role} is given twice")
        weights[role] = int(found["weight"])
    if not any(weights.values()):
        raise ValueError("every share is 0; at least one must be more")
    return weights


def share_out(weights: Mapping[Role, int], count: int) -> dict[Role, int]:
    """How many accounts each role gets. Those left over go to the largest remainders."""
    total = sum(weights.values())
    shares = {role: divmod(weights.get(role, 0) * count, total) for role in Role}
    left_over = count - sum(whole for whole, _ in shares.values())
    favoured = sorted(Role, key=lambda role: -shares[role][1])[:left_over]
    return {role: whole + (role in favoured) for role, (whole, _) in shares.items()}
