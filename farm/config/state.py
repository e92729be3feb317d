"""Where a config's farm keeps its state. Light to import, for the commands that talk to a running farm."""

from collections.abc import Mapping
from pathlib import Path

from farm.config.files import beside, read_config
from farm.config.problems import ConfigError, Problem


def state_dir_of(path: Path) -> Path:
    """The absolute state folder of the config at `path`. No other key is looked at. Raises `ConfigError`."""
    return state_dir_in(read_config(path), path)


def state_dir_in(document: Mapping[str, object], path: Path) -> Path:
    """The same, for a config that has been read."""
    farm = document.get("farm", {})
    if not isinstance(farm, dict):
        raise ConfigError(path, [Problem("farm", "must be a table")])
    written = farm.get("state_dir", f"{path.stem}.state")
    if not isinstance(written, str) or not written.strip() or not written.isprintable():
        raise ConfigError(path, [Problem("farm.state_dir", 'must be the path of a folder, such as "state"')])
    return beside(path, written)
