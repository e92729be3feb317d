"""The practice server without its sockets: datagrams and the time go in, datagrams come out."""

from random import Random

from farm.sim.dispatch import dispatch
from farm.sim.login import authentication, presence
from farm.sim.net.inbound import parse
from farm.sim.net.outbound import SECOND_PORT, Address, Outgoing
from farm.sim.operator import Operator
from farm.sim.play import corpses, monsters
from farm.sim.settings import DEFAULT_SETTINGS, Settings
from farm.sim.timers import Timers
from farm.sim.world import sight
from farm.sim.world.entities import Session
from farm.sim.world.state import Shard, World
from farm.transport.packet import Packet

__all__ = ["Outgoing", "Server"]

DEFAULT_EPOCH = 1_800_000_000.0


class Server:
    """One run of a server. The same seed and the same input give the same bytes.

    Passing the `world` of an earlier server, which must not be used again, models a restart: accounts,
    characters, terrain, fixtures and camps stay and nobody is online.
    `epoch` is the Unix time at which `now` is 0.
    """

    def __init__(
        self,
        settings: Settings = DEFAULT_SETTINGS,
        *,
        world: World | None = None,
        seed: int = 0,
        now: float = 0.0,
        epoch: float = DEFAULT_EPOCH,
    ) -> None:
        self.world = world or World()
        self.world.restart()
        self.world.settings = settings
        self._timers = Timers(now, epoch)
        # With the time in the seed, a restarted server does not hand out the keys of its earlier run.
        random = Random(f"{seed} {now:f}")
        self._shard = Shard(world=self.world, timers=self._timers, random=random, open=settings.world_open)
        for guid in self.world.fixtures:
            sight.install(self._shard, guid)
        corpses.restore(self._shard)
        for camp in self.world.camps:
            monsters.populate(self._shard, camp)
        self.operator = Operator(self._shard)

    @property
    def settings(self) -> Settings:
        return self._shard.settings

    @property
    def now(self) -> float:
        """The latest time that the server has been given."""
        return self._timers.now

    @property
    def deadline(self) -> float | None:
        """When `poll` next has work, or None if only a datagram can bring any."""
        return self.now if self._shard.outbox else self._timers.deadline

    def receive(self, datagram: bytes, source: Address, port: int, now: float) -> None:
        """Take a datagram that arrived on port P (`port` 0) or P + 1 (`port` 1). `poll` has the replies."""
        self._timers.advance(now)
        parsed = parse(datagram)
        if parsed is None:
            return
        if port == SECOND_PORT:
            if (cookie := parsed.packet.headers.cookie) is not None:
                authentication.connect(self._shard, source, cookie)
        elif session := self._session_for(parsed.packet, source):
            for packet in session.receive(parsed):
                self._handle(session, packet)

    def poll(self, now: float) -> list[Outgoing]:
        """Run the timers that are due, and hand over everything that is to be sent."""
        self._timers.advance(now)
        outgoing = self._shard.outbox.copy()
        self._shard.outbox.clear()
        return outgoing

    def _session_for(self, packet: Packet, source: Address) -> Session | None:
        if packet.headers.login:
            return authentication.admit(self._shard, source, packet.headers.login)
        session = self._shard.slots.by_id.get(packet.id)
        return session if session is not None and session.address == source else None

    def _handle(self, session: Session, packet: Packet) -> None:
        headers = packet.headers
        if headers.echo_request is not None and session.player is not None:
            presence.check_speed(self._shard, session.player, headers.echo_request)
        if headers.login:
            authentication.authenticate(self._shard, session, headers.login)
        for message in session.messages.release(packet):
            dispatch(self._shard, session, message)
