"""What both ends of the control socket agree on.

docs/reference/control.md describes it for other languages.
"""

import json
from collections.abc import Mapping
from typing import Any, Literal

VERSION = 1
MAX_REQUEST_BYTES = 64 * 1024

ErrorCode = Literal[1, 2]
"""A refusal's code is the exit code of the command that asked."""
FAILED: ErrorCode = 1
BAD_REQUEST: ErrorCode = 2

RequestId = int | str | None


class RequestError(Exception):
    """A request that was refused, failed or went unanswered."""

    def __init__(self, code: ErrorCode, message: str, request_id: RequestId = None) -> None:
        super().__init__(message)
        self.code = code
        self.request_id = request_id


def check_size(request: bytes) -> None:
    """Raise `RequestError` if an encoded request is over the limit."""
    if len(request) > MAX_REQUEST_BYTES:
        raise RequestError(
            BAD_REQUEST, f"the request has {len(request)} bytes; the limit is {MAX_REQUEST_BYTES}"
        )


def encode_request(request_id: int, command: str, arguments: Mapping[str, object], deadline: float) -> bytes:
    """A request that must not be run after the Unix time `deadline`."""
    return encode(request_id, command=command, arguments=dict(arguments), deadline=deadline)


def result_of(reply: Mapping[str, Any]) -> object:
    """A decoded reply's result. Raises `RequestError` if it holds an error instead."""
    if error := reply.get("error"):
        raise RequestError(error["code"], error["message"], reply["id"])
    return reply["result"]


def encode(request_id: RequestId, **fields: object) -> bytes:
    """A request or a reply with these fields."""
    return json.dumps({"version": VERSION, "id": request_id, **fields}, allow_nan=False).encode()
