"""The command lines in the manual, the examples and `--help` mean the same in sh, cmd.exe and PowerShell."""

import re

import pytest

from tests.docs.guides import ROOT
from tests.farm.cli.test_main import every_command

# Single quotes are text to cmd.exe, which has no `\` to go on with a line. Windows PowerShell has no `&&`.
# The rest, some shell acts on.
UNQUOTED = re.compile(r"""['*?{}\\]|(?<!\S)@|\w[<>]\d|&&""")
QUOTED = re.compile(r"[$`]")
# No quoting of these suits every shell, and the manual says so: bash acts on both within double quotes.
ONLY_IN_SINGLE_QUOTES = re.compile(r"'[^']*[!$][^']*'")


def portable(line):
    parts = ONLY_IN_SINGLE_QUOTES.sub("", line.partition(" # ")[0]).split('"')
    return not any(map(UNQUOTED.search, parts[::2])) and not any(map(QUOTED.search, parts[1::2]))


def command_lines():
    for path in (ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.*")):
        text = path.read_text(encoding="utf-8")
        for block in re.findall(r"^```\w*\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            yield from re.findall(r"^(?:\$ )?(farm .*)", block, re.MULTILINE)
        yield from re.findall(r"`(farm [^`\n]*)`", text.replace(r"\|", "|"))
    for each in every_command():
        command = each.values[1]
        yield from re.findall(r"Examples?:\s+(farm .*)", f"{command.help}\n{command.epilog}")


@pytest.mark.parametrize("words", ["'My Main'", "hand*", "@pop", "--fail-if p95>5s", "--count 1 \\", '"$5"'])
def test_what_a_shell_would_change_is_noticed(words):
    assert not portable(f"farm say {words}")


def test_every_command_line_suits_every_shell():
    lines = list(command_lines())
    assert len(lines) > 100
    assert [line for line in lines if not portable(line)] == []
