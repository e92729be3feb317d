"""`farm notify`: tries the URLs of `[notify]`."""

import os
from dataclasses import asdict

import typer

from farm.cli.conventions import DEFAULT_CONFIG, ConfigFlag, Exit, JsonFlag, refuse
from farm.cli.output import print_json, print_line, progress
from farm.config.load import load_for_notifying
from farm.notify.delivery import try_each
from farm.notify.destinations import check_destinations
from farm.notify.message import Message

_EXAMPLE = "Example: farm notify test"

app = typer.Typer(name="notify", help="Try the farm's notifications.", epilog=_EXAMPLE, no_args_is_help=True)


@app.command("test", epilog=_EXAMPLE)
def send_test(config: ConfigFlag = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Send one message to each URL of [notify], and say how that went. Needs no running farm."""
    notify = load_for_notifying(config, os.environ, check_destinations).notify
    if notify is None:
        refuse(f'{config}: there is no [notify] table; add one, with urls_env, urls_file or urls = ["..."]')
    body = f"Messages from this farm reach you here. It tells of: {', '.join(notify.on) or 'nothing'}."
    with progress("sending"):
        attempts = try_each(notify.urls, Message(f"Test ({config.name})", body, "info"))
    if as_json:
        print_json({"results": [{"url": number} | asdict(each) for number, each in enumerate(attempts, 1)]})
    else:
        for number, each in enumerate(attempts, 1):
            print_line(f"URL {number} ({each.service}): {'' if each.ok else 'failed: '}{each.detail}")
    if not all(each.ok for each in attempts):
        raise typer.Exit(Exit.FAILED)
