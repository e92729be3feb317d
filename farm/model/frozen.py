"""The base of the families of immutable data: commands, signals, facts, messages and owners' states."""

from dataclasses import dataclass, field
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
@dataclass(frozen=True)
class Frozen:
    """Makes each subclass a frozen dataclass, which must then not be decorated as one."""

    def __init_subclass__(cls) -> None:
        # A generated repr would take the place of an inherited one that hides passwords.
        dataclass(frozen=True, repr=False)(cls)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={each!r}' for name, each in vars(self).items())})"
