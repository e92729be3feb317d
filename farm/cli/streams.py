"""Guards standard output and error, which may be missing, closed, full or blocked.

In any command, a failure of standard output ends it with exit code 1, and one of standard error loses the
text. Once a farm runs in the process, each has a bounded queue in front of it, and a write neither waits
nor fails. This lies beneath `sys.stdout` and `sys.stderr`, so it holds for libraries and behaviours too.
"""

import atexit
import errno
import io
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MAX_QUEUED_BYTES = 1_000_000
LAST_WAIT = 2.0
"""How long a process that is ending waits for a queue that does not empty."""

_POLL_INTERVAL = 0.01
_STANDARD_ERROR = 2
_READER_LEFT = {errno.EPIPE, errno.EINVAL} if sys.platform == "win32" else {errno.EPIPE}
_BLOCKED = "it is blocked, or read too slowly"


class Outlet:
    """Hands bytes to `write` on a thread of its own, and counts the lines that it has to drop.

    Once it has caught up, it writes what `notice` makes of their number.
    """

    def __init__(
        self, name: str, write: Callable[[bytes], None], notice: Callable[[int], bytes] | None = None
    ) -> None:
        self.name = name
        self.queued = self.dropped = 0
        """In lines."""
        self.problem: str | None = None
        """Why lines are being dropped, until it has caught up."""
        self._write, self._notice = write, notice
        self._waiting: deque[bytes] = deque()
        self._bytes = self._noticed = 0
        self._changed = threading.Condition()
        self._given_up = False
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def put(self, data: bytes) -> None:
        """Queue the bytes, or drop them all. Any thread may call this, and it never waits for `write`."""
        with self._changed:
            if self._bytes >= MAX_QUEUED_BYTES:
                self._drop(data, _BLOCKED)
                return
            self._waiting.append(data)
            self._bytes += len(data)
            self.queued += data.count(b"\n")
            self._changed.notify_all()

    def empties_within(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def drain(self) -> None:
        """Wait for what is queued, unless that has once been in vain."""
        if not (self._given_up or self.empties_within(LAST_WAIT)):
            self._given_up, self.problem = True, _BLOCKED

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                data = self._waiting[0]
            if (failure := self._attempt(data)) is None and len(self._waiting) == 1:
                self._own_up()
            with self._changed:
                if failure:
                    self._drop(data, failure)
                self._bytes -= len(self._waiting.popleft())
                self.queued -= data.count(b"\n")
                self._changed.notify_all()

    def _own_up(self) -> None:
        dropped = self.dropped
        if self._notice and dropped > self._noticed:
            self.problem = self._attempt(self._notice(dropped - self._noticed))
            self._noticed = self._noticed if self.problem else dropped

    def _attempt(self, data: bytes) -> str | None:
        try:
            self._write(data)
        except OSError as error:
            return error.strerror or type(error).__name__
        return None

    def _drop(self, data: bytes, problem: str) -> None:
        self.dropped += data.count(b"\n")
        self.problem = problem


class _Stream(io.RawIOBase):
    """The bytes of one standard stream. A `vital` one ends the command when it fails."""

    def __init__(self, original: TextIO | None, *, vital: bool) -> None:
        original = original or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
        self.outlet: Outlet | None = None
        self.failure: OSError | None = None
        self.copy: Callable[[bytes], None] = lambda _: None
        self._original, self._vital = original, vital
        # Not the buffer: the interpreter needs its lock in order to exit, and a blocked thread would hold it.
        self._file = getattr(original.buffer, "raw", original.buffer)
        self.name = original.name
        # Names and chat can hold any character; a file or pipe on Windows takes only its code page.
        self.text = io.TextIOWrapper(
            self,
            original.encoding,
            "backslashreplace",
            line_buffering=bool(original.line_buffering),
            write_through=getattr(original, "write_through", False),
        )

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def isatty(self) -> bool:
        return self._file.isatty()

    def write(self, buffer: "ReadableBuffer", /) -> int:
        data = bytes(buffer)
        self.copy(data)
        if self.outlet:
            self.outlet.put(data)
        elif not self.failure:
            with suppress(OSError):
                self.write_now(data)
            if self.failure and self._vital:
                raise SystemExit(1)
        return len(data)

    def write_now(self, data: bytes) -> None:
        try:
            while data:
                # Another program that shares the stream may have made it non-blocking.
                if (written := self._file.write(data)) is None:
                    time.sleep(_POLL_INTERVAL)
                data = data[written or 0 :]
        except OSError as error:
            self.failure = error
            raise


class Streams:
    """The process's standard streams. Until it `guards` them, its other methods leave them alone."""

    def __init__(self) -> None:
        self.log_outlets: list[Outlet] = []
        self.at_end = ExitStack()
        """What still has to write as the process ends."""
        self.hurried = False
        """Set it once the process has been told to end. Until then it waits for the reader of its result."""
        self._streams: tuple[_Stream, _Stream] | None = None

    @property
    def guarded(self) -> bool:
        return self._streams is not None

    @contextmanager
    def guards(self) -> Iterator[None]:
        """Take the streams over for the rest of the process, and write out what waits after the block."""
        # A socket or the database would otherwise get the number of a stream that is missing.
        while (spare := os.open(os.devnull, os.O_RDWR)) <= _STANDARD_ERROR:
            pass
        os.close(spare)
        out, err = self._streams = _Stream(sys.stdout, vital=True), _Stream(sys.stderr, vital=False)
        sys.stdout, sys.stderr = out.text, err.text
        atexit.register(self.drain)
        try:
            yield
        except SystemExit as ending:
            if self._deliver(out, err) or ending.code:
                raise
            raise SystemExit(1) from None
        if not self._deliver(out, err):
            raise SystemExit(1)

    def queue(self, notice: Callable[[int], bytes]) -> None:
        """From now on, let no write wait. `notice` words the news of so many dropped lines."""
        if self._streams is None or self._streams[0].outlet:
            return
        out, err = self._streams
        err.outlet = Outlet("standard error", err.write_now, notice)
        self.log_outlets.append(err.outlet)
        # Where both lead to one place, one queue keeps their order.
        same = out.isatty() and err.isatty() if sys.platform == "win32" else _same_file(out, err)
        out.outlet = err.outlet if same else Outlet("standard output", out.write_now)
        for stream in self._streams:
            stream.text.reconfigure(line_buffering=True, write_through=False)

    def copy_errors(self, outlet: Outlet) -> None:
        """Give the outlet, too, all that goes to standard error."""
        if self._streams:
            self._streams[1].copy = outlet.put
            self.log_outlets.append(outlet)

    def drain(self, last_words: bytes = b"") -> None:
        """Write out what waits, for a limited time. Call it before `os._exit`, even in a signal's handler."""
        self.at_end.close()
        if self._streams and last_words:
            self._streams[1].write(last_words)
        for stream in self._streams or ():
            with suppress(SystemExit, ValueError):
                stream.text.flush()
            if stream.outlet:
                stream.outlet.drain()
        for outlet in self.log_outlets:
            outlet.drain()

    def _deliver(self, out: _Stream, err: _Stream) -> bool:
        """Whether all of standard output has been written. If not, say why, unless its reader has left."""
        with suppress(KeyboardInterrupt):
            while out.outlet and not (self.hurried or out.outlet.empties_within(_POLL_INTERVAL)):
                pass
        self.drain()
        problem = out.outlet.problem if out.outlet and out.outlet is not err.outlet else None
        problem = out.failure.strerror if out.failure else problem
        if problem and not (out.failure and out.failure.errno in _READER_LEFT):
            err.text.write(f"cannot write to standard output: {problem}\n")
        return not problem


def _same_file(one: _Stream, other: _Stream) -> bool:
    return os.path.sameopenfile(one.fileno(), other.fileno())


STREAMS = Streams()
