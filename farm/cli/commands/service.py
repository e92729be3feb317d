"""`farm service`: has the system start this farm, with nobody at a terminal."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, JsonFlag, fail, flag, refuse, refusing
from farm.cli.foreground import config_to_run
from farm.cli.output import print_json, print_line
from farm.config.files import make_state_dir
from farm.config.load import load_without_passwords
from farm.config.model import Config
from farm.config.problems import ConfigError
from farm.control.client import Client, NoFarmError
from farm.control.finding import find_state_dir
from farm.tools.service.systems import SYSTEMS, PathError, Service, ServiceError, this_system

_SET_BY_THE_SYSTEM = re.compile(
    r"HOME|PATH|USER|LOGNAME|SHELL|LANG|TMPDIR|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|USER(NAME|DOMAIN|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAMDATA|TE?MP"
)
_NO_VARIABLES = (
    "a service does not get your shell's environment variables, so the config must do without them: "
    "use a secrets file or password_file for password_env, webhook for webhook_env, "
    "and urls_file for urls_env"
)

app = typer.Typer(
    name="service",
    help="Start this farm at boot: systemd, launchd or Task Scheduler.",
    epilog="Example: farm service install",
    no_args_is_help=True,
)


@app.command(epilog="Example: farm service install -c ~/bots/farm.toml")
def install(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Have the system start this farm, now and from now on, and again after a failure."""
    loaded = _as_the_service_reads_it(config)
    service, log_file = SYSTEMS[this_system()](config), _log_file(loaded)
    with refusing(PathError):
        definition = service.definition(log_file)
    with _failing():
        make_state_dir(loaded.state_dir)
        log_file.parent.mkdir(parents=True, exist_ok=True)
        notes = service.install(definition)
        if running := _is_running(config):
            notes.append("The farm that is running was left alone. To hand over, stop it and install again.")
        else:
            service.start()
    if as_json:
        print_json(_about(service) | {"log_file": str(log_file), "started": not running, "notes": notes})
    else:
        done = "Installed" if running else "Installed and started"
        print_line(f"{done} {service.name}, in {service.file}", f"Its log is {log_file}", *notes)


@app.command(epilog="Example: farm service uninstall")
def uninstall(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Remove this farm's service. The config may be broken or gone."""
    service = SYSTEMS[this_system()](config)
    with _failing():
        if installed := service.file.exists():
            service.uninstall()
    if as_json:
        print_json(_about(service) | {"removed": installed})
    elif installed:
        still = " The farm is still running; `farm stop` ends it." if _is_running(config) else ""
        print_line(f"Removed {service.name}.{still}")
    else:
        print_line(f"No service is installed for {service.config}")


@app.command(epilog="Example: farm service show --system launchd")
def show(
    config: ConfigFlag = DEFAULT_CONFIG,
    system: Annotated[
        Literal["systemd", "launchd", "windows"] | None, flag("NAME", "Default: this machine's.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the service's definition, and change nothing. Needs no passwords."""
    log_file = _log_file(load_without_passwords(config))
    service = SYSTEMS[system or this_system()](config)
    with refusing(PathError):
        definition = service.definition(log_file)
    if as_json:
        details = {"log_file": str(log_file), "command": service.command(log_file), "definition": definition}
        print_json(_about(service) | {"installed": service.file.exists()} | details)
    else:
        sys.stdout.write(definition)


def _about(service: Service) -> dict[str, object]:
    system = next(name for name, kind in SYSTEMS.items() if isinstance(service, kind))
    return {"system": system, "name": service.name, "file": str(service.file), "config": str(service.config)}


def _log_file(config: Config) -> Path:
    return config.log_file or config.state_dir / "farm.log"


def _as_the_service_reads_it(path: Path) -> Config:
    """Load the config without the shell's variables. Behaviours read `os.environ` for themselves."""
    shells = {
        name: os.environ.pop(name) for name in list(os.environ) if not _SET_BY_THE_SYSTEM.fullmatch(name)
    }
    try:
        return config_to_run(path)
    except ConfigError as error:
        advice = [_NO_VARIABLES] if "environment variable" in str(error) else []
        refuse(*error.lines, *advice, "nothing was installed")
    finally:
        os.environ.update(shells)


def _is_running(config: Path) -> bool:
    with suppress(ConfigError, NoFarmError), Client(find_state_dir(config, lambda _: None)):
        return True
    return False


@contextmanager
def _failing() -> Iterator[None]:
    try:
        yield
    except ServiceError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}")
