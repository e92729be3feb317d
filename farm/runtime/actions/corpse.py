"""Opens and closes a corpse. See docs/internals/protocol/items.md, section 5."""

from farm.model.commands.verb import Command
from farm.runtime.actions.action import Action
from farm.runtime.actions.approach import ANSWER_TIMEOUT, Approach
from farm.runtime.context import Context
from farm.runtime.notices import sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.inventory import InventoryState
from farm.wire.chat import TransientString, WeenieError
from farm.wire.items import CloseContainer
from farm.wire.objects import CreateObject, DeleteObject, Use, UseDone
from farm.wire.player import PackContents

_NO_RIGHT = "You do not yet have the right to loot"
_IN_USE = " is already in use by "


class OpenCorpse(Command):
    """Open a corpse, whose items are then in sight. A failure's data may say `no_right` or `in_use`."""

    guid: int


class CloseCorpse(Command):
    """Close the corpse that is open."""

    guid: int


class Opening(Approach):
    """Ends at a refusal, or when all that the server has listed is announced, which can be after UseDone."""

    kind = "open"

    def __init__(self, context: Context, command: OpenCorpse) -> None:
        super().__init__(context, command.guid)
        self._listed: set[int] | None = None
        self._complaint: str | None = None
        self._used = False

    @property
    def doing(self) -> str:
        return f"opening {self.name}"

    def check(self) -> None:
        if (target := self.target).kind != "corpse":
            raise RefusedError(f"{target.name} is no corpse")
        super().check()

    def send_request(self) -> None:
        self.context.send(Use(guid=self.guid))

    @handles(PackContents)
    def _opened(self, contents: PackContents) -> None:
        if contents.pack == self.guid:
            self._listed = {each.guid for each in contents.items}

    @handles(TransientString)
    def _told(self, notice: TransientString) -> None:
        self._complaint = notice.text

    @handles(UseDone)
    def _use_done(self, message: UseDone) -> None:
        if self.sent:
            self._used = True
            if message.error:
                self._complaint = sentence(WeenieError(error=message.error))
            self.stop_walking()
            self.after(1.0, self._conclude)
            self._announced(message)

    @handles(CreateObject)
    def _announced(self, _: object) -> None:
        in_sight = self.context.state(InventoryState).in_sight
        answered = any(self._refusals.values()) if self._listed is None else self._listed <= in_sight.keys()
        if self._used and answered:
            self._conclude()

    @property
    def _refusals(self) -> dict[str, bool]:
        complaint = self._complaint or ""
        return {"no_right": complaint.startswith(_NO_RIGHT), "in_use": _IN_USE in complaint}

    def _conclude(self) -> None:
        """An item that is never announced must not keep the others from being taken."""
        if self._listed is None:
            self.fail(self._complaint or f"{self.name} did not open", **self._refusals)
        else:
            self.done(f"opened {self.name}")

    @handles(DeleteObject)
    def _vanished(self, message: DeleteObject) -> None:
        if message.guid == self.guid:
            self.interrupt(f"{self.name} has gone")


class Closing(Action):
    """Waits for the barrier, since a corpse that has gone or is closed already gives no answer."""

    kind = "close"

    def __init__(self, context: Context, command: CloseCorpse) -> None:
        super().__init__(context)
        self._guid = command.guid

    @property
    def doing(self) -> str:
        return "closing a corpse"

    def start(self) -> None:
        self.context.send(CloseContainer(guid=self._guid))
        self.expect_answer(ANSWER_TIMEOUT)
        self.after(0, lambda: self.done("closed"))
