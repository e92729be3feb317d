"""Hears that Windows is about to end the process: its console closes, its user logs off or the PC shuts down.

Python has no signal for these. Windows calls the process, and ends it when the call returns or after 5 s.
"""

import ctypes
import signal
import sys
import threading
from collections.abc import Callable

TIME_GIVEN = 5.0
WINDOW_CLASS = "acfarm"
WM_ENDSESSION = 0x16
_CTRL_BREAK_EVENT, _CTRL_CLOSE_EVENT, _CTRL_SHUTDOWN_EVENT = 1, 2, 6

_callbacks: list[object] = []
"""ctypes frees a callback that nothing refers to."""


def on_closing(last_act: Callable[[], None]) -> None:
    """Have Windows call `last_act`, on another thread, before it ends the process.

    Ctrl-Break, which would end it at once, becomes Ctrl-C. On other systems this does nothing.
    """
    if sys.platform == "win32":

        @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_ulong)
        def on_console_event(event: int) -> bool:
            if event == _CTRL_BREAK_EVENT:
                signal.raise_signal(signal.SIGINT)
                return True
            if event in {_CTRL_CLOSE_EVENT, _CTRL_SHUTDOWN_EVENT}:
                last_act()
            return False

        _callbacks.append(on_console_event)
        ctypes.WinDLL("kernel32").SetConsoleCtrlHandler(on_console_event, 1)
        threading.Thread(target=_serve_window, args=(last_act,), name="shutdown", daemon=True).start()


def _serve_window(last_act: Callable[[], None]) -> None:
    """Keep a hidden window. Once user32.dll is loaded, as it is here, only a window hears of a shutdown."""
    if sys.platform == "win32":
        from ctypes.wintypes import HWND, LPARAM, LPCWSTR, MSG, UINT, WPARAM  # noqa: PLC0415

        user32 = ctypes.WinDLL("user32")
        procedure = ctypes.WINFUNCTYPE(LPARAM, HWND, UINT, WPARAM, LPARAM)
        default = procedure(("DefWindowProcW", user32))

        class WindowClass(ctypes.Structure):
            _fields_ = (
                ("style", UINT),
                ("procedure", procedure),
                ("extra_bytes", ctypes.c_int * 2),
                ("handles", ctypes.c_void_p * 5),
                ("name", LPCWSTR),
            )

        @procedure
        def on_message(window: int, message: int, ending: int, detail: int) -> int:
            if message == WM_ENDSESSION and ending:
                last_act()
            return int(default(window, message, ending, detail))

        user32.RegisterClassW(ctypes.byref(WindowClass(procedure=on_message, name=WINDOW_CLASS)))
        user32.CreateWindowExW(0, WINDOW_CLASS, None, 0, 0, 0, 0, 0, None, None, None, None)
        waiting = ctypes.byref(MSG())
        while user32.GetMessageW(waiting, None, 0, 0) > 0:
            user32.DispatchMessageW(waiting)
