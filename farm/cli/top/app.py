"""The screen and its keys."""

from dataclasses import replace
from datetime import UTC, datetime, tzinfo

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.widgets import Footer, Input, RichLog, Static

from farm.cli.output import cell
from farm.cli.top.feed import stamped
from farm.cli.top.grid import Grid, in_turn
from farm.cli.top.link import FIND, Link, Order, Outcome
from farm.cli.top.map import Map
from farm.cli.top.prompt import Answering, Filtering, Finding, Prompt, Speaking
from farm.cli.top.tables import FELLOWSHIP_HEADING, Account, View, fellowship_rows, particulars
from farm.cli.views.status import summary
from farm.model.commands.chat import Channel
from farm.model.wording import zone_named

FRAME_INTERVAL = 0.1
LINES_PER_FRAME = 25
SCROLLBACK = 2000
_SIDE_BY_SIDE_WIDTH = 120


class Top(App[None]):
    """Shows what `link` collects. Nothing here waits, and the farm's text is always a `cell` or `Cell`."""

    TITLE = "farm top"
    CSS_PATH = "top.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "#accounts"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (_SIDE_BY_SIDE_WIDTH, "wide")]  # noqa: RUF012
    BINDINGS = in_turn(
        Binding("u", "steer('up')", "Up"),
        Binding("d", "steer('down')", "Down"),
        Binding("r", "steer('release')", "Release"),
        Binding("e", "steer('resume')", "Resume"),
        Binding("s", "say", "Say"),
        Binding("a", "answer", "Answer"),
        Binding("t", "go_to_tell", show=False),
        Binding("m", "map", "Map"),
        Binding("i", "steer('items.list')", show=False),
        Binding("f", "find", "Find"),
        Binding("plus,equals_sign", "zoom(1)", show=False),
        Binding("minus", "zoom(-1)", show=False),
        Binding("slash", "filter", "Filter"),
        Binding("o", "sort", "Sort"),
        Binding("O", "reverse", show=False),
        Binding("escape", "unfilter", show=False),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False),
    )

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._shown = link.latest
        self._view = View()
        self._channel: Channel = "local"
        self._summary = Static(id="summary", markup=False)
        self._accounts = Grid("accounts")
        self._map = Map()
        self._particulars = Static(id="particulars", markup=False)
        self._fellowships = Grid("fellowships")
        self._live = RichLog(id="live", max_lines=SCROLLBACK, min_width=1, wrap=True, auto_scroll=False)
        self._result = Static(id="result", markup=False)
        self._prompt = Prompt(home=self._accounts)

    def compose(self) -> ComposeResult:
        yield self._summary
        yield Container(self._accounts, self._map, id="upper")
        yield self._particulars
        yield Container(self._fellowships, self._live, id="panes")
        yield Container(self._prompt, self._result, id="bottom")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._fellowships.entitle("Fellowships")
        self._live.border_title = "Live"
        self._live.anchor()
        self._draw_status()
        self.set_interval(FRAME_INTERVAL, self._collect)

    def check_action(self, action: str, _parameters: tuple[object, ...]) -> bool:
        return self._prompt.question is None or action == "quit"

    def on_descendant_focus(self) -> None:
        """Give the focus back to an open prompt, which a click elsewhere would leave deaf."""
        if self._prompt.question:
            self._prompt.query_one(Input).focus()

    def on_grid_moved(self) -> None:
        self._draw_particulars()

    def on_input_changed(self, event: Input.Changed) -> None:
        if isinstance(self._prompt.question, Filtering):
            self._look(replace(self._view, filter=event.value))

    def on_prompt_closed(self, event: Prompt.Closed) -> None:
        match event.question, event.text:
            case Filtering(), text:
                self._look(replace(self._view, filter=text or ""))
            case Finding(), str(text) if text.strip():
                self._send(Order(FIND, "all", {"text": text}))
            case Speaking(account, _, channel), str(text) if text.strip():
                self._channel = channel
                self._send(Order("say", account, {"text": text, "channel": channel}))
            case Answering(tell), str(text) if text.strip():
                self._send(Order("tell", tell.account, {"name": tell.sender, "text": text}))

    def action_steer(self, command: str) -> None:
        if account := self._selected_or_complain():
            self._send(Order(command, account["account"], {}))

    def action_say(self) -> None:
        if account := self._speaker_or_complain():
            self._prompt.ask(Speaking(account["account"], account["character"]["name"], self._channel))

    def action_answer(self) -> None:
        if account := self._speaker_or_complain():
            name, tell = account["character"]["name"], self._link.feed.last_tell(account["account"])
            if tell and tell.character == name:
                self._prompt.ask(Answering(tell))
            else:
                self._complain(f"{name} has no tell to answer; t selects whoever got the last one")

    def action_go_to_tell(self) -> None:
        if (tell := self._link.feed.newest_tell) is None:
            self._complain("no player has sent a tell since this console was opened")
            return
        if tell.account not in self._view.rows(self._shown.status["accounts"]):
            self.action_unfilter()
        self._accounts.select(tell.account)

    def action_map(self) -> None:
        self.toggle_class("mapped")
        self._draw_status()

    def action_zoom(self, steps: int) -> None:
        self._map.zoom(steps)

    def action_find(self) -> None:
        self._prompt.ask(Finding())

    def action_filter(self) -> None:
        self._prompt.ask(Filtering(), self._view.filter)

    def action_unfilter(self) -> None:
        self._look(replace(self._view, filter=""))

    def action_sort(self) -> None:
        self._look(self._view.by_next_column(self._shown.status["accounts"]))

    def action_reverse(self) -> None:
        self._look(replace(self._view, descending=not self._view.descending))

    def _collect(self) -> None:
        self._link.check()
        if (latest := self._link.latest) != self._shown:
            if latest.trouble != self._shown.trouble:
                self._note(cell(latest.trouble, "red") or cell("The farm is back", "green"))
            self._shown = latest
            self._draw_status()
        self._link.mapped = label = self._accounts.selected if self.has_class("mapped") else None
        surroundings = self._link.surroundings
        self._map.show(surroundings if surroundings and surroundings["account"] == label else None)
        for line in self._link.feed.take(LINES_PER_FRAME, self._zone):
            self._live.write(line)
        while not self._link.outcomes.empty():
            self._report(self._link.outcomes.get())

    def _draw_status(self) -> None:
        status, trouble = self._shown
        self._summary.update(cell(trouble, "bold red") or summary(status), layout=False)
        self.set_class(trouble is not None, "stale")
        cramped = self.has_class("mapped") and self.size.width < _SIDE_BY_SIDE_WIDTH
        self._fellowships.display = bool(status["fellowships"]) and not cramped
        self._fellowships.show(FELLOWSHIP_HEADING, fellowship_rows(status["fellowships"]))
        self._draw_accounts()

    def _draw_accounts(self) -> None:
        accounts, view = self._shown.status["accounts"], self._view
        rows = view.rows(accounts)
        self._accounts.show(view.heading(accounts), rows)
        title = f"Accounts: {len(rows)} of {len(accounts)} match {view.filter}" if view.filter else "Accounts"
        self._accounts.entitle(title)
        self._draw_particulars()

    def _draw_particulars(self) -> None:
        account = self._selected()
        self._particulars.update(cell(account and particulars(account, self._zone)), layout=False)

    @property
    def _zone(self) -> tzinfo | None:
        return zone_named(self._shown.status.get("timezone"))

    def _look(self, view: View) -> None:
        self._view = view
        self._draw_accounts()
        # The limits of scrolling follow the new rows only once those are laid out.
        self.call_after_refresh(self._accounts.action_step, 0)

    def _selected(self) -> Account | None:
        label = self._accounts.selected
        return next((each for each in self._shown.status["accounts"] if each["account"] == label), None)

    def _selected_or_complain(self) -> Account | None:
        if (account := self._selected()) is None:
            self._complain("no account is selected; Esc clears the filter")
        return account

    def _speaker_or_complain(self) -> Account | None:
        account = self._selected_or_complain()
        if account and not account["character"]:
            self._complain(f"{account['account']} has no character in the world")
            return None
        return account

    def _send(self, order: Order) -> None:
        self._result.update(cell(f"{order.command} {order.account}: waiting for the farm", "dim"))
        self._link.send(order)

    def _report(self, outcome: Outcome) -> None:
        order, ok, detail, items = outcome
        line = cell(
            f"{order.command} {order.account}: {'' if ok else 'failed: '}{detail}",
            "green" if ok else "bold red",
        )
        self._result.update(line)
        for item in items:
            self._live.write(cell(item))
        self._note(line)

    def _complain(self, problem: str) -> None:
        self._result.update(cell(problem, "bold red"))

    def _note(self, text: Text) -> None:
        self._live.write(stamped(datetime.now(UTC), self._zone, text))
