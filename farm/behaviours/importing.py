"""Imports a behaviour's file and the modules beside it, without putting their folder on `sys.path`.

A folder becomes a package with a private name, and its modules get an `__import__` that looks there. So a
`ledger.py` hides no other folder's, and no installed module from the farm or a library.
"""

import builtins
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec, resolve_name, spec_from_file_location
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

_numbers = count(1)
_folders: dict[tuple[Path, Path], "_Folder"] = {}


def import_file(path: Path, config_folder: Path) -> ModuleType:
    """Return a file's module. It is run again only if it, or a file that it imports, has been edited."""
    return _folder(path.parent, config_folder).import_file(path)


def import_named(name: str, config_folder: Path) -> ModuleType:
    """Return an installed module, or else one beside the config."""
    if _is_installed(name.partition(".")[0]):
        return import_module(name)
    return import_module(_folder(config_folder, config_folder).resolve(name))


def forget_files() -> None:
    """Have every file run anew at its next import, as in a new process. Running code keeps what it has."""
    _folders.clear()


def _folder(path: Path, config_folder: Path) -> "_Folder":
    invalidate_caches()
    key = path.resolve(), config_folder.resolve()
    if key not in _folders or not _folders[key].drop_edited():
        _folders[key] = _Folder(*key)
    return _folders[key]


def _is_installed(name: str, places: Sequence[str] = ()) -> bool:
    """Whether Python finds it unaided. A plain folder in one of `places` does not count."""
    if name in sys.modules:
        return True
    if (spec := find_spec(name)) is None or spec.origin:
        return spec is not None
    return any(
        str(Path(each).resolve().parent) not in places for each in spec.submodule_search_locations or ()
    )


class _Folder:
    """One folder's package, and the finder of its modules."""

    def __init__(self, path: Path, config_folder: Path) -> None:
        self.builtins = vars(builtins) | {"__import__": self._import}
        self.sources: dict[str, tuple[Path, bytes]] = {}
        """What each module was made from."""
        self.running: set[str] = set()
        self._name = f"_behaviours_{next(_numbers)}"
        self._places = [str(path), str(config_folder)]
        self._files: dict[str, Path] = {}
        self._importers: defaultdict[str, set[str]] = defaultdict(set)
        package = ModuleSpec(self._name, None, is_package=True)
        package.submodule_search_locations = self._places
        sys.modules[self._name] = module_from_spec(package)
        sys.meta_path.insert(0, self)

    def import_file(self, path: Path) -> ModuleType:
        name = f"{self._name}.{path.stem.replace('.', '_')}"
        self._files[name] = path
        return import_module(name)

    def resolve(self, name: str, importer: str = "") -> str:
        """The name under which to import: a module beside the file, an installed one, or any other here."""
        top = name.partition(".")[0]
        private = f"{self._name}.{top}"
        # A behaviour in redis.py that imports redis does not mean itself.
        if top == "farm" or (private == importer and _is_installed(top)):
            return name
        if (beside := PathFinder.find_spec(top, self._places[:1])) and beside.origin:
            # What a test has imported, and may have patched, stays one module.
            imported = getattr(sys.modules.get(top), "__file__", None)
            here = not (imported and Path(imported).resolve() == Path(beside.origin).resolve())
        else:
            here = (
                not _is_installed(top, self._places) and PathFinder.find_spec(top, self._places) is not None
            )
        return f"{self._name}.{name}" if here else name

    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{self._name}."):
            return None
        file = self._files.get(name)
        spec = spec_from_file_location(name, file) if file else PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self)
        self._importers[name.rpartition(".")[0]].add(name)
        return spec

    def drop_edited(self) -> bool:
        """Forget the edited modules and all that import them. False if one hangs, and so holds its name."""
        edited = [name for name, (path, source) in list(self.sources.items()) if _read(path) != source]
        if self.running.intersection(edited):
            return False
        while edited:
            name = edited.pop()
            edited += self._importers.pop(name, ())
            self.sources.pop(name, None)
            package, _, attribute = name.rpartition(".")
            if sys.modules.pop(name, None) and package in sys.modules:
                vars(sys.modules[package]).pop(attribute, None)
        return True

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,  # noqa: A002 - as `__import__` names them
        locals: Mapping[str, Any] | None = None,  # noqa: A002
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer, package = ((globals or {}).get(key, "") for key in ("__name__", "__package__"))
        full = resolve_name("." * level + name, package) if level else self.resolve(name, importer)
        if full.partition(".")[0] != self._name:
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        for each in (full, *(f"{full}.{member}" for member in fromlist or ())):
            self._importers[each].add(importer)
        module = builtins.__import__(full, fromlist=fromlist or ())
        return module if fromlist else sys.modules[f"{self._name}.{name.partition('.')[0]}"]


def _read(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


class _Loader(SourceFileLoader):
    """Runs a file from its text. Cached bytecode could miss an edit that was made within a second."""

    def __init__(self, name: str, path: str, folder: _Folder) -> None:
        super().__init__(name, path)
        self._folder = folder

    def exec_module(self, module: ModuleType) -> None:
        source = self.get_data(self.path)
        self._folder.sources[self.name] = Path(self.path), source
        vars(module)["__builtins__"] = self._folder.builtins
        self._folder.running.add(self.name)
        try:
            exec(compile(source, self.path, "exec"), vars(module))  # noqa: S102
        finally:
            self._folder.running.discard(self.name)
