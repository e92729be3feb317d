"""Rules of the product, broken on purpose, each with the check that should notice."""

from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import inf
from unittest.mock import patch

from farm.history.tells import TellLimit
from farm.model.events import Death, OptionFlush
from farm.model.status import Reason
from farm.planning.allegiances import AllegiancePlanner
from farm.planning.desired import DesiredFarm
from farm.planning.history_log import HistoryLog
from farm.planning.logins.attempts import Attempts
from farm.planning.logins.ledger import Ledger, Login
from farm.requests.runner import RequestRunner
from farm.runtime.actions import swear
from farm.runtime.actions.recall import Recalling
from farm.runtime.actions.slot import Slot, SlotState
from farm.runtime.context import Reply
from farm.runtime.owner import handles
from farm.runtime.routes import routes_of
from farm.runtime.social.chat import Chat
from farm.runtime.social.fellowship import Fellowships
from farm.runtime.social.options import Options
from farm.runtime.world.geography import place_of
from farm.runtime.world.position import PositionState
from farm.transport.receiver import MessageOrder
from farm.transport.sender import Sender
from farm.wire.fellowship import FellowshipCreate
from farm.wire.option_table import INITIAL_WORDS
from tests.following import cheats

SABOTAGES = {
    "a_follower_cuts_corners": (cheats.cutting_corners, "never through a wall"),
    "a_follower_hurries": (cheats.hurrying, "no faster than legal"),
    "a_follower_ignores_doors": (cheats.ignoring_doors, "a follower arrives"),
    "a_follower_bridges_a_break": (cheats.bridging_breaks, "only walked ground"),
}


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


@breaks(Login, "holds", "the cap holds")
def lost_sessions_do_not_count_against_the_cap(_holds, login, _now):
    return login.connected


@breaks(Ledger, "prolong", "the cap holds")
def a_stalled_server_is_taken_to_end_sessions(*_):
    pass


@breaks(Ledger, "_may_be_at", "as wanted")
def sessions_go_by_the_spelling_of_the_host(_may_be_at, _ledger, login, server):
    return login.host == server.host


@breaks(Fellowships, "_quit", "no ghosts")
def a_bot_leaves_a_fellowship_by_creating_another(_quit, fellowships, _command):
    fellowships.context.send(FellowshipCreate(name="elsewhere", share_xp=True))


@breaks(HistoryLog, "event", "history agrees")
def flushes_are_not_logged(event, history_log, bot, stamped, time):
    if not isinstance(stamped.event, OptionFlush):
        event(history_log, bot, stamped, time)


@breaks(Attempts, "review", "queues stay bounded")
def every_pass_leaves_something_behind(review, attempts, logins, agenda):
    vars(attempts).setdefault("passes", []).append(agenda.now)
    return review(attempts, logins, agenda)


@breaks(HistoryLog, "event", "history agrees")
def deaths_are_not_logged(event, history_log, bot, stamped, time):
    if not isinstance(stamped.event, Death):
        event(history_log, bot, stamped, time)


@breaks(TellLimit, "admits", "strangers do not fill the disk")
def every_tell_is_stored(*_):
    return True


@breaks(Options, "_seed", "nothing raises")
def an_owner_raises_when_its_work_is_done(seed, options, description):
    seed(options, description)
    raise KeyError


@breaks(RequestRunner, "do", "nothing raises")
def a_request_raises_when_its_work_is_done(do, runner, bot, command):
    yield from do(runner, bot, command)
    raise KeyError


@breaks(Slot, "_enqueue", "one action at a time")
def the_slot_starts_an_action_while_another_runs(enqueue, slot, turn):
    enqueue(slot, turn)
    slot._running = None  # noqa: SLF001


@breaks(Slot, "_ended", "one action at a time")
def the_slot_does_not_wait_for_the_server_to_finish(ended, slot, turn, outcome):
    turn.action.aftermath = 0
    ended(slot, turn, outcome)


@breaks(Recalling, "arrived", "an arrival is the recall's")
def any_teleport_counts_as_the_arrival(_arrived, recalling):
    recalling.done("arrived", place=place_of(recalling.context.state(PositionState).position))


@breaks(Recalling, "_count_teleport", "one result")
def a_recall_waits_for_ever_in_portal_space(count, recalling, teleport):
    count(recalling, teleport)
    recalling.fail_at(inf, "")


@breaks(Reply, "finish", "one result")
def a_result_is_given_twice(finish, reply, outcome):
    finish(reply, outcome)
    reply._context.deferred.add(reply._ticket)  # noqa: SLF001
    finish(reply, outcome)


SABOTAGES["a_vassal_does_not_step_aside"] = partial(patch.object, swear, "CLOSEST", 0), "no facing is spoilt"


@breaks(AllegiancePlanner, "_swear", "as wanted")
def a_declared_oath_is_given_up_after_a_failure(order, planner, vassal, patron, agenda):
    return Reason("failed") if vassal.snapshot[SlotState].failure else order(planner, vassal, patron, agenda)


@breaks(DesiredFarm, "_fill_populations", "as wanted")
def a_population_adds_nobody(_fill, _desired, _config, _agenda):
    return ()
