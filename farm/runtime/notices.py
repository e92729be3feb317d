"""The server's error codes as sentences. It sends only numbers.

See docs/internals/protocol/chat.md, section 4.
"""

from dataclasses import dataclass

from farm.wire.chat import ChatType, SystemChat, TransientString, WeenieError, WeenieErrorWithString

Notice = SystemChat | TransientString | WeenieError | WeenieErrorWithString

TOO_BUSY = 0x001D
_FIZZLED, _NO_TARGET = 0x0402, 0x042C

# `{}` stands for the text that comes with the code.
_FAILURES = {
    0x0000: "The server refused.",
    TOO_BUSY: "You are too busy.",
    0x001E: "{} is too busy to accept gifts.",
    0x0029: "That cannot be moved.",
    0x0036: "The action was cancelled.",
    0x004A: "You killed yourself.",
    **dict.fromkeys(range(0x004E, 0x0055), "The spell cannot affect {}."),
    0x03EF: "{} is not accepting gifts.",
    0x03F0: "That cannot be equipped there.",
    0x03F3: "Something else is equipped there.",
    0x03FC: "You do not know that spell.",
    0x0400: "You lack the spell's components.",
    0x0401: "You do not have enough mana.",
    _FIZZLED: "The spell fizzled.",
    0x0407: "That spell cannot be cast outdoors.",
    0x0408: "That spell cannot be cast indoors.",
    0x040B: "You have already sworn allegiance.",
    0x0414: "You are not in an allegiance.",
    0x0417: "That player ignores fellowship requests.",
    0x041D: "You are not the fellowship's leader.",
    0x041E: "The fellowship is full.",
    0x0420: "Your level is too low.",
    0x0423: "You cannot use that channel.",
    0x0426: "That item is attuned to you.",
    _NO_TARGET: "The target was not found.",
    0x043D: "You cannot tie to that portal.",
    0x0446: "You did that portal's quest too long ago.",
    0x0453: "That item is being traded.",
    0x045C: "That portal is closed to player killers.",
    0x045D: "That portal is only for player killers.",
    0x0468: "Your skill is too low.",
    0x046A: "{} does not want that.",
    0x0474: "You have not done that portal's quest.",
    0x047F: "You own no house.",
    0x0480: "Your monarch owns no house.",
    0x0481: "Your monarch's house is neither a villa nor a mansion.",
    0x0482: "Your monarch's house is closed to the allegiance.",
    0x048E: "Your offer of allegiance was ignored.",
    0x0498: "You moved too far.",
    0x049E: "You have not tied to a lifestone.",
    0x04A3: "You have not tied to a portal.",
    0x04A4: "The portal could not be summoned.",
    0x04A5: "You have not tied to a portal.",
    0x04A7: "You teleported too recently.",
    0x04A8: "That portal is only for advocates.",
    0x04AA: "That portal is closed to players.",
    0x04AB: "Your level is too low for that portal.",
    0x04AC: "Your level is too high for that portal.",
    0x04AD: "That portal cannot be recalled to.",
    0x04AE: "That portal cannot be summoned.",
    0x04CC: "You fought another player too recently.",
    0x04CE: "{} is too busy to accept gifts.",
    0x04E7: "You cannot swear allegiance while you own a monarch's house.",
    0x04EB: "You cannot do that in the air.",
    0x04F3: "That portal is closed to PK Lite players.",
    **dict.fromkeys(range(0x04F4, 0x04FA), "The spell of {} cannot affect you."),
    0x04FC: "You are not trained in Healing.",
    0x04FE: "You cannot heal that.",
    0x04FF: "{} is at full health.",
    0x050F: "You are not in a fellowship.",
    0x0518: "{} cannot be recruited: the fellowship is locked.",
    0x051F: "Your message was blocked: {}",
    0x0528: "A locked fellowship cannot be opened.",
    0x052B: "That person is not available.",
    0x0535: "You lack the authority in your allegiance.",
    0x054C: "Your allegiance has no hometown.",
    0x0550: "The target is out of range.",
    0x0551: "You are not listening to the {} channel.",
    0x0554: "That portal needs an account with Throne of Destiny.",
    0x055D: "You must leave the Training Academy first.",
    0x058B: "An Olthoi cannot join a fellowship.",
    0x058C: "An Olthoi cannot swear allegiance.",
    0x058F: "That portal is only for Olthoi.",
    0x0590: "That portal is closed to Olthoi.",
    0x0591: "That portal is closed to those with vitae.",
    0x0592: "That portal is closed to accounts under two weeks old.",
    0x0593: "An Olthoi cannot use this recall.",
}
_MERE_NOTICES = {
    0x003C: "You went through a portal.",
    0x0504: "You are no longer a player killer.",
    0x050B: "The fellowship {} is now open.",
    0x050C: "The fellowship {} is now closed.",
    0x050D: "{} now leads the fellowship.",
    0x050E: "You passed the lead to {}.",
    0x051B: "You entered the {} channel.",
    0x051C: "You left the {} channel.",
    0x051D: "The chat rooms are on.",
    0x055E: "{}",
}
_EXPLAINED_BY_THE_TEXT_BEFORE_IT = 0
_GAGGED = "You are unable to talk locally, globally, or send tells because you have been gagged."


def sentence(notice: Notice) -> str:
    """What the notice says. An unknown code is kept as its number."""
    if isinstance(notice, SystemChat | TransientString):
        return notice.text
    text = notice.text if isinstance(notice, WeenieErrorWithString) else ""
    template = _FAILURES.get(notice.error) or _MERE_NOTICES.get(notice.error)
    if template is None:
        return f"Error 0x{notice.error:04X}: {text}" if text else f"Error 0x{notice.error:04X}."
    return template.format(text)


def is_failure(notice: Notice) -> bool:
    """Whether the notice reports a failure. Most logins bring several "errors" that do not."""
    if isinstance(notice, SystemChat | TransientString):
        return notice.text == _GAGGED
    return notice.error not in _MERE_NOTICES


def is_combat(notice: Notice) -> bool:
    """Whether the notice tells of a blow or a spell."""
    if isinstance(notice, WeenieError):
        return notice.error in {_FIZZLED, _NO_TARGET}
    return isinstance(notice, SystemChat) and notice.chat_type in {ChatType.COMBAT, ChatType.MAGIC}


@dataclass(frozen=True)
class Replies:
    """The notices that came between an action and the answer to the ping behind it.

    No reply names its action, so one of them may have another cause. Judge by state where there is any.
    """

    notices: tuple[Notice, ...] = ()

    @property
    def texts(self) -> list[str]:
        return [notice.text for notice in self.notices if isinstance(notice, SystemChat)]

    def with_code(self, error: int) -> str | None:
        """The notice with this error code, as a sentence."""
        coded = (each for each in self.notices if isinstance(each, WeenieError | WeenieErrorWithString))
        return next((sentence(notice) for notice in coded if notice.error == error), None)

    @property
    def failure(self) -> str | None:
        """The first failure, as a sentence."""
        for notice in filter(is_failure, self.notices):
            if notice == WeenieError(error=_EXPLAINED_BY_THE_TEXT_BEFORE_IT) and self.texts:
                return self.texts[-1]
            return sentence(notice)
        return None

    @property
    def explanation(self) -> str:
        """Why an action that is known to have had no effect had none."""
        return self.failure or next(reversed(self.texts), "the server ignored it")
