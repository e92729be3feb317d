"""Describes a farm's service to systemd, launchd and Task Scheduler, and has each install and remove it."""

import getpass
import hashlib
import os
import plistlib
import re
import subprocess
import sys
import unicodedata
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

from farm.tools.service import restarting

STOP_TIMEOUT = 75
"""The seconds to log off. A farm ends itself sooner."""
_PROGRAM_TIMEOUT = STOP_TIMEOUT + 15


class ServiceError(Exception):
    """The system's own program failed. The text names the command and has its words."""


class PathError(ValueError):
    """A path that a definition cannot hold."""


def _run(*words: str) -> None:
    try:
        ended = subprocess.run(  # noqa: S603 - no shell
            words, capture_output=True, text=True, errors="replace", timeout=_PROGRAM_TIMEOUT, check=False
        )
    except FileNotFoundError:
        raise ServiceError(
            f"{words[0]} is not installed; `farm service show --json` gives the command to start another way"
        ) from None
    except subprocess.TimeoutExpired:
        raise ServiceError(f"`{' '.join(words)}` did not end within {_PROGRAM_TIMEOUT} s") from None
    if ended.returncode:
        said = " ".join((ended.stderr or ended.stdout).split()) or f"exit code {ended.returncode}"
        raise ServiceError(f"`{' '.join(words)}` failed: {said}")


def _module(name: str, python: str = "") -> list[str]:
    # Without -P, a `queue.py` beside the config would replace Python's own.
    return [python or sys.executable, "-P", "-m", name]


class Service(ABC):
    """One config's service under one system. Its methods raise `ServiceError` and `OSError`."""

    def __init__(self, config: Path) -> None:
        self.config = config.parent.resolve() / config.name
        words = re.findall(r"[a-z0-9]+", f"{self.config.parent.name} {config.stem}".lower())
        digest = hashlib.sha256(os.fsencode(os.path.normcase(self.config))).hexdigest()
        self.name = f"acfarm-{'-'.join(words)[:40]}-{digest[:8]}"

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where the definition is kept."""

    def command(self, log_file: Path) -> list[str]:
        """The words that run the farm."""
        return [*_module("farm"), "run", "--config", str(self.config), "--log-file", str(log_file)]

    def definition(self, log_file: Path) -> str:
        """The text that the system reads. Raises `PathError`."""
        command = self.command(log_file)
        for word in command:
            if any(unicodedata.category(char) in {"Cc", "Cs"} for char in word):
                raise PathError(f"{word}: holds a control character, or bytes that are not text; rename it")
        return self._definition(command)

    def install(self, definition: str) -> list[str]:
        """Write and enable the definition, and return what the user should know. A failure undoes it."""
        before = self.file.read_bytes() if self.file.exists() else None
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(self._encoded(definition))
        try:
            return self._enable()
        except ServiceError:
            if before is None:
                self.file.unlink()
            else:
                self.file.write_bytes(before)
            raise

    @abstractmethod
    def start(self) -> None:
        """Start the farm now."""

    @abstractmethod
    def uninstall(self) -> None:
        """Remove the service, which must be installed."""

    @abstractmethod
    def _definition(self, command: list[str]) -> str: ...

    @abstractmethod
    def _enable(self) -> list[str]: ...

    def _encoded(self, definition: str) -> bytes:
        return definition.encode()


_UNIT = """\
[Unit]
Description={name}
StartLimitIntervalSec=0

[Service]
WorkingDirectory={folder}/
ExecStart={command}
Restart=on-failure
RestartSec={delay}
RestartPreventExitStatus={cannot_start}
KillMode=mixed
TimeoutStopSec={timeout}

[Install]
WantedBy=default.target
"""


class Systemd(Service):
    """A user unit."""

    @property
    def file(self) -> Path:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return settings / "systemd" / "user" / f"{self.name}.service"

    def _definition(self, command: list[str]) -> str:
        if re.search(r"""["'\\$]""", command[0]):
            # systemd refuses quotes in a program's path, and has no way to write a `$` there.
            command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})
        return _UNIT.format(
            name=self.name,
            # This key takes no quotes. The slash after it keeps a final space or backslash.
            folder=str(self.config.parent).replace("%", "%%"),
            command=" ".join(f'"{word.translate(escapes)}"' for word in command),
            delay=restarting.RESTART_DELAY,
            cannot_start=restarting.CANNOT_START,
            timeout=STOP_TIMEOUT,
        )

    def _enable(self) -> list[str]:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.file.name)
        try:
            _run("loginctl", "--no-ask-password", "enable-linger")
        except ServiceError:
            way_out = f"to have it start at boot, run `sudo loginctl enable-linger {getpass.getuser()}`"
            return [f"It runs only while you are logged in; {way_out}."]
        return ["It starts at boot: lingering is now on for your user."]

    def start(self) -> None:
        _run("systemctl", "--user", "start", self.file.name)

    def uninstall(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")


class Launchd(Service):
    """An agent. Its file enables it."""

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"

    def _definition(self, command: list[str]) -> str:
        agent = {
            "Label": self.name,
            "ProgramArguments": [*_module(restarting.__name__), *command],
            "WorkingDirectory": str(self.config.parent),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": restarting.RESTART_DELAY,
            "ExitTimeOut": STOP_TIMEOUT,
            # Any other type has its timers delayed and its processor time rationed.
            "ProcessType": "Interactive",
        }
        return plistlib.dumps(agent, sort_keys=False).decode()

    def _enable(self) -> list[str]:
        return ["It starts when you log in; to have it start at boot, turn on automatic login."]

    def start(self) -> None:
        self._unload()
        _run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.file))

    def uninstall(self) -> None:
        self._unload()
        self.file.unlink()

    def _unload(self) -> None:
        # This fails if the agent is not loaded.
        with suppress(ServiceError):
            _run("launchctl", "bootout", f"gui/{os.getuid()}/{self.name}")


# The defaults would end the farm after 72 hours or on batteries, and run it at a low priority.
_TASK = """\
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Owner"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <IdleSettings><StopOnIdleEnd>false</StopOnIdleEnd></IdleSettings>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Owner">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
      <WorkingDirectory>{folder}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""
_TASK_VARIABLE = re.compile(r"%[\w()]+%|\$\(Arg\d+\)")


class TaskScheduler(Service):
    """A scheduled task. Windows keeps its own copy of the file."""

    @property
    def file(self) -> Path:
        settings = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
        return settings / "acfarm" / f"{self.name}.xml"

    def _definition(self, command: list[str]) -> str:
        for word in command:
            if variable := _TASK_VARIABLE.search(word):
                raise PathError(f"{word}: Task Scheduler would read {variable[0]} as a variable; rename it")
        without_window = re.sub(r"python\.exe$", "pythonw.exe", command[0], flags=re.IGNORECASE)
        program, *arguments = *_module(restarting.__name__, without_window), *command
        return _TASK.format(
            user=escape("\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))),
            program=escape(f'"{program}"'),
            arguments=escape(subprocess.list2cmdline(arguments)),
            folder=escape(str(self.config.parent)),
        )

    def _encoded(self, definition: str) -> bytes:
        return f'<?xml version="1.0" encoding="UTF-16"?>\n{definition}'.encode("utf-16")

    def _enable(self) -> list[str]:
        _run("schtasks", "/Create", "/F", "/TN", self.name, "/XML", str(self.file))
        return ["It starts when you sign in; to have it start at boot, turn on automatic sign-in."]

    def start(self) -> None:
        _run("schtasks", "/Run", "/TN", self.name)

    def uninstall(self) -> None:
        # `/End` would kill the farm without a logoff.
        _run("schtasks", "/Delete", "/F", "/TN", self.name)
        self.file.unlink()


SYSTEMS: dict[str, type[Service]] = {"systemd": Systemd, "launchd": Launchd, "windows": TaskScheduler}


def this_system() -> str:
    """The key in `SYSTEMS` for this machine."""
    return {"darwin": "launchd", "win32": "windows"}.get(sys.platform, "systemd")
