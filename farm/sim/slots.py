"""The table of sessions. Half-open, refused and terminating sessions hold a slot too."""

import heapq
from collections import Counter

from farm.sim.characters import Account
from farm.sim.outbound import Address
from farm.sim.session import Session


class Slots:
    """Finds a session by any of its keys without a scan."""

    def __init__(self) -> None:
        self.by_id: dict[int, Session] = {}
        self.by_address: dict[Address, Session] = {}
        self.by_cookie: dict[int, Session] = {}
        self.by_account: dict[Account, Session] = {}
        self.per_host: Counter[str] = Counter()
        self._freed: list[int] = []

    def __len__(self) -> int:
        return len(self.by_id)

    def take_id(self) -> int:
        """The lowest free id, for a session that is added next."""
        return heapq.heappop(self._freed) if self._freed else len(self)

    def add(self, session: Session) -> None:
        handshake = session.outbound.handshake
        self.by_id[handshake.client_id] = session
        self.by_address[session.address] = session
        self.by_cookie[handshake.cookie] = session
        self.per_host[session.address[0]] += 1

    def assign(self, session: Session, account: Account) -> None:
        session.account = account
        account.connected = True
        self.by_account[account] = session

    def remove(self, session: Session) -> None:
        handshake = session.outbound.handshake
        del (
            self.by_id[handshake.client_id],
            self.by_address[session.address],
            self.by_cookie[handshake.cookie],
        )
        self.per_host[session.address[0]] -= 1
        heapq.heappush(self._freed, handshake.client_id)
        if session.account is not None:
            session.account.connected = False
            del self.by_account[session.account]
