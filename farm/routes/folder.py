"""Keeps routes in a folder, one file for each. A name matches in any case, on every system."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from farm.config.files import UnreadableError, beside, read_text, replacing
from farm.config.model import Config
from farm.config.problems import quoted, suggestion
from farm.config.values import composed, plain_text
from farm.play.steps import Route
from farm.routes.text import parse_route

SUFFIX = ".route"
LONGEST_NAME = 80

_NOT_IN_A_FILE_NAME = re.compile(r'[/\\:*?"<>|]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\..*)?", re.IGNORECASE)


class RouteError(Exception):
    """A route that cannot be read or written. The text names the file, and is for the user."""


def route_name(written: str) -> str:
    """Check that a new route's name can be a file's on every system. Raises `ValueError`."""
    name = plain_text(composed(written.strip()))
    if unfit := _NOT_IN_A_FILE_NAME.search(name):
        raise ValueError(f"cannot hold {unfit[0]}, since it names a file")
    if name.startswith(".") or _WINDOWS_DEVICE.fullmatch(name):
        raise ValueError("cannot begin with a dot, or be one of Windows's devices, such as CON")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"is {len(name)} characters long, and the most is {LONGEST_NAME}")
    return name


@dataclass(frozen=True)
class RouteFolder:
    """The folder need not exist until a route is saved. Each method can raise `RouteError`."""

    root: Path

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(beside(config.path, config.routes))

    def path(self, name: str) -> Path:
        """The route's file, or the one that it would have."""
        return self._files().get(_key(name), self.root / f"{name}{SUFFIX}")

    def load(self, name: str) -> Route:
        if isinstance(found := self.try_load(name), str):
            raise RouteError(found)
        return found

    def try_load(self, name: str) -> Route | str:
        """Return the route, or why it cannot be had. This never raises."""
        try:
            files = self._files()
        except RouteError as error:
            return str(error)
        if path := files.get(_key(name)):
            return _read(path)
        # The shell completes a route's name to its file's.
        meant = _key(Path(name).name).removesuffix(SUFFIX)
        way_out = suggestion(meant, files) or "; make it with `farm route record` or `farm route import`"
        return f"there is no route {quoted(name)} in {self.root}{way_out}"

    def load_all(self) -> list[Route | str]:
        """Return each file's route, or what is wrong with the file, in the order of their names."""
        return [*map(_read, self._files().values())]

    def save(self, name: str, text: str, *, force: bool) -> bool:
        """Write the file, unless it has that text. Return whether it was written."""
        path = self.path(name)
        try:
            if path.is_file() and not force:
                if path.read_bytes() == text.encode():
                    return False
                raise RouteError(f"{path} exists, and differs; --force replaces it")
            self.root.mkdir(parents=True, exist_ok=True)
            with replacing(path, private=False) as draft:
                draft.write_bytes(text.encode())
        except OSError as error:
            raise RouteError(f"{path} cannot be written: {error.strerror}") from None
        return True

    def _files(self) -> dict[str, Path]:
        try:
            paths = [path for path in self.root.iterdir() if path.suffix.lower() == SUFFIX and path.is_file()]
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise RouteError(f"{self.root} cannot be read: {error.strerror}; check `farm.routes`") from None
        # macOS leaves a hidden `._NAME` beside each file on a share.
        return dict(sorted((_key(path.stem), path) for path in paths if not path.name.startswith(".")))


def _key(name: str) -> str:
    return composed(name).casefold()


def _read(path: Path) -> Route | str:
    try:
        return parse_route(composed(path.stem), read_text(path))
    except UnreadableError as error:
        return f"{path}: {error}"
