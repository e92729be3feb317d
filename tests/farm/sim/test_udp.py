import pytest

from farm.sim.link import Faults
from farm.sim.server import Server
from farm.sim.settings import Settings
from farm.sim.udp import PortError, PracticeServer
from farm.transport.packet import parse_packet
from tests.farm.sim.loopback import HOST, fetch_roster, open_socket
from tests.farm.sim.script import PASSWORD, login_datagram


def test_a_client_logs_in_over_two_adjacent_ports():
    with PracticeServer(Settings(character_slots=3)) as practice:
        roster, source_port = fetch_roster(practice.port, "orla")
        assert (roster.account, roster.slots, source_port) == ("orla", 3, practice.port + 1)
        assert practice.call(lambda server: server.world.live_sessions) == 1


def test_a_prepared_server_is_served_and_can_be_read_after_the_end():
    server = Server(now=1000.0)
    server.world.add_character(server.world.add_account("orla", PASSWORD), "Orla Venn")
    with PracticeServer(server) as practice:
        assert fetch_roster(practice.port, "orla")[0].characters[0].name == "Orla Venn"
    assert practice.call(lambda server: server.world.login_attempts) == {"orla": 1}


def test_what_the_operator_does_from_another_thread_reaches_the_client():
    with PracticeServer(Settings(password_check_seconds=0)) as practice, open_socket() as client:
        client.sendto(login_datagram("orla"), (HOST, practice.port))
        client.recv(2048)
        practice.call(lambda server: server.operator.boot("orla", "turnips"))
        assert b"turnips" in client.recv(2048)


def test_garbage_and_clients_that_have_gone_do_no_harm():
    with PracticeServer() as practice:
        with open_socket() as stray:
            for port in (practice.port, practice.port + 1):
                for datagram in (b"", b"\xff" * 30, bytes(5000), login_datagram("gone")):
                    stray.sendto(datagram, (HOST, port))
        assert fetch_roster(practice.port, "orla")[0].account == "orla"


def test_faults_apply_in_both_directions():
    with PracticeServer(faults=Faults(duplication=1)) as practice, open_socket() as client:
        client.sendto(login_datagram("orla"), (HOST, practice.port))
        assert [parse_packet(client.recv(2048)).packet.sequence for _ in range(4)] == [0, 0, 2, 2]
        assert practice.call(lambda server: server.world.login_attempts["orla"]) == 2


def test_faults_can_be_replaced_while_it_serves():
    with PracticeServer(faults=Faults(loss=1)) as practice, open_socket() as client:
        practice.set_faults(Faults(duplication=1))
        client.sendto(login_datagram("orla"), (HOST, practice.port))
        assert [parse_packet(client.recv(2048)).packet.sequence for _ in range(4)] == [0, 0, 2, 2]


@pytest.mark.parametrize("taken", [0, 1])
def test_either_port_being_taken_is_a_clear_error_and_leaves_the_other_free(taken):
    with PracticeServer() as earlier:
        port = earlier.port
    with (
        open_socket(port + taken),
        pytest.raises(PortError, match=f"cannot listen on UDP port {port + taken}"),
    ):
        PracticeServer(port=port)
    with PracticeServer(port=port) as practice:
        assert practice.port == port
