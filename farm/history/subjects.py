"""Whom history can be asked about: those in the config, and those that have left it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from farm.config.problems import quoted, suggestion
from farm.config.targets import Directory, TargetError

_PART = re.compile(r"(?P<pool>.+)-(?P<number>[0-9]+)")


@dataclass(frozen=True)
class Subjects:
    """The config's directory, with the names that are known from elsewhere."""

    directory: Directory
    known_accounts: Iterable[str]
    known_fellowships: Iterable[str]

    def accounts(self, target: str) -> list[str]:
        """The labels that the target picks. Raises `TargetError`."""
        tags = {**dict.fromkeys(self.known_accounts, ()), **self.directory.tags}
        return replace(self.directory, tags=tags).resolve(target)

    def fellowships(self, name: str) -> list[str]:
        """The fellowship of that name, in any case, or the parts of that pool. Raises `TargetError`."""
        wanted = name.strip().casefold()
        known = list(dict.fromkeys(self.known_fellowships))
        found = [each for each in known if wanted in {each.casefold(), self._pool_of(each)}]
        found = found or [each for each in self.directory.fellowships if each.casefold() == wanted]
        if not found:
            way_out = suggestion(name, [*self.directory.fellowships, *known])
            raise TargetError(f"{quoted(name)} matches no fellowship{way_out}")
        return sorted(found, key=lambda each: (len(each), each))

    def _pool_of(self, name: str) -> str | None:
        part = None if name in self.directory.fellowships else _PART.fullmatch(name)
        return part["pool"].casefold() if part else None
