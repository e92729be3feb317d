import io
import struct
from contextlib import suppress

import pytest

from farm.tools.capture.frames import DamagedCaptureError, Frame, NotACaptureError, read_frames
from tests.farm.tools.capture.files import ETHERNET, block, interface, packet_block, pcap, pcapng, section

FRAMES = [(1798176285.25, b"first"), (1798176286.5, b"the second")]
EXPECTED = [Frame(time, ETHERNET, data) for time, data in FRAMES]
FORMATS = {
    "pcap": pcap,
    "big-endian pcap": lambda frames: pcap(frames, order=">"),
    "nanosecond pcap": lambda frames: pcap(frames, nanoseconds=True),
    "pcapng": pcapng,
    "big-endian pcapng": lambda frames: pcapng(frames, order=">"),
}
every_format = pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)


def frames_of(content):
    return read_frames(io.BytesIO(content).read)


@every_format
def test_each_format_gives_the_same_frames(write):
    assert list(frames_of(write(FRAMES))) == EXPECTED


@every_format
def test_a_file_cut_anywhere_in_a_frame_gives_the_earlier_frames_and_then_says_so(write):
    whole = write(FRAMES)
    for size in range(len(write(FRAMES[:1])) + 1, len(whole)):
        frames = frames_of(whole[:size])
        assert next(frames) == EXPECTED[0]
        with pytest.raises(DamagedCaptureError, match="cut short"):
            next(frames)


@every_format
def test_damage_to_any_byte_raises_only_our_own_errors(write):
    whole = write(FRAMES)
    for offset in range(len(whole)):
        for byte in (b"\x00", b"\x03", b"\xff"):
            with suppress(DamagedCaptureError, NotACaptureError):
                assert len(list(frames_of(whole[:offset] + byte + whole[offset + 1 :]))) <= len(FRAMES) + 1


def test_an_absurd_frame_size_is_damage_and_is_not_read():
    with pytest.raises(DamagedCaptureError, match="damaged"):
        list(frames_of(pcap([]) + struct.pack("<4I", 0, 0, 0xFFFFFFFF, 0)))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"x", "not a pcap"), (b"[farm]", "not a pcap")]
)
def test_other_files_are_not_captures(content, cause):
    with pytest.raises(NotACaptureError, match=cause):
        frames_of(content)


def test_each_interface_has_its_own_link_type_and_clock():
    milliseconds_from_100 = struct.pack("<HHB3x", 9, 1, 3) + struct.pack("<HHq", 14, 8, 100)
    eighths = struct.pack("<HHB3x", 9, 1, 0x83)
    content = section() + interface(0, milliseconds_from_100) + interface(101, eighths)
    content += packet_block(4, b"b", interface_id=1) + packet_block(1500, b"a")
    assert list(frames_of(content)) == [Frame(0.5, 101, b"b"), Frame(101.5, 0, b"a")]


def test_a_new_section_has_its_own_byte_order_and_interfaces():
    content = section() + interface(101) + pcapng(FRAMES, order=">")
    assert list(frames_of(content)) == EXPECTED


def test_a_simple_packet_block_is_a_frame_and_statistics_are_not():
    content = section() + interface() + block(5, bytes(12)) + block(3, struct.pack("<I", 5) + b"first")
    assert list(frames_of(content)) == [Frame(0.0, ETHERNET, b"first")]
