"""The farm's side of a request: checking it, and answering it. Clients have no need to import this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from farm.control.protocol import (
    BAD_REQUEST,
    FAILED,
    VERSION,
    ErrorCode,
    RequestError,
    RequestId,
    check_size,
    encode,
)


class _Heading(BaseModel):
    """The part of a request that is the same in every version."""

    model_config = ConfigDict(strict=True, frozen=True)

    version: int
    id: RequestId = None


class Request(_Heading):
    """A well-formed request. Its command and arguments are the handler's to judge."""

    model_config = ConfigDict(extra="forbid")

    command: str = Field(min_length=1)
    arguments: dict[str, Any] = Field(default_factory=dict)
    deadline: FiniteFloat
    """The Unix time after which it must not be run. Whoever queues a request checks this again."""


@dataclass(frozen=True)
class Responder:
    """Answers one request, at once or later, from any thread. It never blocks."""

    request_id: RequestId
    send: Callable[[bytes], None]

    def result(self, value: object) -> None:
        """Succeed with a JSON value, which is encoded before this returns."""
        self.send(encode(self.request_id, result=value))

    def error(self, code: ErrorCode, message: str) -> None:
        """Fail with `FAILED` (1) or `BAD_REQUEST` (2) and a message for the user."""
        self.send(encode(self.request_id, error={"code": code, "message": message}))


Handler = Callable[[Request, Responder], None]

_Model = TypeVar("_Model", bound=_Heading)


def parse_request(data: bytes, now: float) -> Request:
    """The request in `data`, if it may be run at the Unix time `now`. Raises `RequestError`."""
    check_size(data)
    heading = _validate(_Heading, data, None)
    if heading.version != VERSION:
        raise RequestError(
            BAD_REQUEST,
            f"the farm speaks version {VERSION} of the control protocol, not {heading.version}; "
            "use the same version of acfarm on both ends",
            heading.id,
        )
    request = _validate(Request, data, heading.id)
    if now > request.deadline:
        raise RequestError(FAILED, "the request arrived after its deadline and was not run", request.id)
    return request


def _validate(model: type[_Model], data: bytes, request_id: RequestId) -> _Model:
    try:
        return model.model_validate_json(data)
    except ValidationError as error:
        # Only the place and the cause are repeated: a value could be a password.
        first = error.errors()[0]
        message = ": ".join(["malformed request", *map(str, first["loc"][:1]), first["msg"]])
        raise RequestError(BAD_REQUEST, message, request_id) from None
