"""Frames the HTML pages that the farm writes. Each is one file, which needs no script and no network."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --rule: #dde1e8; --paper: #fff;
  --bad: #c22a2a; --warn: #fff4d6 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --soft: #9aa4b4; --rule: #333b49;
  --paper: #151922; --bad: #ff7b7b; --warn: #40340f } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1080px; margin: 2rem auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .25rem } p { margin: .35rem 0 }
.soft, th { color: var(--soft) }
.warning { background: var(--warn); padding: .3rem .9rem; border-radius: 6px }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { font-weight: normal; border-bottom: 1px solid var(--rule) }"""


@dataclass(frozen=True)
class Frame:
    """Holds what one command's pages share: its name, and the style that it adds to the common one."""

    command: str
    style: str

    def page(self, title: str, body: Iterable[str]) -> str:
        """Return the whole page. The title is text, and the body is HTML."""
        parts = [
            self._signature,
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{escape(title)}</title><style>{_STYLE}{self.style}</style></head><body>",
            *body,
            "</body></html>\n",
        ]
        return "\n".join(parts)

    def may_replace(self, path: Path) -> bool:
        """Say whether the file is empty or one of this command's pages. Raises `OSError`."""
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(len(self._signature)) in {self._signature, ""}

    @property
    def _signature(self) -> str:
        return f'<!doctype html>\n<html lang="en"><head><meta name="generator" content="{self.command}">'
