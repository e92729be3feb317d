"""`farm top`: the command that opens the live console."""

import sys

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, fail
from farm.cli.loading import state_dir_or_exit
from farm.cli.remote import exit_on_refusal

app = typer.Typer()


@app.command(epilog="Example: farm top -c farm-demo/farm.toml")
def top(config: ConfigFlag = DEFAULT_CONFIG) -> None:
    """Watch and steer the running farm on a live screen."""
    state_dir = state_dir_or_exit(config)
    if not _on_terminal():
        fail(Exit.BAD_INPUT, "farm top needs a terminal; in a script, use `farm status` or `farm events`")
    # `farm --help` imports this module, and should not wait for Textual.
    from farm.cli.top.app import Top  # noqa: PLC0415
    from farm.cli.top.link import Link  # noqa: PLC0415

    with exit_on_refusal():
        link = Link(state_dir)
    with link:
        screen = Top(link)
        screen.run()
    raise typer.Exit(screen.return_code or Exit.DONE)


def _on_terminal() -> bool:
    """Whether all three streams are a terminal. Textual draws on standard error."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
