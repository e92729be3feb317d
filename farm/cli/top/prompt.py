"""The line at the bottom of the screen, and the things that it can ask for."""

from dataclasses import dataclass, replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from farm.cli.output import cell
from farm.cli.top.feed import Tell
from farm.model.commands.chat import CHANNELS, Channel


@dataclass(frozen=True)
class Filtering:
    """Words to narrow the accounts by."""

    label = "Filter:"


@dataclass(frozen=True)
class Speaking:
    """Something to say."""

    account: str
    character: str
    channel: Channel

    @property
    def label(self) -> str:
        return f"{self.character} [{self.channel}]:"


@dataclass(frozen=True)
class Answering:
    """An answer to this tell, whatever others arrive while it is typed."""

    tell: Tell

    @property
    def label(self) -> str:
        return f"{self.tell.character} tells {self.tell.sender}:"


@dataclass(frozen=True)
class Finding:
    """Words to search every character's items by."""

    label = "Find items:"


Question = Filtering | Finding | Speaking | Answering


class Prompt(Horizontal):
    """The input line, hidden until it has a `question`. Afterwards it gives the focus to `home`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "turn(1)", "Next channel"),
        Binding("shift+tab", "turn(-1)", "Previous"),
        Binding("escape", "cancel", "Cancel"),
    ]

    @dataclass
    class Closed(Message):
        """The prompt has closed. `text` is None if the user backed out."""

        question: Question
        text: str | None

    def __init__(self, home: Widget) -> None:
        super().__init__()
        self.question: Question | None = None
        self._home = home

    def compose(self) -> ComposeResult:
        yield Static(markup=False)
        yield Input(compact=True, select_on_focus=False)

    def ask(self, question: Question, text: str = "") -> None:
        self._pose(question)
        self.display = True
        line = self.query_one(Input)
        line.value, line.cursor_position = text, len(text)
        self.screen.set_focus(line)

    def check_action(self, action: str, _parameters: tuple[object, ...]) -> bool:
        return action != "turn" or isinstance(self.question, Speaking)

    def action_turn(self, step: int) -> None:
        if isinstance(self.question, Speaking):
            channel = CHANNELS[(CHANNELS.index(self.question.channel) + step) % len(CHANNELS)]
            self._pose(replace(self.question, channel=channel))

    def action_cancel(self) -> None:
        self._close(None)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._close(event.value)

    def _pose(self, question: Question) -> None:
        self.question = question
        self.query_one(Static).update(cell(question.label))

    def _close(self, text: str | None) -> None:
        if self.question:
            self.post_message(self.Closed(self.question, text))
        self.question, self.display = None, False
        self.screen.set_focus(self._home)
