import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.control.protocol import BAD_REQUEST, FAILED, RequestError
from farm.control.requests import parse_request

SOUND = {"version": 1, "id": 7, "command": "status", "deadline": 100}


def refusal_of(data, now=0):
    with pytest.raises(RequestError) as refusal:
        parse_request(data if isinstance(data, bytes) else json.dumps(data).encode(), now)
    return refusal.value


def test_a_request_runs_until_its_deadline():
    request = parse_request(json.dumps(SOUND).encode(), now=100)
    assert (request.command, request.arguments, request.deadline) == ("status", {}, 100)
    assert refusal_of(SOUND, now=100.001).code == FAILED


def test_another_version_is_told_so_whatever_else_it_holds():
    refusal = refusal_of({"version": 2, "id": "a", "verb": "status"})
    assert "speaks version 1" in str(refusal)
    assert refusal.request_id == "a"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("command", ""),
        ("command", 5),
        ("arguments", ["hunter2"]),
        ("deadline", "hunter2"),
        ("deadline", float("nan")),
        ("deadline", float("inf")),
        ("argumnets", {"text": "hunter2"}),
    ],
)
def test_a_wrong_field_is_named_but_its_value_is_not_repeated(key, value):
    refusal = refusal_of(SOUND | {key: value})
    assert (refusal.code, refusal.request_id) == (BAD_REQUEST, 7)
    assert key in str(refusal)
    assert "hunter2" not in str(refusal)


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", pytest.param(b"[" * 50_000, id="deep")])
def test_what_is_no_request_at_all_is_refused(data):
    assert refusal_of(data).code == BAD_REQUEST


@given(st.binary(max_size=200))
def test_arbitrary_bytes_are_refused(data):
    assert refusal_of(data).code == BAD_REQUEST
