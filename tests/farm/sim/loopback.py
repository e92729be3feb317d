"""A bare socket towards a practice server on this machine."""

import socket

from farm.transport.packet import Headers, Packet, parse_packet
from farm.wire.buffer import Direction
from farm.wire.login import CharacterList
from farm.wire.message import decode
from tests.farm.sim.script import login_datagram

HOST = "127.0.0.1"
TIMEOUT = 10.0
COOKIE_INTERVAL = 0.02


def open_socket(port=0):
    opened = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    opened.bind((HOST, port))
    opened.settimeout(TIMEOUT)
    return opened


def fetch_roster(port, account):
    """Log in, and return the roster and the server port that it came from."""
    with open_socket() as client:
        client.sendto(login_datagram(account), (HOST, port))
        cookie = parse_packet(client.recv(2048)).packet.headers.connect_request.cookie
        client.settimeout(COOKIE_INTERVAL)
        for _ in range(int(TIMEOUT / COOKIE_INTERVAL)):
            client.sendto(Packet(headers=Headers(cookie=cookie)).encode(), (HOST, port + 1))
            try:
                datagram, (_, source_port) = client.recvfrom(2048)
            except TimeoutError:
                continue
            for fragment in parse_packet(datagram).packet.fragments:
                if isinstance(message := decode(fragment.data, Direction.TO_CLIENT), CharacterList):
                    return message, source_port
    raise AssertionError("no roster came")
