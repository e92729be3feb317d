"""The tells that a behaviour takes as commands, declared so that others can tell them from conversation."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass

from farm.model.events import Tell
from farm.model.names import same_name

# In a shorter word, one other letter makes another word: "np" is no slip for "xp".
_SHORTEST_WITH_A_WRONG_LETTER = 4


@dataclass(frozen=True)
class TellCommand:
    """A command that is given by tell. Case, spacing and a `.`, `!` or `?` at either end do not matter."""

    words: str
    _: KW_ONLY
    arguments: bool = False
    """Whether more words may follow."""
    senders: Collection[str] | None = None
    """The characters that may give it. None means every player."""

    @staticmethod
    def split(text: str) -> list[str]:
        """Return a tell's words, in lower case and without the punctuation around the whole."""
        return text.strip(" .!?").casefold().split()

    def takes(self, tell: Tell) -> bool:
        """Whether the tell is this command, from a player who may give it."""
        allowed = self.senders is None or any(same_name(tell.sender, name) for name in self.senders)
        # An NPC can have the same name as a player.
        return tell.from_player and allowed and self._head(tell.text) == self._head(self.words)

    def resembles(self, text: str) -> bool:
        """Whether the text is this command, or one slip of the finger away from it."""
        meant = self._head(self.words)
        return _within_a_slip(self._head(text), meant) or _within_a_slip(" ".join(self.split(text)), meant)

    def _head(self, text: str) -> str:
        return " ".join(self.split(text)[: len(self.split(self.words)) if self.arguments else None])


def _within_a_slip(typed: str, meant: str) -> bool:
    """Whether at most one letter is added, dropped, wrong, or swapped with the next."""
    at = next((n for n, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if at is None:
        return abs(len(typed) - len(meant)) <= 1
    rest, wanted = typed[at:], meant[at:]
    wrong = len(meant) >= _SHORTEST_WITH_A_WRONG_LETTER and rest[1:] == wanted[1:]
    return wrong or rest[1:] == wanted or rest in {wanted[1:], wanted[1::-1] + wanted[2:]}
