"""The verbs that one account and a group have in common. Times are in seconds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, TypeVar

R = TypeVar("R")


class Verbs(ABC, Generic[R]):
    """Each verb blocks until its outcome is known. What the game refuses is a false result, not an error."""

    @abstractmethod
    def _order(self, command: str, extra_time: float | None = None, /, **arguments: object) -> R: ...

    @abstractmethod
    def _act(self, command: str, /, **arguments: object) -> R:
        """An order that a group can stagger."""

    def say(self, text: str, channel: str = "local") -> R:
        """Speak. Text that would run as an `@` command is refused."""
        return self._act("say", text=text, channel=channel)

    def tell(self, name: str, text: str) -> R:
        """Send a tell to the character `name`. Text that would run as an `@` command is refused."""
        return self._act("tell", name=name, text=text)

    def cmd(self, text: str) -> R:
        """Run a server command, such as `@pop`. The answer is in `data["lines"]`."""
        return self._act("cmd", text=text)

    def recall(self, place: str) -> R:
        """Go to `lifestone`, `marketplace`, `house`, `hometown` or `mansion`, and wait for the arrival."""
        return self._act("recall", place=place)

    def look(self) -> R:
        """`data` is that of `farm look --json`."""
        return self._order("look")

    def up(self, *, wait: float | None = None) -> R:
        """Want it online. With `wait`, also wait up to that long until it is."""
        return self._order("up", wait, wait=wait)

    def down(self, *, wait: float | None = None) -> R:
        """Want it offline."""
        return self._order("down", wait, wait=wait)

    def release(self, *, duration: float | None = None, wait: float | None = None) -> R:
        """Log off and leave the account to a person, for `duration` or until `resume`."""
        return self._order("release", wait, duration=duration, wait=wait)

    def resume(self, *, wait: float | None = None) -> R:
        """Take a released account back, or let any other follow the config again."""
        return self._order("resume", wait, wait=wait)

    def set_options(self, options: Mapping[str, bool]) -> R:
        """Set character options, such as `{"AllowGive": False}`."""
        return self._order("options.set", options=dict(options))

    def save_options(self) -> R:
        return self._order("options.save")

    def list_characters(self) -> R:
        """The roster is in `data["characters"]`."""
        return self._order("characters.list")

    def quit_fellowship(self, *, duration: float | None = None) -> R:
        """Leave. For a configured fellowship this is an override, which `duration` limits."""
        return self._order("fellowship.quit", duration=duration)
