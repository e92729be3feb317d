"""Uses a door, a portal, a lifestone, an NPC or a device such as a lever.

See docs/internals/protocol/movement.md, sections 7 and 8.
UseDone 0 follows a success, a refusal and a failed approach alike, and may come before the effect. So it only
starts the wait for what happens.
"""

from farm.model.commands.verb import Command
from farm.model.views import NearbyKind
from farm.runtime.actions.approach import Approach
from farm.runtime.actions.recall import PORTAL_TIMEOUT
from farm.runtime.context import Context
from farm.runtime.notices import is_failure, sentence
from farm.runtime.owner import handles
from farm.runtime.signals import RefusedError
from farm.runtime.world.geography import place_of
from farm.runtime.world.objects import DoorMoved
from farm.runtime.world.position import PositionState
from farm.wire.chat import (
    ChatType,
    HearSpeech,
    HearTell,
    SystemChat,
    TransientString,
    WeenieError,
    WeenieErrorWithString,
)
from farm.wire.items import ItemContained
from farm.wire.objects import CreateObject, Use, UseDone

NPC_PAUSE = 3.0
"""After so many seconds of silence an NPC has finished. Until then it accepts no gift."""
MAX_DEEDS = 8
"""Of an NPC's lines and gifts, the result waits for no more than these."""

# For each kind that can be used: the seconds from UseDone to its effect, at most, and the words for none.
_NPC = 5.0, "{} did not answer, and may be busy with somebody else"
_DEVICE = 3.0, "using {} neither moved a door nor teleported the character"
_EFFECTS: dict[NearbyKind, tuple[float, str]] = {
    "door": (0.5, "{} did not move; it may have been moving already, or be worked from elsewhere"),
    "portal": (2.0, "{} did not take the character"),
    "lifestone": (5.0, "{} did not confirm the attunement"),
    "creature": _NPC,
    "vendor": _NPC,
    "item": _DEVICE,
    "container": _DEVICE,
}
_LOCKED = "The door is locked!"
# Too soon after the last portal, and out of the radius before the animation has ended.
_PASSING_REFUSALS = {("portal", 0x04A7), ("lifestone", 0x0498)}
# A quest, the kind of player or of account, the level, a recent fight, vitae.
PORTAL_REFUSALS = {
    *(0x0446, 0x0474),
    *(0x045C, 0x045D, 0x04A8, 0x04AA, 0x04F3, 0x0554, 0x058F, 0x0590, 0x0592),
    *(0x04AB, 0x04AC, 0x04CC, 0x0591),
}


class UseObject(Command):
    """Use something nearby. A door is toggled, and a teleport counts once the character has arrived.

    A failure has `final` in its data if a portal has refused for a reason that a short wait will not mend.
    """

    guid: int


class Using(Approach):
    """Judges a use by the door's motion, the teleport, the lifestone's text or the NPC's answer."""

    kind = "use"

    def __init__(self, context: Context, command: UseObject) -> None:
        super().__init__(context, command.guid)
        self._what: NearbyKind = "item"
        self._teleported = False
        self._complaint: str | None = None
        """The latest refusal of an unknown kind, which may have had another cause."""
        self._deeds: list[str] = []
        self._gifts: set[int] = set()

    @property
    def doing(self) -> str:
        return f"using {self.name}"

    def check(self) -> None:
        target = self.target
        self._what = target.kind
        if target.kind not in _EFFECTS:
            raise RefusedError(f"{target.name} is a {target.kind}, which cannot be used")
        super().check()

    def send_request(self) -> None:
        self.context.send(Use(guid=self.guid))

    def _awaits(self, *kinds: NearbyKind) -> bool:
        return self.sent and not self._teleported and (not kinds or self._what in kinds)

    @handles(UseDone)
    def _use_done(self, message: UseDone) -> None:
        if not self._awaits() or self._deeds:
            return
        if message.error:
            self.fail(sentence(WeenieError(error=message.error)))
        else:
            self.stop_walking()
            seconds, nothing = _EFFECTS[self._what]
            self.after(seconds, lambda: self.fail(self._complaint or nothing.format(self.name)))

    @handles(WeenieError, WeenieErrorWithString)
    def _refused(self, notice: WeenieError | WeenieErrorWithString) -> None:
        if self._awaits("portal") and notice.error in PORTAL_REFUSALS:
            self.fail(sentence(notice), final=True)
        elif self._awaits() and (self._what, notice.error) in _PASSING_REFUSALS:
            self.fail(sentence(notice))
        elif self._awaits() and is_failure(notice):
            self._complaint = sentence(notice)

    @handles(TransientString)
    def _told(self, notice: TransientString) -> None:
        if self._awaits("door") and notice.text == _LOCKED:
            self.fail(f"{self.name} is locked")
        elif self._awaits():
            self._complaint = notice.text

    @handles(DoorMoved)
    def _door_moved(self, event: DoorMoved) -> None:
        how = "opened" if event.opened else "closed"
        if self._awaits("item") and not self.interruptible:
            self.done(f"used {self.name}, and a door {how}")
        elif event.guid == self.guid and self.sent:
            if self.interruptible:
                # Somebody else may have moved it, and this use would then move it back.
                self.call_off()
            self.done(f"{how} {self.name}")

    @handles(SystemChat)
    def _heard(self, line: SystemChat) -> None:
        # The text is the stone's own, and spells speak in the same colour.
        if self._awaits("lifestone") and line.chat_type == ChatType.MAGIC and "attune" in line.text.lower():
            self.done(f"attuned to {self.name}")

    @handles(HearTell, HearSpeech)
    def _spoken_to(self, line: HearTell | HearSpeech) -> None:
        if line.guid == self.guid:
            self._npc_did(f'said "{line.text}"')

    @handles(ItemContained)
    def _received(self, message: ItemContained) -> None:
        self._gifts.add(message.item)

    @handles(CreateObject)
    def _described(self, message: CreateObject) -> None:
        if message.guid in self._gifts:
            self._npc_did(f"gave {message.description.name}")

    def _npc_did(self, deed: str) -> None:
        if self._awaits("creature", "vendor"):
            self._deeds.append(deed)
            self.stop_walking()
            self.fail_at(self.context.now + PORTAL_TIMEOUT, "the server stopped answering")
            if len(self._deeds) < MAX_DEEDS:
                self.after(NPC_PAUSE, self._npc_finished)
            else:
                self._npc_finished()

    def _npc_finished(self) -> None:
        self.done(f"{self.name} {', '.join(self._deeds)}")

    def teleported(self) -> None:
        if not self._awaits("portal", "creature", "item", "container"):
            super().teleported()
            return
        self._teleported = True
        self.stop_walking()
        self.aftermath = 0
        self.fail_at(self.context.now + PORTAL_TIMEOUT, f"stuck in portal space for {PORTAL_TIMEOUT:.0f} s")

    def arrived(self) -> None:
        if self._teleported:
            how = "went through" if self._what == "portal" else "was teleported by"
            self.done(f"{how} {self.name}", place=place_of(self.context.state(PositionState).position))
