"""What the declared verbs need beyond their declarations: a table for the results, and `farm cmd`."""

from typing import Annotated

import typer

from farm.cli.conventions import refuse
from farm.cli.orders import Arguments, StaggerFlag, Target, View, order
from farm.cli.views.carried import render_carried
from farm.cli.views.magic import render_buffs, render_skills, render_spells
from farm.cli.views.results import render_look

VIEWS: dict[str, View] = {
    "buffs": render_buffs,
    "items.list": render_carried,
    "skills": render_skills,
    "spells": render_spells,
    "look": render_look,
}
"""By verb. Any other verb prints a line for each account."""

app = typer.Typer()


@order(app, "cmd", 'farm cmd orla "@pop"')
def cmd(
    target: Target,
    # Any number of words: the parser would quote the surplus ones, and those of `@passwd` are passwords.
    words: Annotated[list[str], typer.Argument(metavar="COMMAND", help="It begins with @.")],
    stagger: StaggerFlag = None,
) -> Arguments:
    """Send a server command and print the answer."""
    text = " ".join(words)
    if not text.startswith("@"):
        refuse('COMMAND: must begin with @, as in "@pop"; to speak, use `farm say`')
    return {"target": target, "text": text, "stagger": stagger}
