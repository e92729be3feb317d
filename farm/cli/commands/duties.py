"""Commands that replace the config's duties, also after a restart: `follow`, `hunt`, `halt` and others."""

import typer

from farm.cli.orders import Target, Who, order

app = typer.Typer()


@order(app, "follow", 'farm follow fellowship:red "My Main"')
def follow(target: Target, who: Who) -> None:
    """Follow somebody in single file, in place of any other leader or route."""


@order(app, "hunt", "farm hunt fellowship:red")
def hunt(target: Target) -> None:
    """Hunt by the config's `hunt`, or else as `hunt = true` does. A follower goes on following."""


@order(app, "stay", "farm stay orla")
def stay(target: Target) -> None:
    """Stop following, hunting or running a route, and stand."""


@order(app, "halt", "farm halt all")
def halt(target: Target) -> None:
    """Stop all play at once: every duty, and every command that moves a character."""


@order(app, "auto", "farm auto all")
def auto(target: Target) -> None:
    """Go back to the config's duties, after `follow`, `hunt`, `stay`, `halt` or `route run`."""
