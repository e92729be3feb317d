"""The rules that hold at every moment. It listens in on both ends, and changes nothing."""

from collections import Counter, defaultdict, deque
from contextlib import ExitStack
from itertools import islice
from unittest.mock import patch
from weakref import WeakKeyDictionary

from farm.requests.runner import RequestRunner
from farm.runtime.context import Context
from farm.runtime.signals import Fault, Finished
from farm.sim import server
from farm.sim.net import outbound
from farm.sim.net.connection import State
from farm.sim.net.inbound import KeyWindow
from farm.sim.world.state import Slots
from farm.transport.connection import Connection
from farm.transport.isaac import key_stream
from farm.wire.buffer import Direction
from farm.wire.chat import Talk
from farm.wire.login import AccountBoot, CharacterError, LoginComplete
from farm.wire.message import identify, read_body, read_header
from farm.wire.option_table import Option, OptionWords
from farm.wire.options import SetCharacterOptions
from farm.wire.player import IntProperty
from farm.wire.properties import PrivateInt

# Nothing in a trial sets these, so they must stay as each character had them.
PRIVATE_OPTIONS = (
    Option.USE_DECEPTION,
    Option.AUTO_TARGET,
    Option.DISPLAY_AGE,
    Option.SALVAGE_MULTIPLE,
    Option.FILTER_LANGUAGE,
)


def cookie_of(connection):
    return connection._stream._cookie  # noqa: SLF001


class Witness:
    """Tells `accuse` the name of a broken rule and the evidence, and keeps the server's side of the story."""

    def __init__(self, network, cap, borrowed, accuse):
        self.deaths_heard = Counter()
        """By login: the deaths whose count has reached one of the farm's connections."""
        self.stays = defaultdict(set)
        """By login: each of the farm's stays in the world for which the server got a LoginComplete."""
        self.flushes = defaultdict(list)
        self.figures = Counter()
        # By the connection's cookie.
        self._undelivered = {"to the server": defaultdict(deque), "to the client": defaultdict(deque)}
        self._network = network
        self._cap = cap
        self._borrowed = borrowed
        self._accuse = accuse
        self._stay_of = {}
        self._login_of = {}
        self._tag_of = {}
        self._joined_too_late = set()
        self._spent = WeakKeyDictionary()
        self._finished = WeakKeyDictionary()

    def __enter__(self):
        taps = [
            (Connection, "send", self._client_sends),
            (Connection, "receive", self._client_receives),
            (outbound.Outbound, "flush_one_queue", self._server_sends),
            (server, "dispatch", self._server_receives),
            (Slots, "add", self._session_opens),
            (KeyWindow, "spend", self._key_arrives),
            (Context, "publish", self._session_publishes),
            (RequestRunner, "__init__", self._runner_starts),
        ]
        self._taps = tapping(taps)
        return self

    def __exit__(self, *_):
        self._taps.close()

    def check_drained(self, session):
        """For a connection on which nothing has been lost for a while."""
        handshake = session.outbound.handshake
        for direction, messages in self._undelivered.items():
            if lost := messages[handshake.cookie]:
                self._accuse("once and in order", f"{len(lost)} messages {direction} never arrived")
        spent = self._spent.get(session._keys, set())  # noqa: SLF001
        # ACE has room for 257 keys that were skipped, and then takes no more packets.
        if skipped := set(islice(key_stream(handshake.client_seed), len(spent))) - spent:
            self._accuse("no key is skipped", f"the server still waits for {len(skipped)} keys")

    def _session_publishes(self, publish, context, event):
        if isinstance(event, Fault):
            self._accuse("nothing raises", f"{event.where} raised {event.error!r}", event.error)
        elif isinstance(event, Finished):
            finished = self._finished.setdefault(context, set())
            if event.ticket in finished:
                self._accuse("one result", f"a second result: {event.outcome}")
            finished.add(event.ticket)
        publish(context, event)

    def _runner_starts(self, start, runner, planner, send, on_fault, *others):
        def request_raised(error):
            self._accuse("nothing raises", f"a request raised {error!r}", error)
            on_fault(error)

        start(runner, planner, send, request_raised, *others)

    def _key_arrives(self, spend, window, key):
        if accepted := spend(window, key):
            self._spent.setdefault(window, set()).add(key)
        return accepted

    def _is_ours(self, session):
        return session.address[1] not in self._network.foreign_ports

    def _client_sends(self, send, connection, message, queue):
        send(connection, message, queue)
        self._undelivered["to the server"][cookie_of(connection)].append(message)

    def _server_sends(self, flush, sender):
        queues = sender._queues  # noqa: SLF001
        self._undelivered["to the client"][sender.handshake.cookie].extend(queues[min(queues)])
        flush(sender)

    def _client_receives(self, receive, connection, datagram, now):
        messages = receive(connection, datagram, now)
        turned_out = False
        for message in messages:
            cookie, kind = connection.answered and cookie_of(connection), identify(message)[0]
            self._arrives("to the client", cookie, message)
            # What follows the server's last word has not reached the character.
            turned_out |= kind in {CharacterError, AccountBoot}
            if kind is PrivateInt and not turned_out:
                update = read_body(message, read_header(message, Direction.TO_CLIENT))
                self.deaths_heard[self._login_of.get(cookie)] += update.key == IntProperty.DEATHS
        return messages

    def _arrives(self, direction, cookie, message):
        self.figures["messages"] += 1
        sent = self._undelivered[direction][cookie]
        if not sent or sent.popleft() != message:
            self._accuse("once and in order", f"{message[:16].hex()} arrived out of turn {direction}")

    def _server_receives(self, dispatch, shard, session, data):
        self._arrives("to the server", session.outbound.handshake.cookie, data)
        player, header = session.player, read_header(data, Direction.TO_SERVER)
        ours = self._is_ours(session)
        self._login_of[session.outbound.handshake.cookie] = session.account.login if ours else None
        if ours and not session.ended:
            if header.message_type is LoginComplete and player:
                self.stays[session.account.login].add(player)
            elif header.message_type is SetCharacterOptions:
                self._check_flush(session, read_body(data, header).module)
            elif header.message_type is Talk and session.state is State.IN_WORLD and player:
                self._check_generation(player, read_body(data, header).text)
        before = player and player.fellowship
        dispatch(shard, session, data)
        if player and player.logging_off and player.fellowship and not before:
            # See "Limits" in docs/reference/reliability.md.
            self._joined_too_late.add(player)
            self.figures["joined while being logged off"] += 1
        for fellowship in filter(None, [before, player and player.fellowship]):
            self._check_ghosts(fellowship)

    def _check_ghosts(self, fellowship):
        if any(member.fellowship is fellowship for member in fellowship.members):
            for ghost in fellowship.ghosts:
                if fellowship.seats[ghost.guid] not in self._joined_too_late:
                    self._accuse("no ghosts", f"{ghost.name} haunts {fellowship.name}")

    def _check_flush(self, session, module):
        player, words = session.player, OptionWords(module.word1, module.word2)
        if player is None:
            # The server has logged the character off, and the flush was on its way.
            return
        self.flushes[session.account.login].append(words)
        if player not in self.stays[session.account.login]:
            self._accuse("no flush before the seed", f"{player.name} flushed before LoginComplete")
        elif any(words.has(option) != player.character.options.has(option) for option in PRIVATE_OPTIONS):
            self._accuse("no flush before the seed", f"{player.name}'s own options were overwritten")

    def _check_generation(self, player, text):
        """Each stay in the world has one generation, which no other has."""
        tag = player.character.account.login, *text.split()[:2]
        if self._stay_of.setdefault(tag, player) is not player or self._tag_of.setdefault(player, tag) != tag:
            self._accuse("nothing for an old generation", f"{player.name} said a line of {tag}")

    def _session_opens(self, add, slots, session):
        add(slots, session)
        self.figures["sessions"] += 1
        if self._cap is None or len(slots) <= self._cap:
            return
        ours = list(filter(self._is_ours, slots.by_id.values()))
        if sum(map(self._is_avoidable, ours)) > self._cap:
            held = [(each.address[1], each.account and each.account.login, each.state.name) for each in ours]
            self._accuse("the cap holds", f"the cap is {self._cap}, and the server has {held}")
        elif len(ours) > self._cap:
            self.figures["unavoidably over the cap"] += 1

    def _is_avoidable(self, session):
        """See "Limits" in docs/reference/reliability.md."""
        prolonged = session.ended and session.account and session.account.login in self._borrowed
        return not prolonged and session.address[1] not in self._network.unheard


def tapping(taps):
    """Until the result is closed, each tap takes its function's place, and gets that function first."""
    stack = ExitStack()
    for owner, name, tap in taps:
        stack.enter_context(patch.object(owner, name, _around(getattr(owner, name), tap)))
    return stack


def _around(original, tap):
    return lambda *arguments, **keywords: tap(original, *arguments, **keywords)
