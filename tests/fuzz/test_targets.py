"""Every parser gives a value or a clear error, whatever it is fed."""

from functools import cache
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.transport.packet import Headers, Packet, parse_packet
from farm.wire.buffer import Direction
from farm.wire.chat import SystemChat
from farm.wire.message import encode, known_messages
from tests.fuzz.layouts import records
from tests.fuzz.mutations import mutated
from tests.fuzz.peers import script, sealed
from tests.fuzz.targets import NAMES, load

# An example of these builds a farm or writes a folder, so they get a share of the profile's number.
SHARES = {"farm": 0.2, "verbs": 0.3, "thwarg": 0.2, "xlsx": 0.4, "server": 0.5, "session": 0.5}
SHARES |= {"play": 0.1, "rules": 0.1, "trail": 0.05, "tells": 0.1, "load_report": 0.4}


@cache
def seeds_of(name):
    return list(load(name).seeds())


def examples(name):
    return settings(max_examples=round(settings().max_examples * SHARES.get(name, 1)))


@st.composite
def damaged(draw, name):
    data = draw(st.sampled_from(seeds_of(name)))
    for edit in draw(st.lists(st.integers(0, 2**16), min_size=1, max_size=3)):
        data = mutated(data, Random(edit), text=load(name).text)
    return data


@pytest.mark.parametrize("name", NAMES)
def test_a_target_accepts_some_of_its_seeds(name):
    assert any(map(load(name).run, seeds_of(name)))


@pytest.mark.parametrize("name", NAMES)
def test_damaged_input_gives_a_value_or_a_clear_error(name):
    @examples(name)
    @given(damaged(name))
    def check(data):
        load(name).run(data)

    check()


@pytest.mark.parametrize(
    ("name", "direction"),
    [("session", Direction.TO_CLIENT), ("farm", Direction.TO_CLIENT), ("server", Direction.TO_SERVER)],
)
def test_well_formed_messages_with_any_values_raise_nothing(name, direction):
    kinds = st.sampled_from([kind for kind in known_messages() if kind.direction is direction])
    messages = kinds.flatmap(lambda kind: records(kind, nan=True)).map(encode)

    @examples(name)
    @given(st.integers(0, 5), st.lists(messages | st.binary(min_size=1, max_size=1), min_size=4, max_size=12))
    def check(start, steps):
        load(name).run(script(start, *steps))

    check()


@pytest.mark.parametrize("name", ["config", "worlds", "requests", "load_report"])
def test_a_target_whose_seeds_are_meant_to_be_sound_accepts_them_all(name):
    assert all(map(load(name).run, seeds_of(name)))


@pytest.mark.parametrize(
    ("name", "deep"),
    [
        ("play", "farm.play.duties.loot.Loot.goals"),
        ("trail", "farm.play.reckoning._turning_to"),
        ("tells", "farm.behaviours.buffbot.Buffbot._begin"),
    ],
)
def test_a_fault_deep_in_play_is_a_finding(name, deep, monkeypatch):
    monkeypatch.setattr(deep, lambda *_: 1 / 0)
    with pytest.raises((AssertionError, ZeroDivisionError)) as finding:
        load(name).run(seeds_of(name)[0])
    assert isinstance(finding.value.__cause__ or finding.value, ZeroDivisionError)


def test_a_damaged_packet_is_sealed_so_that_it_passes_its_checksum():
    datagram = Packet(sequence=2, headers=Headers(ack=1)).encode(key=5)
    assert parse_packet(sealed(datagram[:-1] + b"!", lambda: 77)).key == 77


@pytest.mark.parametrize("name", ["session", "farm"])
def test_an_owner_that_raises_is_a_finding(name, monkeypatch):
    def broken(*_):
        raise ZeroDivisionError

    monkeypatch.setattr("farm.runtime.social.chat.ServerText.__init__", broken)
    with pytest.raises(AssertionError) as finding:
        load(name).run(script(0, encode(SystemChat(text="hello"))))
    assert isinstance(finding.value.__cause__, ZeroDivisionError)
