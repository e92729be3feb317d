"""The items of "What a faithful test server must enforce" in docs/internals/protocol/transport.md."""

import struct
from itertools import islice, pairwise

import pytest

from farm.sim.packing import pack
from farm.transport.fragments import Fragment, split
from farm.transport.isaac import key_stream
from farm.transport.packet import Flag, Headers, Packet
from farm.wire.chat import SystemChat
from farm.wire.creation import CreateRequest
from farm.wire.login import (
    AccountBoot,
    CharacterError,
    CharacterList,
    DatCheckDone,
    DatInterrogationResponse,
    EnterWorld,
    EnterWorldReady,
    EnterWorldRequest,
    ErrorCode,
    LoggedOff,
    LoginComplete,
    LogOffRequest,
    PingRequest,
    PingResponse,
)
from farm.wire.message import Queue, encode
from farm.wire.player import PlayerDescription
from tests.farm.sim.script import Stage, kinds, login_datagram, only

ASK, READY = EnterWorldRequest(), EnterWorldReady()
FULL = CharacterError(error=ErrorCode.SERVER_FULL)


@pytest.fixture
def client(stage):
    """At the roster, having had packets 2 to 4 and sent no numbered packet."""
    client = stage.at_roster()
    client.take_packets()
    return client


def headers_of(client, name):
    """The values of one optional header in the packets that have come since the last look."""
    client.stage.wait()
    values = (getattr(arrival.packet.headers, name) for arrival in client.take_packets())
    return [value for value in values if value is not None]


def requests(client, count):
    return [client.datagram(ASK) for _ in range(count)]


def echo(client, time):
    client.transmit(client.numbered(headers=Headers(echo_request=time)))


def damaged(datagram):
    return datagram[:-1] + bytes([datagram[-1] ^ 1])


# 1. Two ports


def test_1_replies_move_to_the_second_port_after_connect_response(stage):
    client = stage.client()
    client.connect()
    assert [(each.port, each.packet.sequence) for each in client.arrivals] == [(0, 0), (1, 2), (1, 3), (1, 4)]


def test_1_connect_response_counts_only_on_the_second_port(stage):
    client = stage.client()
    client.request_login()
    client.send_cookie(port=0)
    assert client.ask() == []


def test_1_the_second_port_ignores_everything_else(client):
    client.transmit(client.datagram(ASK), login_datagram("pell"), port=1)
    assert client.ask() == []
    assert client.stage.world.live_sessions == 1


def test_1_replies_go_to_the_source_of_connect_response_if_it_is_the_same_host(stage):
    client, same_host, other_host = stage.client(), stage.client(), stage.client(host="127.0.0.2")
    client.request_login()
    for sender in (other_host, same_host):
        sender.handshake = client.handshake
        sender.send_cookie()
    assert CharacterList in kinds(same_host.ask())
    assert client.take() == other_host.take() == []


# 2. Lookup


def test_2_ids_are_the_lowest_free_from_0(stage):
    clients = [stage.at_roster(name) for name in ("a", "b", "c")]
    clients[1].disconnect()
    stage.wait(2)
    clients += [stage.at_roster("d"), stage.at_roster("e")]
    assert [client.handshake.client_id for client in clients] == [0, 1, 2, 1, 3]


def test_2_a_packet_needs_the_sessions_id_and_its_exact_source(stage, client):
    datagram = client.datagram(ASK)
    stage.client().transmit(datagram)
    client.transmit(Packet(sequence=2, id=1, fragments=tuple(split(encode(ASK), 1, 4))).encode())
    assert client.ask() == []
    client.transmit(datagram)
    assert client.ask() == [READY]


def test_2_anything_invalid_gets_silence(stage, client):
    datagram = client.datagram(ASK)
    client.transmit(b"", datagram[:19], datagram[:-1], damaged(datagram), b"\xff" * 100)
    stage.wait()
    assert client.arrivals == []


@pytest.mark.parametrize("headers", [Headers(echo_response=(1.0, 2.0)), Headers(net_error=(1, 2))])
def test_2_a_header_that_ace_cannot_parse_voids_the_packet(client, headers):
    client.transmit(client.numbered(*client.fragments(ASK), headers=headers))
    assert client.ask() == []


@pytest.mark.parametrize(("fields", "sessions"), [
    ({"headers": Headers(fatal_error=(1, 2))}, 1),
    ({"flags": Flag.NET_ERROR_DISCONNECT}, 0),
])  # fmt: skip
def test_2_a_fatal_error_counts_only_if_the_checksum_leaves_its_body_out(stage, client, fields, sessions):
    client.send_clear(**fields)
    stage.wait(2)
    assert stage.world.live_sessions == sessions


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


# 5. What ACE never does


def test_5_nothing_is_resent_unasked_and_no_nak_comes_from_a_timer(stage, client):
    client.transmit(requests(client, 3)[-1])
    assert headers_of(client, "nak") == [(2, 3)]
    stage.wait(19)
    assert {each.packet.flags for each in client.arrivals} == {Flag.ACK}


def test_5_a_clients_reject_does_not_close_a_gap(client):
    client.numbered()
    client.send_clear(Headers(reject=(2,)))
    assert client.ask(ASK) == []


def test_5_no_disconnect_packet_follows_a_boot_or_a_timeout(stage):
    booted, silent = stage.at_roster("a"), stage.at_roster("b")
    silent.acking = False
    stage.operator.boot("a")
    stage.wait(70)
    assert stage.world.live_sessions == 0
    assert not any(each.packet.flags & Flag.DISCONNECT for each in booted.arrivals + silent.arrivals)


# 6. The resend cache


def test_6_a_resend_keeps_its_sequence_key_time_and_body(stage):
    client = stage.at_roster()
    original = client.take_packets()[-1]
    stage.wait(1.5)
    client.send_clear(Headers(nak=(4,)))
    stage.wait()
    (resent,) = client.take_packets()
    original.packet.flags |= Flag.RETRANSMISSION
    assert (resent.packet, resent.key) == (original.packet, original.key)


def test_6_an_ack_frees_only_the_packets_below_it(client):
    client.send_clear(Headers(ack=4))
    client.send_clear(Headers(nak=(3, 4)))
    client.stage.wait()
    resent, reject = (each.packet for each in client.take_packets())
    assert (resent.sequence, reject.headers.reject) == (4, (3,))


@pytest.mark.parametrize(("age", "rejected"), [(119, []), (126, [(3,)])])
def test_6_an_unacked_packet_is_kept_for_120_seconds(stage, client, age, rejected):
    stage.wait(age)
    client.send_clear(Headers(nak=(3,)))
    assert headers_of(client, "reject") == rejected


def test_6_a_reject_is_cleartext_numbered_and_cached(client):
    client.send_clear(Headers(nak=(5,)))
    client.send_clear(Headers(nak=(5,)))
    client.stage.wait()
    assert [(each.packet.sequence, each.packet.flags, each.key) for each in client.arrivals] == [
        (5, Flag.REJECT, 0),
        (5, Flag.REJECT | Flag.RETRANSMISSION, 0),
    ]


# 7. The handshake


def test_7_connect_response_is_ignored_until_the_password_is_checked():
    stage = Stage(password_check_seconds=1.0)
    client = stage.client()
    client.request_login()
    client.send_cookie()
    stage.wait(1)
    assert client.take() == []
    client.send_cookie()
    client.send_cookie()
    assert kinds(client.ask()).count(CharacterList) == 1


def test_7_a_half_open_session_acks_from_the_first_port_and_never_repeats_connect_request(stage):
    client = stage.client()
    client.request_login()
    stage.wait(40)
    later = {
        (each.port, each.packet.sequence, each.packet.flags, each.packet.headers.ack)
        for each in client.arrivals[1:]
    }
    assert later == {(0, 0, Flag.ACK, 1)}
    assert stage.world.live_sessions == 1


def test_7_a_login_request_repeated_during_authentication_gets_error_4(stage):
    client = stage.client()
    client.transmit(login_datagram("orla"))
    assert client.request_login() == [CharacterError(error=ErrorCode.SERVER_DOWN)]
    client.send_cookie()
    assert client.ask() == []


def test_7_a_login_request_repeated_before_connect_response_deletes_the_session_in_silence(stage):
    client = stage.client()
    client.request_login()
    client.take_packets()
    client.request_login()
    client.send_cookie()
    stage.wait(5)
    assert (client.arrivals, stage.world.live_sessions) == ([], 0)
    client.connect()
    assert CharacterList in kinds(client.take())


def test_7_a_login_request_repeated_later_is_ignored(client):
    client.request_login()
    assert client.arrivals == []
    assert client.ask(ASK) == [READY]


def test_7_a_refusal_is_packet_2_from_the_first_port(stage):
    stage.account("orla")
    client = stage.client()
    assert kinds(client.request_login("wrong")) == [AccountBoot]
    assert [(each.port, each.packet.sequence, each.packet.flags) for each in client.arrivals] == [
        (0, 0, Flag.CONNECT_REQUEST),
        (0, 2, Flag.ENCRYPTED | Flag.FRAGMENTS),
    ]


def test_7_the_version_boot_is_packet_0_and_its_key_is_never_disclosed(stage):
    client = stage.client()
    assert "not the correct version" in only(AccountBoot, client.request_login(version="1801")).reason
    (boot,) = client.arrivals
    assert (boot.packet.sequence, boot.packet.flags) == (0, Flag.ENCRYPTED | Flag.FRAGMENTS)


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


# 9. Packing


def test_9_messages_are_numbered_from_0_as_each_queue_is_flushed_5_ms_apart(stage):
    arrivals = stage.at_roster().arrivals[1:]
    assert [[(part.sequence, part.queue) for part in each.packet.fragments] for each in arrivals] == [
        [],
        [(0, Queue.DATABASE)],
        [(1, Queue.UI), (2, Queue.UI)],
    ]
    assert [later.time - each.time for each, later in pairwise(arrivals)] == pytest.approx([0.005] * 2)


def packed(queue, *lengths):
    packets = pack(split(bytes(length), number, queue) for number, length in enumerate(lengths))
    return [[(fragment.sequence, fragment.part) for fragment in packet] for packet in packets]


def test_9_a_tail_can_go_ahead_of_its_head_and_let_later_messages_complete_first():
    assert packed(Queue.UI, 450, 20) == [[(0, 1), (1, 0)], [(0, 0)]]


def test_9_only_on_the_ui_queue_does_a_skipped_message_end_the_packet():
    assert packed(Queue.UI, 300, 300, 20) == [[(0, 0)], [(1, 0), (2, 0)]]
    assert packed(Queue.SMARTBOX, 300, 300, 20) == [[(0, 0), (2, 0)], [(1, 0)]]


def test_9_a_full_tail_makes_an_oversize_packet():
    packets = pack([split(bytes(432), 0, Queue.UI), split(bytes(896), 1, Queue.UI)])
    assert [len(Packet(fragments=fragments).encode()) for fragments in packets] == [932, 484]


def test_9_a_player_description_goes_out_in_packets_of_484_bytes(stage):
    arrivals = stage.player().arrivals
    assert max(each.size for each in arrivals) == 484
    assert max(part.parts for each in arrivals for part in each.packet.fragments) > 1


# 10. Acks, time and echoes


def test_10_an_ack_comes_every_2_seconds_with_the_latest_number_of_each_side(stage, client):
    client.ask(ASK)
    client.take_packets()
    stage.wait_until(6)
    assert [(each.time, each.packet.sequence, each.packet.headers.ack) for each in client.arrivals] == [
        (2, 5, 2),
        (4, 5, 2),
        (6, 5, 2),
    ]


def test_10_time_sync_comes_at_once_and_every_20_seconds_in_game_time(stage):
    client = stage.at_roster()
    stage.wait(45)
    times = headers_of(client, "time_sync")
    assert [time - client.handshake.server_time for time in times] == pytest.approx([0.1, 20.1, 40.1])
    assert 3e8 < times[0] < 4e8


def test_10_of_the_echoes_that_wait_for_one_flush_only_the_last_is_answered(client):
    for time in (1.0, 2.0, 3.0):
        echo(client, time)
    assert [echoed for echoed, _ in headers_of(client, "echo_response")] == [1.0, 3.0]


def test_10_an_echo_of_minus_1_is_not_answered(client):
    echo(client, -1.0)
    assert headers_of(client, "echo_response") == []


def echo_each_second(client, count, rate):
    for _ in range(count):
        echo(client, client.stage.now * rate)
        client.stage.wait(1)


def test_10_the_tenth_drifting_echo_in_a_row_logs_the_character_off_and_keeps_the_session(stage):
    client = stage.player()
    echo_each_second(client, 10, rate=1000)
    assert client.take() == []
    echo_each_second(client, 1, rate=1000)
    assert only(SystemChat, client.take()).text == "TimeSync: client speed error"
    stage.wait(6)
    assert LoggedOff in kinds(client.take())
    assert PlayerDescription in kinds(client.enter(client.character))


def test_10_a_true_clock_a_constant_offset_and_any_clock_at_the_roster_pass_the_speed_check(stage):
    at_roster, in_world = stage.at_roster("pell"), stage.player()
    echo_each_second(at_roster, 15, rate=1000)
    echo_each_second(in_world, 15, rate=1)
    for _ in range(15):
        echo(in_world, stage.now + 30)
        stage.wait(1)
    assert at_roster.take() == in_world.take() == []


# 11. Timeouts


def assert_slot_freed_at(stage, time):
    stage.wait_until(time - 0.01)
    assert stage.world.live_sessions == 1
    stage.wait_until(time + 0.01)
    assert stage.world.live_sessions == 0


def test_11_a_login_times_out_after_15_seconds_and_connect_response_does_not_refresh_it(stage):
    client = stage.client()
    client.acking = False
    client.request_login()
    stage.wait(10)
    client.send_cookie()
    assert_slot_freed_at(stage, 15 + 2)


def test_11_a_session_times_out_after_60_seconds_of_only_naks_duplicates_and_bad_checksums(stage, client):
    client.acking = False
    datagram, last_heard = client.datagram(ASK), stage.now
    client.transmit(datagram)
    stage.wait(50)
    client.send_clear(Headers(nak=(3,)))
    client.transmit(datagram, damaged(client.datagram(ASK)))
    assert_slot_freed_at(stage, last_heard + 60 + 2)


def test_11_a_terminating_session_serves_naks_ignores_messages_and_starts_over_on_each_disconnect(
    stage, client
):
    client.disconnect()
    client.send_clear(Headers(nak=(4,)))
    assert client.ask(ASK) == []
    assert [each.packet.sequence for each in client.arrivals] == [4]
    stage.wait(1.5)
    client.disconnect()
    assert_slot_freed_at(stage, stage.now + 2)


# 12. Limits and text


@pytest.mark.parametrize(("size", "replies"), [(1024, [READY] * 3), (1025, [])])
def test_12_a_datagram_may_have_1024_bytes(client, size, replies):
    lengths = (448, 448, size - 20 - 3 * 16 - 2 * 448)
    messages = [encode(ASK).ljust(length, b"\0") for length in lengths]
    datagram = client.numbered(*(client.fragments(message)[0] for message in messages))
    assert len(datagram) == size
    client.transmit(datagram)
    assert client.ask() == replies


@pytest.mark.parametrize(("size", "replies"), [(464, [READY]), (465, [])])
def test_12_a_fragment_may_have_464_bytes(client, size, replies):
    client.transmit(client.numbered(Fragment(1, 0, 1, Queue.LOGIN, encode(ASK).ljust(size - 16, b"\0"))))
    assert client.ask() == replies


def test_12_a_full_server_refuses_once_from_a_throwaway_session():
    stage = Stage(max_sessions=2)
    stage.at_roster("a")
    stage.client("half-open").request_login()
    client = stage.client()
    assert client.request_login() == [FULL]
    assert client.handshake.client_id == 3
    client.send_clear(Headers(nak=(2,)))
    stage.wait(5)
    assert len(client.arrivals) == 2


def test_12_a_refused_session_holds_its_slot_for_2_seconds():
    stage = Stage(max_sessions=1)
    stage.client("a").request_login(version="old")
    assert stage.client("b").request_login() == [FULL]
    stage.wait(2)
    assert stage.client("b").request_login() == []


def test_12_the_limit_per_address_spares_other_and_exempt_addresses():
    stage = Stage(max_sessions_per_address=1, unlimited_addresses=frozenset({"127.0.0.3"}))
    hosts = ["127.0.0.1", "127.0.0.1", "127.0.0.2", "127.0.0.3", "127.0.0.3"]
    replies = [stage.client(f"bot{n}", host).request_login() for n, host in enumerate(hosts)]
    assert replies == [[], [FULL], [], [], []]


def test_12_text_is_read_as_utf8_counted_in_characters_and_written_as_windows_1252(client):
    client.send(CreateRequest(account="orla", name="Renée"))
    client.stage.wait()
    assert struct.pack("<H", 5) + b"Ren\xe9e" in client.take_bytes()[0]


def test_12_text_sent_as_windows_1252_is_garbled(client):
    request = encode(CreateRequest(account="orla", name="Renxe")).replace(b"Renxe", b"Ren\xe9e")
    assert client.ask(request)[0].character.name == "Ren?e"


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
