"""`relay`: forwards players' tells to a person, and passes the answers on."""

import os
import re
import time
from collections import deque
from functools import partial
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from farm.api import Behaviour, Bot, Tell, same_name
from farm.behaviours.webhook import check_url, post
from farm.notify.outbox import Outbox

MARK = "[relay] "
"""Begins whatever a relay tells its owner. No relay acts on such a tell, so two of them cannot loop."""
TELLS_PER_WINDOW = 10
WINDOW_SECONDS = 60.0
REMEMBERED_TELLS = 1000
LONGEST_TELL = 1000
FLUSH_SECONDS = 1.0

_ADDRESSED = re.compile(r"(?P<name>\+?[^\W\d][\w '-]{0,31}):\s+(?P<text>.+)")


class RelaySettings(BaseModel):
    """Where tells go."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, hide_input_in_errors=True)

    to: str | None = Field(default=None, min_length=1)
    webhook: SecretStr | None = None
    webhook_env: str | None = Field(default=None, min_length=1)
    webhook_timeout: float = Field(default=5, gt=0, le=60)

    @property
    def url(self) -> str | None:
        if self.webhook_env:
            return os.environ.get(self.webhook_env)
        return None if self.webhook is None else self.webhook.get_secret_value()

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if self.webhook_env and self.webhook is not None:
            raise ValueError("set webhook or webhook_env, not both")
        if self.webhook_env and self.url is None:
            # Its value may be the URL itself, under the wrong key.
            raise ValueError("the environment variable that webhook_env names is not set")
        if self.url is not None:
            check_url(self.url)
        elif self.to is None:
            raise ValueError("set to, webhook or webhook_env, to say where tells go")
        return self


class Relay(Behaviour):
    """Forwards tells to a character or a webhook. See docs/reference/behaviours.md."""

    Settings = RelaySettings
    settings: RelaySettings

    def __init__(self) -> None:
        self._relayed: deque[tuple[str, float]] = deque(maxlen=REMEMBERED_TELLS)
        """Who wrote, and when. The latest is last."""
        self._url = self.settings.url
        self._outbox = Outbox(self.log, self._show_trouble) if self._url else None

    def on_stop(self, bot: Bot) -> None:
        if self._outbox:
            self._outbox.close(FLUSH_SECONDS)
            self._outbox.wait()

    def _show_trouble(self, trouble: str | None) -> None:
        self.show_problem(trouble and f"cannot post to the webhook: {trouble}")

    def on_tell(self, bot: Bot, tell: Tell) -> None:
        if not tell.from_player or tell.text.startswith(MARK):
            return
        commands = self.account_commands()
        if any(command.takes(tell) for command in commands):
            return
        if not (self.settings.to and same_name(tell.sender, self.settings.to)):
            self._forward(bot, tell)
        elif meant := next((command for command in commands if command.resembles(tell.text)), None):
            name = self._relayed[-1][0] if self._relayed else "Name"
            self._report(
                bot, f'Not sent: that looks like the command "{meant.words}". To send it, begin "{name}: ".'
            )
        else:
            self._pass_on(bot, tell.text.strip())

    def _forward(self, bot: Bot, tell: Tell) -> None:
        now = time.monotonic()
        lately = sum(name == tell.sender and now - at < WINDOW_SECONDS for name, at in self._relayed)
        if lately >= TELLS_PER_WINDOW:
            self.log.info("not relayed: too many tells", sender=tell.sender)
            return
        self._relayed.append((tell.sender, now))
        text = "".join(char if char.isprintable() else " " for char in tell.text)
        if self._url and self._outbox:
            line = f"{tell.sender} tells {tell.character}: {text}"
            self._outbox.put(partial(post, self._url, line, self.settings.webhook_timeout))
        self._report(bot, f"{tell.sender}: {text}")

    def _pass_on(self, bot: Bot, text: str) -> None:
        """Send on an answer, only to one who wrote: "Price: ten" must not reach a Price."""
        senders = [name for name, _ in self._relayed]
        if not senders:
            self._report(bot, "Not sent: nobody has written yet.")
            return
        recipient = senders[-1]
        if addressed := _ADDRESSED.fullmatch(text):
            name, text = addressed.groups()
            if not any(same_name(sender, name) for sender in senders):
                self._report(
                    bot, f'Not sent: {name} has not written. For {recipient}, begin "{recipient}: ".'
                )
                return
            recipient = name
        if not (told := bot.tell(recipient, text)):
            self._report(bot, f"Not sent to {recipient}: {told.detail}")

    def _report(self, bot: Bot, line: str) -> None:
        if self.settings.to and not (told := bot.tell(self.settings.to, (MARK + line)[:LONGEST_TELL])):
            self.log.warning("the owner missed a line", reason=told.detail)
