import pytest

from farm.api import Behaviour
from farm.behaviours.hooks import doubts_about
from farm.behaviours.recruiter import Recruiter
from farm.behaviours.relay import Relay
from farm.behaviours.remote import Remote


def doubts(body):
    mixin = {}
    exec(body, mixin)  # noqa: S102
    return list(doubts_about(type("Mine", (type("Mixin", (), mixin), Behaviour), {})))


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("def on_tel(self, bot, tell): ...", 'did you mean "on_tell"?'),
        ("def onTell(self, bot, tell): ...", 'did you mean "on_tell"?'),
        ("def ontell(self, bot, tell): ...", 'did you mean "on_tell"?'),
        ("async def on_enter(self, bot): ...", 'did you mean "on_enter_world"?'),
        ("def on_message(self, bot, message): ...", "the hooks are on_start, "),
        ("def on_tell(self, tell): ...", "wrong parameters; write def on_tell(self, bot, tell)"),
        ("def on_start(self, bot, event): ...", "wrong parameters; write def on_start(self, bot)"),
        ("def on_tell(self, tell, bot): ...", "in the wrong order"),
        ("def on_start(self, bot): yield", "has a yield"),
    ],
)
def test_a_method_that_was_meant_as_a_hook_draws_a_warning(body, advice):
    (doubt,) = doubts(body)
    assert advice in doubt


@pytest.mark.parametrize(
    "body",
    [
        "def on_tell(self, *_): ...",
        "def on_tell(this, b, t, extra=1): ...",
        "def tell(self): ...\ndef start(self): ...\ndef online(self): ...\ndef once(self): ...",
        "def on_start(self, bot): self.every(1, lambda b: self.on_tick(b))\ndef on_tick(self, bot): ...",
    ],
)
def test_sound_methods_draw_none(body):
    assert doubts(body) == []


def test_the_shipped_behaviours_draw_none():
    assert [doubt for cls in (Relay, Remote, Recruiter) for doubt in doubts_about(cls)] == []
