"""A table that is cheap to keep current.

Textual's `DataTable` draws every visible cell anew when one changes, and takes quadratic time to remove rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from farm.cli.output import cell, printable

_GAP = 2
_HEADING_LINES = 1
_SIDEWAYS_STEP = 20


class Cell(NamedTuple):
    """A cell of any text. It passes no markup parser, and its control characters are spelt out."""

    text: str = ""
    style: str = ""
    flush_right: bool = False


Row = tuple[Cell, ...]


def in_turn(*bindings: Binding) -> list[BindingType]:
    """These bindings, each run before the next key is looked at.

    An ordinary one runs after its key has bubbled up, when those typed behind it are already on their way to
    the old focus. On a slow link, `s` and then "dude" would log the account off.
    """
    return [replace(binding, priority=True) for binding in bindings]


class Grid(ScrollView, can_focus=True):
    """Rows under a fixed heading. The selection stays with its key, wherever that row moves."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"grid--heading", "grid--selected"}
    BINDINGS = in_turn(
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "leap(-1)", show=False),
        Binding("end", "leap(1)", show=False),
        Binding("left", "pan(-1)", show=False),
        Binding("right", "pan(1)", show=False),
    )

    class Moved(Message):
        """The user has selected another row."""

    def __init__(self, name: str) -> None:
        super().__init__(id=name)
        self._title = ""
        self._heading: Row = ()
        self._keys: list[str] = []
        self._rows: Mapping[str, Row] = {}
        self._widths: list[int] = []
        self._cursor = 0

    @property
    def selected(self) -> str | None:
        return self._keys[self._cursor] if self._keys else None

    def show(self, heading: Row, rows: Mapping[str, Row]) -> None:
        """Replace the contents. Only the lines that differ are drawn again."""
        selected, before = self.selected, self._visible_lines()
        changed = [row for key, row in rows.items() if row != self._rows.get(key)]
        self._heading, self._keys, self._rows = heading, list(rows), rows
        self._cursor = (
            self._keys.index(selected) if selected and selected in rows else self._clamp(self._cursor)
        )
        self._widen([heading, *changed])
        width = sum(each + _GAP for each in self._widths if each) - _GAP
        self.virtual_size = Size(width, len(rows) + _HEADING_LINES)
        for y, (old, new) in enumerate(zip(before, self._visible_lines(), strict=True)):
            if old != new:
                self.refresh(Region(0, y, self.size.width, 1))

    def entitle(self, title: str) -> None:
        """Set the title if it differs. Textual would redraw the whole widget even for the same one."""
        if title != self._title:
            self._title, self.border_title = title, cell(title)

    def select(self, key: str) -> None:
        """Move to this row, if it is there, and bring it into view."""
        if key in self._rows:
            self._move_to(self._keys.index(key))

    def action_step(self, rows: int) -> None:
        self._move_to(self._cursor + rows)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * self._page)

    def action_leap(self, direction: int) -> None:
        self.action_step(direction * len(self._keys))

    def action_pan(self, direction: int) -> None:
        self.scroll_relative(x=direction * _SIDEWAYS_STEP, animate=False)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and (index := self._index_at(offset.y)) is not None:
            self._move_to(index)

    def render_line(self, y: int) -> Strip:
        row, part = self._line_at(y)
        base = self.get_component_rich_style(part) if part else self.rich_style
        segments = []
        for each, width in zip(row, self._widths, strict=False):
            if not width:
                continue
            text = printable(each.text)
            padding = " " * (width - cell_len(text))
            padded = padding + text if each.flush_right else text + padding
            segments.append(Segment(padded + " " * _GAP, base + Style.parse(each.style)))
        left = self.scroll_offset.x
        return Strip(segments).crop_extend(left, left + self.size.width, base)

    @property
    def _page(self) -> int:
        return max(1, self.scrollable_content_region.height - _HEADING_LINES)

    def _index_at(self, y: int) -> int | None:
        index = self.scroll_offset.y + y - _HEADING_LINES
        return index if y >= _HEADING_LINES and index < len(self._keys) else None

    def _line_at(self, y: int) -> tuple[Row, str | None]:
        """The cells of a line on the screen, and its component class."""
        if y < _HEADING_LINES:
            return self._heading, "grid--heading"
        if (index := self._index_at(y)) is None:
            return (), None
        return self._rows[self._keys[index]], "grid--selected" if index == self._cursor else None

    def _visible_lines(self) -> list[tuple[Row, str | None]]:
        return [self._line_at(y) for y in range(self.size.height)]

    def _widen(self, rows: Sequence[Row]) -> None:
        """Widen the columns to fit. They never shrink, or they would jump with each change of state."""
        widths = [
            max(cell_len(printable(each.text)) for each in column) for column in zip(*rows, strict=True)
        ]
        widths = list(map(max, widths, self._widths or widths))
        if widths != self._widths:
            self._widths = widths
            self.refresh()

    def _clamp(self, index: int) -> int:
        return max(0, min(index, len(self._keys) - 1))

    def _move_to(self, index: int) -> None:
        self._cursor = self._clamp(index)
        top = min(self._cursor, max(self.scroll_offset.y, self._cursor - self._page + 1))
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())
