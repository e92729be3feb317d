import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

from farm.cli import output
from farm.cli.entry import quick_status
from farm.cli.main import app
from tests.processes import eventually


def every_command(group=None, path=()):
    group = group or typer.main.get_command(app)
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if hasattr(command, "list_commands"):
            yield from every_command(command, (*path, name))
        else:
            yield pytest.param((*path, name), command, id=" ".join((*path, name)))


@pytest.mark.parametrize(("path", "command"), list(every_command()))
def test_every_command_has_an_example_and_takes_the_config_flag(path, command):
    assert f"farm {' '.join(path)}" in f"{command.help} {command.epilog}"
    assert any({"-c", "--config"} <= set(parameter.opts) for parameter in command.params)


def test_the_help_lists_every_command_once_under_its_topic():
    sections = re.findall(
        r"^(\w.*):\n((?:  .*\n)+)", CliRunner().invoke(app, ["--help"]).output, re.MULTILINE
    )
    listed = {heading: re.findall(r"^  (\w+)", rows, re.MULTILINE) for heading, rows in sections}
    assert listed["Chat"] == ["say", "tell", "cmd"]
    assert listed["Getting started"][0] == "demo"
    names = [name for names in listed.values() for name in names]
    assert sorted(names) == sorted({each.values[0][0] for each in every_command()})


def test_version():
    assert CliRunner().invoke(app, ["--version"]).output == f"acfarm {version('acfarm')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("farm rel", {"release", "reload"}),
        ("farm options s", {"set", "save"}),
        ("farm say --ch", {"--channel"}),
    ],
)
def test_the_shell_completes_commands_and_flags(typed, offered):
    words = {"_FARM_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    done = subprocess.run(
        [sys.executable, "-m", "farm"], env=os.environ | words, capture_output=True, text=True, check=True
    )
    assert set(done.stdout.split()) == offered


@pytest.mark.parametrize(
    ("on_terminal", "no_color", "plain"), [(True, "", False), (True, "1", True), (False, "", True)]
)
def test_output_is_plain_without_a_terminal_or_with_no_color(
    capsys, monkeypatch, on_terminal, no_color, plain
):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: on_terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    output.show(output.table(["Name"], [[output.cell("[red]Orla\x1b]0;title\x07", "green")]]))
    out = capsys.readouterr().out
    assert ("\x1b" not in out) is plain
    assert r"[red]Orla\x1b]0;title\x07" in out


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_wait_shows_progress_on_a_terminal_only(capsys, monkeypatch, on_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    monkeypatch.setattr(output, "QUIET_AT_FIRST", 0)
    monkeypatch.setenv("TERM", "xterm")
    with output.progress("waiting") as update:
        update("3 of 9 in the world")
        if on_terminal:
            eventually(lambda: "3 of 9 in the world (" in capsys.readouterr().err)
    assert (capsys.readouterr().err == "") is not on_terminal


@pytest.mark.parametrize(
    "words",
    [["status", "--help"], ["status", "-c"], ["--json", "status"], ["wait"], ["status", "-c", "none.toml"]],
)
def test_the_quick_status_leaves_everything_unusual_to_the_full_command_line(words, capsys):
    assert not quick_status(words)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("words", "way_out"), [("init", "--password-env"), ("characters delete orla Orla", "--yes")]
)
def test_a_command_that_would_ask_names_its_flag_when_standard_input_is_closed(tmp_path, words, way_out):
    program = "import sys, farm.cli.entry; sys.stdin = None; farm.cli.entry.main()"
    command = [sys.executable, "-c", program, *words.split(), "-c", tmp_path / "farm.toml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, way_out in done.stderr) == (2, True), done.stderr
