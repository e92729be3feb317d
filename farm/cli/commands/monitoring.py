"""`farm monitoring`: the files that set up Prometheus and Grafana."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, refuse, refusing
from farm.cli.output import for_the_shell, print_line, printable
from farm.config.load import load_without_passwords
from farm.config.values import metrics_address
from farm.tools.monitoring.stack import COMPOSE_FILE, PROMETHEUS_CONFIG, differing, stack_files, write_files

_EXAMPLE = "Example: farm monitoring init monitoring"

app = typer.Typer(
    name="monitoring", help="Set up Prometheus and Grafana.", epilog=_EXAMPLE, no_args_is_help=True
)


@app.command(epilog=_EXAMPLE)
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the files.")],
    config: ConfigFlag = DEFAULT_CONFIG,
    desktop: Annotated[
        bool,
        typer.Option(
            "--desktop/--engine",
            help="Write for Docker Desktop, or for Docker Engine. Default: --engine on Linux only.",
            show_default=False,
        ),
    ] = sys.platform != "linux",
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Write Prometheus, Grafana, Alertmanager and Compose files for a farm here. Needs no passwords."""
    files = stack_files(printable(config.stem), _metrics_or_exit(config), desktop=desktop)
    try:
        if (changed := differing(folder, files)) and not force:
            refuse(
                *(f"{path}: differs from what would be written" for path in changed),
                "nothing was written; choose another folder, or replace these with --force",
            )
        write_files(folder, files)
    except OSError as error:
        refuse(f"{error.filename or folder}: {error.strerror}; choose another folder")

    compose = for_the_shell("docker", "compose", "-f", str(folder / COMPOSE_FILE), "up", "-d")
    paths = f"--config.file={folder / PROMETHEUS_CONFIG}", f"--storage.tsdb.path={folder / 'data'}"
    print_line(f"Wrote {len(files)} files to {folder}. Run this, then open http://127.0.0.1:3000:")
    print_line(f"  {compose}")
    print_line("Or, for Prometheus alone and without Docker:")
    print_line(f"  {for_the_shell('prometheus', *paths, '--web.listen-address=127.0.0.1:9090')}")
    print_line(f"To get alerts in Discord or Slack, see the samples in {folder / 'alertmanager'}.")


def _metrics_or_exit(path: Path) -> tuple[str, int]:
    """Where `farm run` would serve metrics, if it were started here."""
    address = load_without_passwords(path).metrics
    place = f"{path}: farm.metrics"
    if override := os.environ.get("FARM_METRICS", "").strip():
        place = "FARM_METRICS"
        with refusing(ValueError, place=place):
            address = metrics_address(override)
    if address is None or address[1] == 0:
        cause = "metrics are off" if address is None else "port 0 is another port on each run"
        refuse(f'{place}: {cause}; Prometheus needs a fixed address, such as "127.0.0.1:9464"')
    return address
