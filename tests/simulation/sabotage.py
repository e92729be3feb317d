"""Rules of the product, broken on purpose, each with the check that should notice."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from farm.model.events import OptionFlush
from farm.planning.history_log import HistoryLog
from farm.planning.logins.attempts import Attempts
from farm.runtime.owner import handles
from farm.runtime.routes import routes_of
from farm.runtime.social.chat import Chat
from farm.runtime.social.fellowship import Fellowships
from farm.runtime.social.options import Options
from farm.transport.receiver import MessageOrder
from farm.transport.sender import Sender
from farm.wire.fellowship import FellowshipCreate
from farm.wire.option_table import INITIAL_WORDS

SABOTAGES = {}


@contextmanager
def _replacing(owner, method, replacement):
    # The table of handlers is made once for all sessions, and would outlive either change.
    routes_of.cache_clear()
    try:
        with patch.object(owner, method, replacement):
            yield
    finally:
        routes_of.cache_clear()


def breaks(owner, method, rule):
    """The function takes the method's place, and gets the original first."""

    def register(function):
        original = getattr(owner, method)

        def replacement(*arguments):
            return function(original, *arguments)

        replacement = handles(*getattr(original, "handles", ()))(replacement)
        SABOTAGES[function.__name__] = partial(_replacing, owner, method, replacement), rule
        return function

    return register


@breaks(Sender, "_resend", "no key is skipped")
def a_fresh_key_on_resend(resend, sender, sent, now):
    sent.key = next(sender._keys)  # noqa: SLF001
    resend(sender, sent, now)


@breaks(MessageOrder, "add", "once and in order")
def messages_are_delivered_as_they_come(add, order, fragment):
    in_order = add(order, fragment)
    return [fragment.data] if fragment.parts == 1 else in_order[:1]


@breaks(Chat, "reset", "nothing for an old generation")
def the_owner_of_chat_is_not_reset(_reset, _voice):
    pass


@breaks(Fellowships, "reset", "as wanted")
def the_owner_of_fellowships_is_not_reset(_reset, _fellowships):
    pass


@breaks(Options, "_seed", "no flush before the seed")
def options_are_flushed_without_the_servers_words(seed, options, description):
    seed(options, replace(description, module=replace(description.module, **INITIAL_WORDS._asdict())))


@breaks(Attempts, "places", "the cap holds")
def lost_sessions_do_not_count_against_the_cap(places, attempts, agenda):
    places(attempts, agenda)
    return attempts.connected


@breaks(Fellowships, "_quit", "no ghosts")
def a_bot_leaves_a_fellowship_by_creating_another(_quit, fellowships, _command):
    fellowships.context.send(FellowshipCreate(name="elsewhere", share_xp=True))


@breaks(HistoryLog, "event", "history agrees")
def flushes_are_not_logged(event, history_log, bot, stamped, time):
    if not isinstance(stamped.event, OptionFlush):
        event(history_log, bot, stamped, time)


@breaks(Attempts, "review", "queues stay bounded")
def every_pass_leaves_something_behind(review, attempts, agenda):
    vars(attempts).setdefault("passes", []).append(agenda.now)
    return review(attempts, agenda)
