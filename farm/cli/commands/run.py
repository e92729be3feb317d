"""`farm run`: a farm in the foreground."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, fail, flag, seconds_in
from farm.cli.foreground import Foreground, StartInterrupted, config_to_run
from farm.cli.output import print_json, show
from farm.cli.views.status import failures, render_status, unmet
from farm.config.files import make_state_dir
from farm.control.lock import StartError

app = typer.Typer()


@app.command(epilog="Example: farm run --until-ready --timeout 2m")
def run(
    config: ConfigFlag = DEFAULT_CONFIG,
    until_ready: Annotated[
        bool, typer.Option("--until-ready", help="Print the status once the farm is ready, log off and exit.")
    ] = False,
    timeout: Annotated[
        str | None, flag("S", "Stop after this long, such as 90 or 2m, and exit 1 if not ready by then.")
    ] = None,
    retry_failed: Annotated[
        bool,
        typer.Option(
            "--retry-failed", help="Try again the accounts that a wrong password, a ban or a boot stopped."
        ),
    ] = False,
    as_json: JsonFlag = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log every change of state.")] = False,
    log_file: Annotated[
        Path | None, flag("FILE", "Log to this file as well, and rotate it. Default: log_file in [farm].")
    ] = None,
) -> None:
    """Run the farm in the foreground. Ctrl-C logs everyone off, and SIGHUP reloads the config."""
    seconds = seconds_in(timeout)
    foreground = Foreground(on_failed_start=partial(_announce_failed_start, config))
    try:
        with foreground.starting(config):
            # Until `starting` has begun, `farm wait` cannot see this process.
            import structlog  # noqa: PLC0415

            from farm.cli.log import start_logging  # noqa: PLC0415

            start_logging(logging.DEBUG if verbose else logging.INFO)
            if log_file:
                # Before the config is read: a service has no other place to say what is wrong with that.
                _open_log(log_file, "--log-file")
            loaded = config_to_run(config)
            if loaded.log_file and not log_file:
                _open_log(loaded.log_file, f"{config}: farm.log_file", loaded.state_dir)
    except StartInterrupted:
        fail("stopped before it had started", code=Exit.FAILED if until_ready else Exit.DONE)
    with foreground.running(loaded, retry_failed=retry_failed) as farm:
        structlog.get_logger().info(
            "started", accounts=len(loaded.accounts), state=str(loaded.state_dir), metrics=farm.metrics_url
        )
        for _ in foreground.beats(farm, seconds):
            if until_ready and ((status := farm.status())["ready"] or failures(status)):
                break
        judged = until_ready or (timeout is not None and not foreground.cut_short(farm))
        status = farm.status()
        if as_json:
            print_json(status)
        elif judged:
            show(render_status(status))
    if judged and not status["ready"]:
        fail(*(failures(status) or ["the farm did not become ready", *unmet(status)]))


def _open_log(path: Path, place: str, state_dir: Path | None = None) -> None:
    from farm.cli.log import log_to_file  # noqa: PLC0415

    try:
        if path.parent == state_dir:
            make_state_dir(path.parent)
        log_to_file(path)
    except OSError as error:
        raise StartError(
            f"{place}: cannot write to {path}: {error.strerror}; name a file in a folder of your own"
        ) from None


def _announce_failed_start(config: Path, cause: str) -> None:
    from farm.app import announce_failed_start  # noqa: PLC0415

    announce_failed_start(config, os.environ, cause)
