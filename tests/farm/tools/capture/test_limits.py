"""A small file must not cost much, whatever its packets claim."""

import pytest

from farm.tools.capture import sessions
from farm.transport.fragments import split
from farm.transport.packet import Packet
from tests.farm.tools.capture.files import datagram, decoded, handshake, numbered, pcap_of

SESSIONS = 60


def test_absurd_sequence_numbers_draw_a_bounded_number_of_keys_in_all(monkeypatch):
    drawn = 0

    def counting(_seed):
        nonlocal drawn
        while True:
            drawn += 1
            assert drawn < 2 * sessions.KEYS_FOR_GAPS
            yield 7

    monkeypatch.setattr(sessions, "key_stream", counting)
    absurd = datagram("s2c", Packet(sequence=0xFFFFFFFF).encode(key=1))
    content = pcap_of(each for seed in range(1, SESSIONS) for each in (*handshake(seed), absurd))
    assert decoded(content).summary.bad == SESSIONS - 1


@pytest.mark.parametrize(("back", "bad"), [(sessions.NEIGHBOURS, 0), (sessions.NEIGHBOURS + 1, 1)])
def test_a_late_packet_is_tried_only_against_the_sessions_around_it(back, bad):
    logins = [each for seed in range(1, SESSIONS + 1) for each in handshake(seed)]
    late = numbered("s2c", 2, *split(b"late", 0, 9), seed=SESSIONS - back)
    assert decoded(pcap_of([*logins, late])).summary.bad == bad
