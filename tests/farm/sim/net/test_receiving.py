"""Items 3, 4, 8 and 13 of the list in docs/internals/protocol/transport.md, section 12."""

from itertools import islice

import pytest

from farm.transport.fragments import Fragment, split
from farm.transport.isaac import key_stream
from farm.transport.packet import Flag, Headers, Packet
from farm.wire.login import (
    CharacterList,
    DatCheckDone,
    DatInterrogationResponse,
    EnterWorld,
    LoginComplete,
    LogOffRequest,
    PingRequest,
    PingResponse,
)
from farm.wire.message import Queue, encode
from tests.farm.sim.net.packets import ASK, READY, damaged, headers_of, requests
from tests.farm.sim.script import kinds

# 3. The receive steps


def test_3_a_nak_takes_two_packets_after_the_lost_one(client):
    lost, second, third = requests(client, 3)
    client.transmit(second)
    assert headers_of(client, "nak") == []
    client.transmit(third)
    assert headers_of(client, "nak") == [(2,)]
    client.transmit(lost)
    assert client.ask() == [READY] * 3


def test_3_a_nak_is_cleartext_and_repeats_the_latest_number(client):
    client.transmit(requests(client, 3)[-1])
    client.stage.wait()
    (nak,) = client.take_packets()
    assert (nak.packet.sequence, nak.packet.flags, nak.key) == (4, Flag.NAK, 0)


def test_3_naks_are_over_a_second_apart(stage, client):
    datagrams = requests(client, 5)
    client.transmit(datagrams[2])
    stage.wait(0.99)
    client.transmit(datagrams[3])
    stage.wait(0.02)
    client.transmit(datagrams[4])
    assert headers_of(client, "nak") == [(2, 3), (2, 3)]


def test_3_a_nak_lists_at_most_115(client):
    client.send_clear(sequence=200)
    assert headers_of(client, "nak") == [tuple(range(2, 117))]


@pytest.mark.parametrize(("lead", "sessions"), [(258, 1), (259, 0)])
def test_3_a_packet_over_258_ahead_ends_the_session_without_a_word(stage, client, lead, sessions):
    client.send_clear(sequence=1 + lead)
    stage.wait(2)
    assert (stage.world.live_sessions, client.take()) == (sessions, [])


def test_3_a_packet_numbered_1_is_discarded(client):
    client.send_clear(sequence=1, fragments=tuple(client.fragments(ASK)))
    assert client.ask() == []


def test_3_an_ack_ahead_of_a_gap_shadows_the_real_packet_until_it_comes_with_a_fresh_key(client):
    first, fragments = client.datagram(ASK), client.fragments(ASK)
    second = client.numbered(*fragments)
    client.send_clear(Headers(ack=4), sequence=3)
    client.transmit(second, first, second)
    assert client.ask() == [READY]
    client.transmit(Packet(sequence=3, fragments=tuple(fragments)).encode(next(client.keys)))
    assert client.ask() == [READY]


def test_3_an_ack_numbered_0_is_handled_at_once_and_shadows_nothing(client):
    first, second = requests(client, 2)
    client.send_clear(Headers(ack=4))
    client.send_clear(Headers(nak=(3,)))
    assert headers_of(client, "reject") == [(3,)]
    client.transmit(second, first)
    assert client.ask() == [READY] * 2


@pytest.mark.parametrize(("sequence", "rejected"), [(3, [(2,)]), (2, [])])
def test_3_an_ack_may_repeat_the_latest_number_but_no_older_one(client, sequence, rejected):
    client.ask(ASK, ASK)
    client.send_clear(Headers(ack=4), sequence=sequence)
    client.send_clear(Headers(nak=(2,)))
    assert headers_of(client, "reject") == rejected


def test_3_an_encrypted_nak_is_ignored(client):
    client.transmit(client.numbered(headers=Headers(nak=(3,))))
    client.stage.wait()
    assert client.arrivals == []


def test_3_disconnect_works_whatever_its_sequence(stage, client):
    client.send_clear(flags=Flag.DISCONNECT, sequence=100)
    stage.wait(2)
    assert stage.world.live_sessions == 0


# 4. Keys


@pytest.mark.parametrize(("skipped", "replies"), [(256, [READY]), (257, [])])
def test_4_a_key_must_be_among_the_257_earliest_unspent(client, skipped, replies):
    client.keys = islice(client.keys, skipped, None)
    assert client.ask(ASK) == replies


def test_4_a_key_is_spent_before_the_sequence_is_looked_at(client):
    key, fragments = next(client.keys), tuple(client.fragments(ASK))
    client.transmit(*(Packet(sequence=number, fragments=fragments).encode(key) for number in (1, 2)))
    assert client.ask() == []


def test_4_duplicates_and_corrupt_packets_do_no_harm(client):
    datagram = client.datagram(ASK)
    client.transmit(damaged(datagram), *[datagram] * 300)
    assert client.ask(ASK) == [READY] * 2


def test_4_the_servers_keys_follow_its_seed_and_a_reject_takes_none(stage):
    client = stage.at_roster()
    client.send_clear(Headers(nak=(99,)))
    client.ask(ASK)
    keys = list(islice(key_stream(client.handshake.server_seed), 4))
    assert [each.key for each in client.arrivals] == [0, *keys[:3], 0, keys[3]]


# 8. The order of the client's messages


def test_8_a_skipped_message_number_stalls_the_rest_while_acks_go_on(stage, client):
    skipped = client.fragments(DatInterrogationResponse())
    assert client.ask(ASK) == []
    stage.wait(2)
    assert headers_of(client, "ack") == [2]
    client.transmit(client.numbered(*skipped))
    assert client.ask() == [DatCheckDone(), READY]


def test_8_messages_count_from_1(client):
    client.transmit(client.numbered(*split(encode(ASK), 0, Queue.LOGIN)))
    assert client.ask() == []


def test_8_a_message_under_four_bytes_stalls_the_rest(client):
    assert client.ask(b"abc", ASK) == []


def test_8_fragments_are_joined_by_index_and_repeats_are_ignored(client):
    head, tail = client.fragments(encode(ASK) + bytes(500))
    client.transmit(client.numbered(tail), client.numbered(tail), client.numbered(head))
    assert client.ask() == [READY]


def test_8_unknown_malformed_and_misplaced_messages_are_dropped_and_the_session_lives(stage):
    at_roster, in_world = stage.at_roster("pell"), stage.player()
    unknown, short_action = b"\x99\x99\0\0", b"\xb1\xf7\0\0\1"
    short_entry = encode(EnterWorld(guid=1, account="pell"))[:6]
    assert at_roster.ask(unknown, short_entry, PingRequest(), LogOffRequest(), ASK) == [READY]
    assert in_world.ask(unknown, short_action, ASK, PingRequest()) == [PingResponse()]


def test_8_actions_right_behind_enter_world_are_dropped(stage):
    (character,) = stage.account("orla", "Orla").characters
    stage.at_roster().ask(EnterWorld(guid=character.guid, account="orla"), LoginComplete())
    assert character.in_portal_space


# 13. Leniency


def test_13_time_iteration_fragment_id_and_queue_are_unchecked(client):
    client.transmit(client.numbered(Fragment(1, 0, 1, 77, encode(ASK), id=5), time=999, iteration=42))
    assert client.ask() == [READY]


def test_13_fragments_are_accepted_in_clear_and_beside_the_retail_clients_headers(client):
    headers = Headers(ack=2, time_sync=1.0, flow=(1, 2), command=(1, 0))
    client.send_clear(headers, sequence=2, fragments=tuple(client.fragments(ASK)))
    assert client.ask() == [READY]


def test_13_bytes_beyond_the_stated_size_are_ignored(client):
    client.transmit(client.datagram(ASK) + b"surplus")
    assert client.ask() == [READY]


def test_13_connect_response_needs_no_id_sequence_or_checksum(stage):
    client = stage.client()
    client.request_login()
    response = Packet(sequence=77, id=9, headers=Headers(cookie=client.handshake.cookie))
    client.transmit(response.encode(key=123), port=1)
    assert CharacterList in kinds(client.ask())
