"""Keeps one record of every login that may still be alive at a server.

A record goes by what the server sees: its own address, the login's name and the port that it came from. So it
outlasts a restart, and any change of the config's labels and spellings.
"""

from collections.abc import Collection
from dataclasses import dataclass
from math import inf

from farm.config.model import Config, ServerConfig
from farm.model.facts import OpenSession
from farm.model.phase import Phase
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Agenda
from farm.planning.fact_cache import FactCache
from farm.runtime.login.lifecycle import PHASE_TIMEOUTS, Ending, Leftover, Origin

# Each login restarts the 2 s that ACE takes to evict the previous session, so faster retries never get in.
SPACING = 3.0
SESSION_TIMEOUT = 65.0
HALF_OPEN_TIMEOUT = 18.0
HEARTBEAT = 20.0
BOOKED_AHEAD = HEARTBEAT + SESSION_TIMEOUT
"""How far ahead of the last heartbeat the stored record of a connected login ends."""
# A stall is noticed this long after it began, and then concerns records that seemed to have ended.
_HINDSIGHT = 25.0
# No farm was there to see whether the server ran. A stall is not thought to last longer than this.
_LONGEST_UNSEEN_STALL = 600.0
# A character that is on its way in has to arrive before it can log off.
_LONGEST_DEPARTURE = PHASE_TIMEOUTS[Phase.ENTERING][0] + PHASE_TIMEOUTS[Phase.LOGGING_OFF][0]

# For how long a connection that has ended takes up a place, and for how long it can be the one in the way.
_LINGERS = {
    Leftover.NOTHING: (0.0, 0.0),
    Leftover.TERMINATING: (SPACING, SPACING),
    Leftover.DISCONNECTED: (SPACING, SESSION_TIMEOUT),
    # It was sent 3 s before it ended.
    Leftover.HALF_OPEN: (HALF_OPEN_TIMEOUT - SPACING, 20.0),
    Leftover.SESSION: (SESSION_TIMEOUT, SESSION_TIMEOUT),
}


@dataclass(eq=False, kw_only=True)
class Login:
    """One of a server's places that may be the farm's. Times are on the steady clock, but for `began`."""

    label: str
    began: float
    name: str
    host: str
    port: int
    origin: Origin | None = None
    opened_at: float
    connected: bool = False
    held_until: float = -inf
    """Once it is not connected, until when it may take up the place."""
    ours_until: float = -inf
    """Until when "account in use" is taken to mean this login, and not a person."""
    lingers: float = 0.0
    """For how long it may last once the server runs."""
    has_the_account: bool = False
    stalled: bool = False
    """Whether the server has been silent or unwatched since, which has put `held_until` off."""
    taken_from: str = ""
    """The name that it had before another account reused its port. Either may be the one that lives."""
    reused_since: float = inf
    reuses: int = 0
    """The attempts from its port since the server was last silent."""

    def holds(self, now: float) -> bool:
        return self.connected or now < self.held_until

    def is_doubtful(self, now: float) -> bool:
        """Whether it is alive if the server was stalled, and dead if it was only out of reach."""
        return self.stalled and self.ours_until <= now < self.held_until


class Ledger:
    """Stores each login before it is sent, and every 20 s after that, so that a crash cannot lose it."""

    def __init__(self, facts: FactCache) -> None:
        self._facts = facts
        self._logins: list[Login] = []
        self._addresses: dict[str, str] = {}
        """What each host name was last found to mean."""
        self._hosts: Collection[str] = ()
        self._heartbeat_at = -inf

    def review(self, config: Config, agenda: Agenda) -> None:
        """Drop the records that have ended, and store the others if it is time."""
        self._hosts = {server.host for server in config.servers.values()}
        if self._heartbeat_at == -inf:
            self._logins = [_restored(each, config, agenda) for each in self._facts.every(OpenSession)]
        kept = []
        for login in self._logins:
            if login.connected or agenda.now < max(login.held_until, login.ours_until) + _HINDSIGHT:
                kept.append(login)
            else:
                self._facts.forget(self._facts.get(OpenSession, login.label, login.began))
        self._logins = kept
        if agenda.now >= self._heartbeat_at:
            # On a common beat, so that one pass and one commit serve every account.
            self._heartbeat_at = (agenda.now // HEARTBEAT + 1) * HEARTBEAT
            for login in kept:
                if login.holds(agenda.now):
                    self.store(login, agenda)
        if kept:
            agenda.reached(self._heartbeat_at)

    def at(self, server: ServerConfig) -> list[Login]:
        """List the logins that may be at this server, oldest first."""
        return [login for login in self._logins if self._may_be_at(login, server)]

    def _may_be_at(self, login: Login, server: ServerConfig) -> bool:
        if login.port not in {0, server.port}:
            return False
        if login.host == server.host:
            return True
        if login.origin and server.host in self._addresses:
            return login.origin.server == self._addresses[server.host]
        # Until this name has been looked up, a host that the config no longer has may be its old spelling.
        return login.host not in self._hosts

    def open(self, bot: PlannedAccount, agenda: Agenda, reused: Login | None = None) -> Login:
        """Record a login that is about to be sent. One from the port of `reused` takes no other place."""
        login = reused or Login(
            label=bot.label,
            began=agenda.unix_time,
            name=bot.config.login.lower(),
            host=bot.server.host,
            port=bot.server.port,
            opened_at=agenda.now,
        )
        if reused:
            if login.name != (name := bot.config.login.lower()):
                login.name, login.taken_from = name, login.taken_from or login.name
            login.reuses += 1
            login.reused_since = min(login.reused_since, agenda.now)
        else:
            self._logins.append(login)
        login.connected = True
        self.store(login, agenda)
        agenda.reached(self._heartbeat_at)
        return login

    def locate(self, login: Login, origin: Origin, host: str, agenda: Agenda) -> None:
        """Note where a login went, and from which port."""
        self._addresses[host] = origin.server
        if login.origin != origin:
            login.origin = origin
            self.store(login, agenda)

    @staticmethod
    def close(login: Login, ending: Ending) -> None:
        """Note how a connection ended. The caller stores the result."""
        held, ours = _LINGERS[ending.leftover]
        half_open, login.connected = ending.leftover is Leftover.HALF_OPEN, False
        if login.lingers and ending.phase is Phase.CONNECTING:
            # The port was reused, and the earlier session on it may be what kept this login out.
            if ending.unanswered_but_heard:
                held = ours = max(held, login.lingers)
                login.name, login.taken_from = login.taken_from or login.name, ""
            elif ending.leftover is Leftover.NOTHING:
                login.origin = None
            elif half_open:
                ours = -inf
        else:
            login.held_until = login.ours_until = -inf
            login.lingers, login.reused_since, login.taken_from = 0.0, inf, ""
            login.has_the_account = login.stalled = False
        login.held_until = max(login.held_until, ending.at + held)
        login.ours_until = max(login.ours_until, ending.at + ours)
        login.lingers = max(login.lingers, HALF_OPEN_TIMEOUT if half_open else held)
        login.has_the_account |= not half_open

    def prolong(self, server: ServerConfig, silent_since: float, agenda: Agenda) -> None:
        """Keep counting every login that a silent server may have.

        A stalled server ends no session, and gives one to each login that waits in its socket when it wakes.
        """
        logins = self.at(server)
        for login in logins:
            if login.lingers and login.held_until > silent_since:
                if not login.holds(logins[-1].opened_at):
                    # Its place may have been given out again, and a probe from its port would take another.
                    login.origin = None
                login.held_until = max(login.held_until, agenda.now + login.lingers)
                login.stalled, login.reuses = True, 0

    def store(self, login: Login, agenda: Agenda) -> None:
        held_until, ours_until = login.held_until, login.ours_until
        if login.connected:
            held_until = ours_until = self._heartbeat_at + SESSION_TIMEOUT
        offset = agenda.unix_offset
        self._facts.remember(_fact(login, max(0.0, held_until + offset), max(0.0, ours_until + offset)))

    def last_heartbeat(self, unix_time: float) -> list[OpenSession]:
        """List what to store when all accounts are leaving, and nobody will be there to record their ends."""
        until = unix_time + _LONGEST_DEPARTURE + SESSION_TIMEOUT
        return [_fact(login, until, until) for login in self._logins if login.connected]


def _fact(login: Login, held_until: float, ours_until: float) -> OpenSession:
    address, local_port = login.origin or (None, None)
    return OpenSession(
        login.label,
        login.began,
        held_until,
        ours_until,
        login.name,
        login.host,
        login.port,
        address,
        local_port,
        SESSION_TIMEOUT if login.connected else login.lingers,
        login.connected or login.has_the_account,
    )


def _restored(stored: OpenSession, config: Config, agenda: Agenda) -> Login:
    name, host, port = stored.login, stored.host, stored.port
    # Revision 0001 stored only the label. Without its account, the login counts at every server.
    if not name and (account := config.accounts.get(stored.account)):
        name, (host, port) = account.login.lower(), config.servers[account.server].address
    # The wall clock may have been set back since.
    latest = agenda.now + BOOKED_AHEAD
    held_until = min(stored.held_until - agenda.unix_offset, latest)
    may_be_stalled = stored.lingers > SPACING and held_until > agenda.now - _LONGEST_UNSEEN_STALL
    return Login(
        label=stored.account,
        began=stored.began,
        name=name,
        host=host,
        port=port,
        origin=Origin(stored.address, stored.local_port) if stored.address and stored.local_port else None,
        opened_at=agenda.now,
        held_until=max(held_until, agenda.now + stored.lingers) if may_be_stalled else held_until,
        ours_until=min(stored.ours_until - agenda.unix_offset, latest),
        lingers=stored.lingers,
        stalled=may_be_stalled,
        has_the_account=stored.has_the_account,
    )
