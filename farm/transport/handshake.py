"""The first packet of a connection."""

from dataclasses import dataclass, field, replace

from farm.transport.packet import Headers, Packet
from farm.wire.buffer import Direction, Writer
from farm.wire.login import LoginRequest

_BYTES_BEFORE_THE_COUNTED_PART = 12


@dataclass(frozen=True)
class Credentials:
    """An account on a server."""

    login: str
    password: str = field(repr=False)


def login_datagram(credentials: Credentials) -> bytes:
    """The LoginRequest. Send it once per socket: a second one destroys the handshake."""
    # ACE stores account names in lower case, and only its database's collation forgives other spellings.
    request = LoginRequest(account=credentials.login.lower(), password=credentials.password)
    request = replace(request, length=len(_body(request)) - _BYTES_BEFORE_THE_COUNTED_PART)
    return Packet(headers=Headers(login=_body(request))).encode()


def _body(request: LoginRequest) -> bytes:
    writer = Writer(Direction.TO_SERVER)
    request.write(writer)
    return bytes(writer.data)
