import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.wire.message import encode
from farm.wire.turbine_chat import RoomSay
from tests import captures
from tests.farm.tools.capture.files import frame, pcap, pcap_of, pcapng, session_with

SHARED_KEYS = ("frame", "dir", "client_port", "frag_seq", "queue", "length", "crc32", "opcode")
ENVELOPE_KEYS = ("event", "event_seq", "recipient", "action", "action_seq")
FARM_DECODE = [sys.executable, "-m", "farm", "decode"]


def run(*arguments):
    return CliRunner().invoke(app, ["decode", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def file_with(tmp_path):
    def write(content):
        path = tmp_path / "capture"
        path.write_bytes(content)
        return path

    return write


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def room_line(text):
    return session_with("c2s", encode(RoomSay(context=1, room=2, text=text, guid=1, room_kind=2)))


@pytest.mark.parametrize("capture", captures.NAMES)
def test_json_lists_the_recorded_messages_in_order_and_no_password(capture):
    result = run(captures.pcap_path(capture), "--json")
    assert result.exit_code == 0
    for ours, recorded in zip(objects(result), captures.messages(capture), strict=True):
        for key in SHARED_KEYS + ENVELOPE_KEYS:
            assert ours.get(key) == recorded.line.get(key)
        assert ours["name"]
        assert ours["fields"] is not None
        assert "error" not in ours
    for client in captures.index_entry(capture)["clients"]:
        assert client["password"] not in result.output


def test_only_the_description_with_filler_is_partial():
    partial = [ours for ours in objects(run(captures.pcap_path(7), "--json")) if "partial" in ours]
    assert [(ours["frame"], ours["name"], ours["partial"]) for ours in partial] == [
        (82, "PlayerDescription", True)
    ]


def test_people_get_a_line_for_each_message_and_a_summary_on_standard_error():
    result = run(captures.pcap_path(2), "-c", "no-such-config.toml")
    lines = result.stdout.splitlines()
    assert len(lines) == 8
    assert lines[1] == '     8 05:25:06.182 19012 <- AccountBanned seconds=7199 reason=" - Too many turnips"'
    assert result.stderr == (
        "packets: 22 (21 verified, 1 unverifiable, 0 bad); messages: 8 complete, 0 incomplete\n"
    )


def test_pcapng_gives_the_same_output_as_pcap(file_with):
    frames = [frame(datagram) for datagram in captures.datagrams(1)]
    from_pcap = run(file_with(pcap(frames))).output
    assert run(file_with(pcapng(frames))).output == from_pcap
    assert "PlayerDescription" in from_pcap


def test_chat_cannot_steer_the_terminal(file_with):
    (line,) = run(file_with(room_line("a\x1b[2J\x9b\r\n\u202e\u2028[red]é"))).stdout.splitlines()
    assert line.isprintable()
    assert "[red]é" in line


def test_a_wrong_checksum_is_reported_and_exits_1_after_the_other_messages(file_with):
    datagrams = list(captures.datagrams(1))
    datagrams[4] = datagrams[4]._replace(payload=datagrams[4].payload[:-1] + b"\xff")
    result = run(file_with(pcap_of(datagrams)), "--json")
    assert (result.exit_code, len(objects(result))) == (1, 51)
    assert result.stderr.splitlines() == [
        "frame 5: bad packet (s2c, client port 19010): its checksum is wrong",
        "packets: 42 (41 verified, 0 unverifiable, 1 bad); messages: 51 complete, 0 incomplete",
    ]


def test_a_file_that_is_cut_short_is_printed_that_far_and_exits_1(file_with):
    path = file_with(pcap_of(captures.datagrams(1)[:7])[:-10])
    result = run(path, "--json")
    assert (result.exit_code, [ours["frame"] for ours in objects(result)]) == (1, [5, 6, 6])
    assert result.stderr.splitlines()[-1] == f"{path}: the file is cut short after frame 6"


def test_a_capture_that_does_not_show_the_server_asks_for_its_port(file_with):
    path = file_with(pcap_of(captures.datagrams(5)[3:]))
    refused = run(path)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "which of the ports 19000, 19001, " in refused.stderr
    assert "give it with --port" in refused.stderr
    result = run(path, "--port", 19000, "--json")
    assert (result.exit_code, len(objects(result))) == (0, 20)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"[farm]\n", "not a pcap or pcapng file"),
        (pcap([]), "the capture is empty"),
        (pcap([(0, bytes(60))]), "no game traffic found"),
        (pcap([])[:10], "the file is cut short before any frame"),
        (pcap([(0, b"radio")], link_type=127), "frames of link type 127 were skipped"),
    ],
    ids=["empty", "text", "no frames", "other frames", "half a header", "unknown link"],
)
def test_a_file_with_nothing_to_decode_exits_2_with_the_cause(file_with, content, cause):
    path = file_with(content)
    result = run(path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"{path}: {cause}")


@pytest.mark.parametrize("name", ["missing.pcap", "."])
def test_a_path_that_cannot_be_read_exits_2(tmp_path, name):
    result = run(tmp_path / name)
    assert result.exit_code == 2
    assert f"{tmp_path / name}: cannot be read: " in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_input_can_be_a_pipe_and_output_can_lack_a_character():
    done = subprocess.run(
        [*FARM_DECODE, "/dev/stdin"],
        input=room_line("猫"),
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert rb'text="\u732b"' in done.stdout


def test_a_closed_pipe_ends_the_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        command = [*FARM_DECODE, captures.pcap_path(2)]
        done = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (1, b"")
