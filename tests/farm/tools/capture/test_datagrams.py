import pytest

from farm.tools.capture.frames import Datagram, Frame, datagram_in
from tests.farm.tools.capture.files import ETHERNET, ETHERNET_HEADER, ip_packet

ENDS = ("192.0.2.1", 50000), ("192.0.2.2", 9000)
PACKET = ip_packet(*ENDS, b"payload")
DATAGRAM = Datagram(*ENDS, b"payload", cut=False)
LINKS = {
    "Ethernet": (1, ETHERNET_HEADER),
    "Ethernet with two VLAN tags": (1, bytes(12) + bytes.fromhex("88a8 0001 8100 0002 0800")),
    "raw IP": (101, b""),
    "raw IP by its old number": (12, b""),
    "IPv4": (228, b""),
    "Linux cooked": (113, bytes(14) + b"\x08\x00"),
    "Linux cooked v2": (276, b"\x08\x00" + bytes(18)),
    "loopback": (0, b"\x02\0\0\0"),
    "OpenBSD loopback": (108, b"\0\0\0\x02"),
}
every_link = pytest.mark.parametrize(("link_type", "header"), LINKS.values(), ids=LINKS)


def on_ethernet(data):
    return datagram_in(Frame(0, ETHERNET, ETHERNET_HEADER + data))


@every_link
def test_the_datagram_is_found_on_each_link(link_type, header):
    assert datagram_in(Frame(0, link_type, header + PACKET)) == DATAGRAM


@every_link
def test_a_frame_cut_at_any_byte_holds_nothing_or_a_datagram_marked_as_cut(link_type, header):
    data = header + PACKET
    found = [datagram_in(Frame(0, link_type, data[:size])) for size in range(len(data))]
    assert [datagram.cut for datagram in found if datagram] == [True] * len(b"payload")


def test_an_ip_length_of_0_means_the_rest_of_the_frame():
    assert on_ethernet(ip_packet(*ENDS, b"payload", made_up=True)) == DATAGRAM


def test_ethernet_padding_is_not_payload():
    assert on_ethernet(PACKET + bytes(11)) == DATAGRAM


@pytest.mark.parametrize(
    "data",
    [
        ETHERNET_HEADER + ip_packet(*ENDS, b"payload", protocol=6),
        ETHERNET_HEADER + b"\x60" + PACKET[1:],
        ETHERNET_HEADER + b"\x41" + PACKET[1:],
        ETHERNET_HEADER + PACKET[:7] + b"\x10" + PACKET[8:],
        bytes(12) + b"\x08\x06" + PACKET,
    ],
    ids=["TCP", "IPv6", "impossible header length", "later IP fragment", "ARP"],
)
def test_anything_else_is_no_datagram(data):
    assert datagram_in(Frame(0, ETHERNET, data)) is None
