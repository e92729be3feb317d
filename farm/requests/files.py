"""What the requests that work on files have in common."""

from collections.abc import Generator
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from farm.control.protocol import BAD_REQUEST, FAILED, RequestError
from farm.requests.runner import Until
from farm.routes.folder import RouteError

FILES_TIMEOUT = 60.0

T = TypeVar("T")


def absolute_path(file: str) -> Path:
    """Check a request's argument `file`. The farm's working folder need not be the caller's."""
    if "\0" in file or not (path := Path(file)).is_absolute():
        raise RequestError(BAD_REQUEST, "file: must be an absolute path")
    return path


def result_of(work: Future[T]) -> Generator[Until, bool, T]:
    """Wait for work on files. Its refusal is that of the whole request."""
    if not (yield Until(work.done, FILES_TIMEOUT)):
        raise RequestError(FAILED, f"the disk has not answered within {FILES_TIMEOUT:.0f} s")
    try:
        return work.result()
    except RouteError as error:
        raise RequestError(BAD_REQUEST, str(error)) from None
