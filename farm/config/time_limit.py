"""Gives the loading of behaviours a time limit. It runs users' code, which may never return."""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from farm.config.model import Config
from farm.config.problems import ConfigError, Findings, listed

LOAD_TIMEOUT = 30.0
_POLL_INTERVAL = 0.1
"""Between two waits the main thread runs its signal handlers."""
_NOT_USERS = {"farm", "pydantic", *sys.stdlib_module_names}

_Loaded = TypeVar("_Loaded")


def load_in_time(load: Callable[[Config, Findings], _Loaded], config: Config, findings: Findings) -> _Loaded:
    """Call `load` on a thread that is left behind if it hangs. Then `ConfigError` says where it does."""
    outcome: Future[_Loaded] = Future()

    def work() -> None:
        try:
            outcome.set_result(load(config, findings))
        except BaseException as error:  # noqa: BLE001 - it is raised again on the caller's thread
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="loading", daemon=True)
    thread.start()
    give_up_at = time.monotonic() + LOAD_TIMEOUT
    while thread.is_alive() and time.monotonic() < give_up_at:
        thread.join(_POLL_INTERVAL)
    if outcome.done():
        return outcome.result()
    findings.error(
        "behaviours",
        f"{_where(thread, config)}: still loading after {LOAD_TIMEOUT:g} s; move slow work into on_start",
    )
    raise ConfigError(config.path, findings.problems)


def _where(thread: threading.Thread, config: Config) -> str:
    """Name the line at which the thread went into users' code, or else all the behaviours."""
    innermost = sys._current_frames().get(thread.ident or 0)  # noqa: SLF001
    for frame, line in reversed([*traceback.walk_stack(innermost)] if innermost else []):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _NOT_USERS:
            return f"{frame.f_code.co_filename}, line {line}"
    # It may wait for a module that an earlier thread is still running.
    return listed(sorted({each.use for account in config.accounts.values() for each in account.behaviours}))
