"""The real actors and the practice server, on a virtual clock and an in-memory network."""

import json
import tempfile
from collections import deque
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from random import Random

import pykka
import pytest

from actors.coordinator import Coordinator, Shutdown
from actors.dispatcher import Dispatcher
from actors.feed import Feed
from actors.load import Load
from actors.messages import Asked
from farm.config.load import load_config
from farm.control.protocol import result_of
from farm.control.requests import Responder
from farm.metrics.live_state import LiveState
from farm.model.facts import Remember
from farm.planning.agenda import Order
from farm.planning.planner import Planner
from farm.requests.holds import Reload
from farm.requests.verbs import parse_verb
from farm.sim.link import NO_FAULTS, Link
from farm.sim.server import DEFAULT_EPOCH, Server
from farm.sim.settings import DEFAULT_SETTINGS
from farm.sim.timers import Timers
from farm.transport.packet import parse_packet
from farm.wire.message import read_header

HOST, PORT = "127.0.0.1", 9000
PASSWORD = "hunter2-turnip"
WRONG_PASSWORD = (
    'wrong password (the server says: "because the password entered for this account was not correct")'
)
HEAD = f"""
[farm]
timezone = "Europe/Stockholm"
[servers.home]
host = "{HOST}"
port = {PORT}
{{server}}
[defaults]
password = "{PASSWORD}"
"""
SOCKET_BUFFER = 256
"""About as many small datagrams as Linux keeps for a socket."""
MAX_STEPS_AT_ONE_INSTANT = 10_000


def config_from(text, server="", farm=""):
    """A config for the virtual server, with one password for everybody."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "farm.toml")
        path.write_text(
            HEAD.format(server=server).replace("[farm]", f"[farm]\n{farm}".strip()) + text, encoding="utf-8"
        )
        return load_config(path, {})


def respelt(config, host):
    return replace(config, servers={"home": replace(config.servers["home"], host=host)})


def hands(count, fellowships=0):
    """Accounts h01, h02 and so on that make their own characters, the first in fellowships of nine."""
    text = f'[accounts."h{{01..{count:02}}}"]\n'
    text += 'create = { prefix = "Hand" }\noptions = { AllowGive = false }\n'
    for number in range(fellowships):
        first, last = 9 * number + 1, min(9 * number + 9, count)
        text += (
            f'[fellowships.f{number + 1}]\nleader = "h{first:02}"\nmembers = ["h{first:02}..h{last:02}"]\n'
        )
    return text


def labels(first, last):
    return {f"h{number:02}" for number in range(first, last + 1)}


def carries(data, kind, direction):
    starts = [each.data for each in parse_packet(data).packet.fragments if each.part == 0]
    return any(read_header(start, direction).message_type is kind for start in starts)


class VirtualClock:
    def __init__(self):
        self.time = 1000.0
        self.epoch = DEFAULT_EPOCH

    def now(self):
        return self.time

    def unix_time(self):
        return self.epoch + self.time


class MemorySocket:
    def __init__(self, network, port, on_readable):
        self.network, self.port, self.on_readable = network, port, on_readable
        self.waiting = deque()
        self.hurried = False

    def send(self, data, address):
        self.network.send_up(data, self.port, address)

    def receive(self):
        return self.waiting.popleft() if self.waiting else None

    def hurry(self, *, on):
        self.hurried = on

    def close(self):
        del self.network.sockets[self.port]


class MemoryNetwork:
    """`drop_up` and `drop_down` take a datagram and the client's port, and say whether it is lost."""

    def __init__(self, clock, faults=NO_FAULTS, seed=0):
        self.clock = clock
        self.up, self.down = Link(faults, 2 * seed), Link(faults, 2 * seed + 1)
        self.sockets = {}
        self.hosts = {HOST: HOST, "localhost": HOST}
        self.dead_ports = set()
        self.foreign_ports = set()
        self.sound_ports = set()
        """Their datagrams go round the links, and so meet no fault."""
        self.wiretap = None
        """If set, it is shown every datagram as that leaves either end."""
        self.drop_up = self.drop_down = lambda _data, _port: False
        self.frozen = False
        """While it is set, the server gets no turn, and what is sent to it waits in its socket."""
        self._waiting = []
        self._sound_up = Link()
        self._ports = count(20000)

    def resolve(self, host, done):
        done(self.hosts.get(host) or OSError(-2, "Name or service not known"))

    def open(self, _server, on_readable, port=0):
        port = port or next(self._ports)
        assert port not in self.sockets
        self.sockets[port] = MemorySocket(self, port, on_readable)
        return self.sockets[port]

    def wake(self):
        pass

    def send_up(self, data, port, address):
        if self.wiretap:
            self.wiretap.from_client(data, port, self.clock.time)
        if port in self.sound_ports:
            self._sound_up.put((data, (HOST, port), address[1] - PORT), self.clock.time)
        else:
            self.carry_up(data, port, address)

    def carry_up(self, data, port, address):
        if address[0] == HOST and port not in self.dead_ports and not self.drop_up(data, port):
            self.up.put((data, (HOST, port), address[1] - PORT), self.clock.time)

    def deliver(self, data, port, source):
        if (socket := self.sockets.get(port)) and port not in self.dead_ports:
            socket.waiting.append((data, source))
            socket.on_readable()

    def exchange(self, server):
        now = self.clock.time
        arrived, self._waiting = [*self._waiting, *self.up.take(now), *self._sound_up.take(now)], []
        if self.frozen:
            self._waiting = arrived[:SOCKET_BUFFER]
        elif server is not None:
            for data, source, port in arrived:
                server.receive(data, source, port, now)
            for outgoing in server.poll(now):
                self._send_down(outgoing, now)
        for data, (_, port), from_port in self.down.take(now):
            self.deliver(data, port, (HOST, PORT + from_port))

    @property
    def deadlines(self):
        return self.up.deadline, self.down.deadline, self._sound_up.deadline

    def _send_down(self, outgoing, now):
        data, (_, port), from_port = outgoing
        if self.wiretap:
            self.wiretap.from_server(data, port, now)
        if port in self.sound_ports:
            MemoryNetwork.deliver(self, data, port, (HOST, PORT + from_port))
        elif not self.drop_down(data, port):
            self.down.put(outgoing, now)


class Neighbour:
    """The same network, as somebody else's computer has it."""

    def __init__(self, network):
        self._network = network
        self.resolve, self.wake = network.resolve, network.wake

    def open(self, server, on_readable, port=0):
        socket = self._network.open(server, on_readable, port)
        self._network.foreign_ports.add(socket.port)
        return socket


class AtOnce(Executor):
    """Does the work on the caller's thread, so that it takes no virtual time."""

    def submit(self, work):
        future = Future()
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)
        return future


class MemoryJournal:
    """Commits at once, unless `locked`."""

    def __init__(self):
        self.entries = []
        self.facts = {}
        self.holdings = []
        self.locked = False

    def together(self):
        return nullcontext()

    def log(self, entry):
        json.dumps(entry.data)
        self.entries.append(entry)

    def store_holdings(self, holdings):
        self.holdings += holdings

    def store(self, changes, on_commit=None):
        if self.locked:
            return
        for change in changes:
            key = type(change.fact), change.fact.key
            if isinstance(change, Remember):
                self.facts[key] = change.fact
            else:
                self.facts.pop(key, None)
        if on_commit:
            on_commit()


class Rig:
    """One practice server, and one farm at a time. `always` holds checks that run after every step."""

    network_type = MemoryNetwork

    def __init__(self, settings=DEFAULT_SETTINGS, faults=NO_FAULTS, seed=0):
        self.seed = seed
        self.clock = VirtualClock()
        self.timers = Timers(self.clock.time, DEFAULT_EPOCH)
        self.network = self.network_type(self.clock, faults, seed)
        self.server = Server(settings, seed=seed, now=self.clock.time)
        self.world = self.server.world
        self.journal = MemoryJournal()
        self.feed = Feed()
        self.failures = []
        self.always = []
        self.dispatcher = Dispatcher(self.clock, self.network)
        self._settings = settings
        self._others = []

    def add(self, login, *names, **character):
        account = self.world.add_account(login, PASSWORD)
        return [self.world.add_character(account, name, **character) for name in names]

    def start(self, text, server=""):
        self.launch(config_from(text, server))
        self.run_for(0)
        return self

    def launch(self, config, journal=None, new_session=None):
        """Start a farm without giving it a turn, which a timer's action must not."""
        self.live = LiveState(config.accounts)
        self.planner = Planner(config, self.journal.facts.values(), Random(self.seed))
        self.coordinator = Coordinator.start(
            self.dispatcher,
            self.planner,
            journal or self.journal,
            self.live,
            self.failures.append,
            self.feed,
            AtOnce(),
            new_session,
        )

    def launch_load(self, config, runner, not_before=0.0):
        """Start a farm that takes its orders from a load test. Returns that actor."""
        self.launch(config, new_session=runner.sessions.make)
        return Load.start(
            self.dispatcher,
            runner,
            coordinator=self.coordinator,
            feed=self.feed,
            live=self.live,
            on_failure=self.failures.append,
            not_before=not_before,
        )

    def stop(self):
        self.coordinator.tell(Shutdown())
        self.run_until(lambda: not self.dispatcher.living, within=60)

    def crash(self):
        """As `kill -9`: nothing more is sent or stored."""
        _unregister(self.dispatcher)
        for port in self.network.sockets.keys() - self.network.foreign_ports:
            del self.network.sockets[port]
        self.dispatcher = Dispatcher(self.clock, self.network)

    def discard(self):
        for rig in (self, *self._others):
            _unregister(rig.dispatcher)

    def stop_server(self):
        self.server = None
        self.world.restart()

    def start_server(self):
        self.server = Server(self._settings, world=self.world, seed=self.seed, now=self.clock.time)

    def person(self, text):
        """Somebody else's client on the same server, played by a second farm. Returns its rig."""
        return self.neighbour().start(text)

    def neighbour(self):
        other = Rig(seed=self.seed + 1 + len(self._others))
        other.clock, other.network, other.world = self.clock, self.network, self.world
        other.dispatcher = Dispatcher(self.clock, Neighbour(self.network))
        other.run_until = self.run_until
        other.run_for = self.run_for
        self._others.append(other)
        return other

    @property
    def now(self):
        return self.clock.time

    @property
    def status(self):
        return self.live.status.to_json(self.now)

    def account(self, label):
        return next(account for account in self.status["accounts"] if account["account"] == label)

    def fellowship(self, name):
        return next(fellowship for fellowship in self.status["fellowships"] if fellowship["name"] == name)

    def actor(self, label):
        return next(actor for actor in self.dispatcher.living if str(actor) == f"account {label}")

    def history(self, kind, account=None):
        return [e for e in self.journal.entries if e.kind == kind and account in {None, e.account}]

    def states(self, label):
        return [entry.data["to"] for entry in self.history("state_changed", label)]

    def seated(self):
        """The server's own view: each fellowship's leader and members, by login."""
        return {
            fellowship.name: (fellowship.leader.account.login, {m.account.login for m in fellowship.members})
            for fellowship in self.world.fellowships
        }

    def command(self, label, command):
        """Give an account a command behind the planner's back."""
        bot = self.planner.bots[label]
        self.actor(label).actor_ref.tell(Order(label, bot.snapshot.generation, command, serial=bot.ordered))

    def submit(self, command, within=180, **arguments):
        """Send a control request. Returns a list that gets the reply."""
        replies = []
        respond = Responder(1, lambda data: replies.append(json.loads(data)))
        self.coordinator.tell(Asked(parse_verb(command, arguments), respond, self.clock.unix_time() + within))
        return replies

    def submit_reload(self, config):
        replies = []
        respond = Responder(1, lambda data: replies.append(json.loads(data)))
        self.coordinator.tell(Asked(Reload(config=config), respond, inf))
        return replies

    def reload(self, text, server=""):
        replies = self.submit_reload(config_from(text, server))
        self.run_until(lambda: replies)
        return result_of(replies[0])

    def set_wall_clock(self, text):
        """To an ISO time with an offset."""
        self.clock.epoch = datetime.fromisoformat(text).timestamp() - self.clock.time

    def request(self, command, **arguments):
        """A control request's result. Raises `RequestError`."""
        replies = self.submit(command, **arguments)
        self.run_until(lambda: replies, within=180)
        return result_of(replies[0])

    def one(self, command, **arguments):
        """The only result of a request."""
        (result,) = self.request(command, **arguments)["results"]
        return result

    def must(self, command, **arguments):
        """The results of a request that has to succeed."""
        results = self.request(command, **arguments)["results"]
        assert all(result["ok"] for result in results), results
        return results

    def cut_off(self, label):
        """Lose everything on the account's present connection, in both directions."""
        port = self.actor(label)._socket.port  # noqa: SLF001
        self.network.dead_ports.add(port)

    def run_for(self, seconds):
        self._run(lambda: False, self.now + seconds)

    def run_until(self, condition, within=30):
        """Returns the seconds that it took."""
        started = self.now
        if not self._run(condition, started + within):
            unready = [a for a in self.status["accounts"] if a["state"] != "in_world"]
            pytest.fail(f"not within {within} s: {unready} {self.status['fellowships']}")
        return self.now - started

    def run_until_ready(self, within=30):
        return self.run_until(lambda: self.live.status.ready, within)

    def run_until_state(self, label, state, within=30):
        return self.run_until(partial(self._is_in, label, state), within)

    def _is_in(self, label, state):
        return any(each.account == label and each.state == state for each in self.live.status.accounts)

    def _run(self, condition, end):
        clock, network, steps = self.clock, self.network, 0
        while True:
            network.exchange(self.server)
            self.timers.advance(clock.time)
            self.dispatcher.step()
            deadlines = [self.dispatcher.deadline, self.timers.deadline]
            for other in self._others:
                if other.dispatcher.living:
                    other.dispatcher.step()
                    deadlines.append(other.dispatcher.deadline)
            for check in self.always:
                check()
            if condition():
                return True
            running = None if network.frozen else self.server
            deadlines += *network.deadlines, running and running.deadline
            deadline = min(filter(None, deadlines))
            if deadline > end:
                clock.time = end
                return False
            if deadline > clock.time:
                clock.time, steps = deadline, 0
            steps += 1
            assert steps < MAX_STEPS_AT_ONE_INSTANT, "something spins"


def _unregister(dispatcher):
    for actor in dispatcher.living:
        pykka.ActorRegistry.unregister(actor.actor_ref)
