"""A guide's configs, code and commands, taken out of its text."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDES = ROOT / "docs" / "guides"


class Guide:
    def __init__(self, name):
        self.text = (GUIDES / name).read_text(encoding="utf-8")

    def blocks(self, language):
        return re.findall(rf"^```{language}\n(.*?)^```", self.text, re.DOTALL | re.MULTILINE)

    def config(self, port):
        """Returns the guide's first config, for a server on another port."""
        return self.blocks("toml")[0].replace("port = 9000", f"port = {port}")

    def commands(self):
        """Returns each `farm` command's arguments, with the lines that the guide shows it printing."""
        found = []
        for block in self.blocks("(?:sh|console)"):
            for command in re.split(r"^(?:\$ )?farm ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                arguments, *shown = command.splitlines()
                found.append((arguments, shown))
        return found

    def command(self, containing):
        return next(each for each in self.commands() if containing in each[0])

    def follow(self, user, containing, code=0):
        """Runs the guide's first command that holds these words, and checks what it is shown to print."""
        arguments, shown = self.command(containing)
        output = user(arguments, code)
        for line in shown:
            assert " ".join(line.replace("...", "").split()) in output
        return output
