"""Two things that the server sends into a crowd, to time how soon the farm takes them up."""

import gc
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.sessions.subject import SCRAPE_INTERVAL, RunningFarm, running_farm, write_config
from benchmarks.sessions.traffic import CrowdedServer, Prepared, Traffic, login_of, serving
from farm.transport.packet import parse_packet
from farm.wire.buffer import Direction
from farm.wire.chat import HearTell
from farm.wire.confirmations import ConfirmationDone, ConfirmationResponse, QuestionKind
from farm.wire.message import ServerMessage, decode, encode

TELLS_PER_SECOND, QUESTIONS_PER_SECOND = 10, 100
_WARM_UP = 5.0
_STRANGER = 0x5E000000
_RESPONSE = ConfirmationResponse.code.to_bytes(4, "little")
_LISTENER = """
from farm.api import Behaviour
import pathlib, time

class Listener(Behaviour):
    def on_tell(self, bot, tell):
        delay = time.monotonic() - float(tell.text)
        with open(pathlib.Path(__file__).with_suffix(".seconds"), "a") as file:
            print(delay, file=file)
"""
_COLLECTOR = """
from farm.api import Behaviour
import gc, pathlib, time

class Collector(Behaviour): ...

started = time.monotonic()
gc.collect()
pathlib.Path(__file__).with_suffix(".seconds").write_text(str(time.monotonic() - started))
"""


class ProbingServer(CrowdedServer):
    """Each probe goes to a random character. `time.monotonic` is the same in every process."""

    def __init__(self, accounts: int) -> None:
        super().__init__(accounts, objects=True)
        self._random = Random(0)
        self._probe: Callable[[], ServerMessage] | None = None
        self._next_gap: Callable[[], float] = float
        self._probe_at = 0.0
        self._sent_at: list[float] = []
        self._answered: list[float] = []

    def send_tells(self) -> None:
        """At random moments. Each says when it was sent."""
        self._start(self._tell, partial(self._random.expovariate, TELLS_PER_SECOND))

    def withdraw_questions(self) -> None:
        """At a steady beat. A session answers that by itself, in the tick that reads it."""
        self._start(self._withdrawal, lambda: 1 / QUESTIONS_PER_SECOND)

    def stop_probing(self) -> int:
        """Returns how many were sent."""
        self._probe = None
        return len(self._sent_at)

    def answer_times(self) -> list[float]:
        return self._answered

    def receive(self, datagram: bytes, source: tuple[str, int], port: int, now: float) -> None:
        for fragment in parse_packet(datagram).packet.fragments if _RESPONSE in datagram else ():
            answer = decode(fragment.data, Direction.TO_SERVER)
            if isinstance(answer, ConfirmationResponse) and answer.kind == QuestionKind.CRAFTING:
                self._answered.append(time.monotonic() - self._sent_at[answer.context])
        super().receive(datagram, source, port, now)

    def _start(self, probe: Callable[[], ServerMessage], next_gap: Callable[[], float]) -> None:
        # A pause of this process would count as the farm's.
        gc.disable()
        self._probe, self._next_gap, self._probe_at = probe, next_gap, self.now

    def _tell(self) -> HearTell:
        return HearTell(text=repr(time.monotonic()), sender="Somebody", guid=_STRANGER, recipient=0)

    def _withdrawal(self) -> ConfirmationDone:
        return ConfirmationDone(kind=QuestionKind.CRAFTING, context=len(self._sent_at))

    def _beat(self) -> None:
        super()._beat()
        if self._busy_since is not None and self._probe and self.now >= self._probe_at:
            self._probe_at += self._next_gap()
            player, message = self._random.choice(list(self.world.players.values())), self._probe()
            self._sent_at.append(time.monotonic())
            self._send_quickly(player.session.outbound, [Prepared.of(encode(message), message.queue)])


def tell_delays(accounts: int, seconds: float) -> list[float]:
    """From each tell's datagram to `on_tell`, in a busy farm in which every account has a behaviour."""

    def with_listeners(folder: Path, port: int, accounts: int) -> Path:
        (folder / "listener.py").write_text(_LISTENER, encoding="utf-8")
        return write_config(folder, port, accounts, 'behaviours = ["listener.py:Listener"]')

    with (
        serving(partial(ProbingServer, accounts)) as server,
        running_farm(server.port, accounts, with_listeners) as farm,
    ):
        sent = _probe(server, farm, "send_tells", seconds)
        return _all_of(
            sent, list(map(float, (farm.folder / "listener.seconds").read_text(encoding="utf-8").split()))
        )


def pauses_of(accounts: int, seconds: float) -> tuple[list[float], float]:
    """How long busy sessions take to answer, and how long a full garbage collection takes afterwards.

    No pause is longer than the longest answer and one beat together.
    """
    with serving(partial(ProbingServer, accounts)) as server, running_farm(server.port, accounts) as farm:
        sent = _probe(server, farm, "withdraw_questions", seconds)
        answers = _all_of(sent, server.ask("answer_times"))
        # A farm runs the file of a behaviour when it reads its config.
        (farm.folder / "collector.py").write_text(_COLLECTOR, encoding="utf-8")
        with (farm.folder / "farm.toml").open("a", encoding="utf-8") as config:
            config.write(f'[accounts.{login_of(1)}]\nbehaviours = ["collector.py:Collector"]\n')
        with farm.client() as client:
            client.request("reload", {})
        return answers, float((farm.folder / "collector.seconds").read_text(encoding="utf-8"))


def _probe(server: Traffic, farm: RunningFarm, method: str, seconds: float) -> int:
    """Send probes into a busy farm by that method of `ProbingServer`. Returns how many were sent."""
    server.ask("be_busy")
    time.sleep(_WARM_UP)
    server.ask(method)
    farm.watch(int(seconds / SCRAPE_INTERVAL))
    sent: int = server.ask("stop_probing")
    time.sleep(_WARM_UP)
    return sent


def _all_of(sent: int, delays: list[float]) -> list[float]:
    if len(delays) < sent:
        raise RuntimeError(f"of {sent} probes, only {len(delays)} were taken up")
    return delays
