"""What a reader may cost, by its refusals and by the calls that it makes. Nothing here is timed."""

import cProfile
import io
import pstats
from pathlib import Path

import pytest
from typer.testing import CliRunner

from farm.cli.main import app
from farm.config import limits
from farm.config.limits import LimitError
from farm.sim.world_file import parse_world
from farm.tools.capture import sessions
from farm.tools.capture.decoder import Decoder
from farm.transport.fragments import split
from tests.farm.tools.capture import files
from tests.fuzz import costly
from tests.fuzz.costly import COMMANDS, FILE, SHAPES


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FARM_CONFIG", raising=False)


def run(reader):
    result = CliRunner().invoke(app, COMMANDS[reader].split())
    return result.exit_code, result.stderr


def shapes(having):
    chosen = [shape for shape in SHAPES if getattr(shape, having)]
    return pytest.mark.parametrize("shape", chosen, ids=lambda shape: f"{shape.reader}: {shape.name}")


@shapes("refused")
def test_input_past_a_limit_is_refused_in_the_limits_name(shape):
    size, words = shape.refused
    shape.write(Path(), size)
    code, said = run(shape.reader)
    assert code == 2
    assert words in said


@shapes("linear")
def test_twice_the_input_adds_no_more_than_twice_the_work(shape):
    def calls(size):
        shape.write(Path(), size)
        with cProfile.Profile() as profile:
            if shape.reader == "world":  # its command would go on to serve
                parse_world(Path(FILE).read_text(encoding="utf-8"))
            else:
                assert "limit" not in run(shape.reader)[1]
        return pstats.Stats(profile).total_calls

    _, small, medium, large = map(calls, (2, 20, 40, 80))
    assert large - medium <= 2.2 * (medium - small) + 500


@pytest.mark.parametrize("content", ["", "\ufeff", "\r\n \r\n", "\ufeff\n"], ids=ascii)
@pytest.mark.parametrize("reader", ["csv", "thwarg", "openac", "servers", "report"])
def test_a_file_that_holds_nothing_is_called_empty(reader, content):
    Path(FILE).write_bytes(content.encode())
    assert run(reader) == (2, f"{FILE}: the file is empty\n")


@pytest.mark.parametrize(
    ("reader", "content"),
    [
        ("csv", b"login,password\r\n,\r\n"),
        ("csv", b",,\r\n,,\r\n"),
        ("xlsx", costly.book(rows=0)),
        ("thwarg", b"# A comment\nVersion=2\n"),
        ("openac", b'{"version": 1, "sessions": []}'),
        ("openac", b'{"version": 3, "servers": []}'),
        ("servers", b"<ArrayOfServerItem/>"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_a_file_with_only_a_header_is_called_empty(reader, content):
    Path(FILE).write_bytes(content)
    code, said = run(reader)
    assert code == 2
    assert " is empty: " in said


def test_a_launcher_whose_user_added_no_server_is_still_imported():
    files_ = costly.launcher(1, **{"Servers/UserServerList.xml": "<ArrayOfServerItem/>"})
    costly.Shape("thwarg", "", lambda _: files_, 0).write(Path(), 0)
    assert run("thwarg") == (0, "")


@pytest.mark.parametrize("farm", ['[farm]\ntimezone = "UTC"\n', 'farm.timezone = "UTC"\n'])
def test_an_import_adds_a_key_to_a_config_that_is_too_long_to_edit_whole(farm):
    rest = '\n[servers.home]\nhost = "127.0.0.1"\n' + "# A remark\n" * 10_000
    Path("farm.toml").write_text(farm + rest, encoding="utf-8")
    Path(FILE).write_text("login,password\norla,x", encoding="utf-8")
    assert CliRunner().invoke(app, ["import", "csv", FILE]).exit_code == 0
    assert CliRunner().invoke(app, ["check"]).exit_code == 0
    assert rest in Path("farm.toml").read_text(encoding="utf-8")


class Pipe(io.RawIOBase):
    """Gives `start`, and then `again` without end."""

    def __init__(self, start, again=b""):
        self._waiting, self._again = start, again

    def read(self, size):
        while self._again and len(self._waiting) < size:
            self._waiting += self._again
        data, self._waiting = self._waiting[:size], self._waiting[size:]
        return data


@pytest.mark.parametrize(
    ("start", "again"),
    [(files.pcap([]), bytes(16)), (files.section(), files.block(99, b""))],
    ids=["empty frames", "unknown blocks"],
)
def test_an_endless_pipe_without_game_traffic_is_refused(monkeypatch, start, again):
    monkeypatch.setattr(limits, "PIPED_OTHER_RECORDS", limits.PIPED_OTHER_RECORDS._replace(most=50))
    with pytest.raises(LimitError, match="records in a row"):
        list(Decoder(Pipe(start, again)).read())


def test_a_long_capture_in_a_pipe_is_decoded_while_its_oldest_keys_are_forgotten(monkeypatch):
    monkeypatch.setattr(limits, "PIPED_OTHER_RECORDS", limits.PIPED_OTHER_RECORDS._replace(most=5))
    monkeypatch.setattr(sessions, "REMEMBERED", 20)
    packets = [files.numbered("s2c", 2 + n, *split(b"text", n, 9)) for n in range(30)]
    decoder = Decoder(Pipe(files.pcap_of([*files.handshake(), *packets, packets[-2], packets[0]])))
    list(decoder.read())
    assert (decoder.summary.messages, decoder.summary.bad) == (30, 1)
