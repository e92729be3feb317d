"""Where a config's farm keeps its state. Light to import, for the commands that talk to a running farm."""

from pathlib import Path

from farm.config.files import beside, read_config
from farm.config.problems import ConfigError, Problem

_OWNER_ONLY = 0o700


def state_dir_of(path: Path) -> Path:
    """The absolute state folder of the config at `path`. No other key is looked at. Raises `ConfigError`."""
    match read_config(path).get("farm", {}):
        case {"state_dir": str(written)} if written.strip() and written.strip().isprintable():
            return state_dir_from(written.strip(), path)
        case {"state_dir": _}:
            problem = Problem("farm.state_dir", 'must be the path of a folder, such as "state"')
        case dict():
            return state_dir_from(None, path)
        case _:
            problem = Problem("farm", "must be a table")
    raise ConfigError(path, [problem])


def state_dir_from(written: str | None, path: Path) -> Path:
    """The folder that a value of `farm.state_dir`, or the lack of one, means in the config at `path`."""
    return beside(path, written) if written else path.absolute().with_name(f"{path.stem}.state")


def make_state_dir(state_dir: Path) -> None:
    """Make it for its owner alone, unless it exists. Raises `OSError`."""
    state_dir.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
