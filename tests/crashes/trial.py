"""One state folder: its farm is killed once or twice, and the next must become ready unaided."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from random import Random

from farm.control.client import Client
from farm.control.endpoint import read_endpoint
from tests.crashes.crowd import LABELS, TALLY, Crowd
from tests.crashes.players import Players
from tests.crashes.remains import Remains, examine
from tests.crashes.rigged import LAST_WORDS
from tests.crashes.upgrading import CURRENT, LATER
from tests.crashes.witness import TIMEOUT, Witness
from tests.farm.history.specimen import SPECIMENS
from tests.processes import ENVIRONMENT, FARM, full_pipe

RIGGED = [sys.executable, "-m", "tests.crashes.rigged"]
ROOT = Path(__file__).parents[2]
BEHAVIOUR = Path(__file__).with_name("behaviour")
READY_TIMEOUT = 180


class Moment(StrEnum):
    FIRST_SCHEMA = "in the making of the database"
    BACKUP = "in the backup before an upgrade"
    UPGRADE = "in an upgrade"
    START_UP = "in start-up"
    LOGGING_IN = "during the logins"
    READY = "while ready"
    LOST_FILES = "after its files were lost"
    AT_CAP = "while ready, at max_sessions"
    STOPPING = "while logging off"
    BLOCKED = "by SIGTERM, its output blocked"


_RIGGED_FOR = {Moment.FIRST_SCHEMA: "migration", Moment.BACKUP: "backup", Moment.UPGRADE: "migration"}
_CUES = _ON_ACKNOWLEDGEMENT, _ON_COUNT, _AT_RANDOM = "on an acknowledgement", "on a count", "at random"


@dataclass
class Kill:
    moment: Moment
    place: str = ""
    """Where it landed, as far as that can be told."""
    acknowledged: int = 0
    followed: int = 0
    missing: int = 0
    loss: float = 0.0
    """The age, at the kill, of the oldest event that was followed live and is not in the database."""


@dataclass
class Outcome:
    number: int
    kills: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    ready_after: float | None = None
    counts: int = 0
    """How many stored counts a behaviour told to a player."""


class Trial:
    """`turn` is held until the first kill. That spreads the trials out, and never delays a restart."""

    def __init__(self, number, moments, seed, folder, turn):
        self.crowd = Crowd(number)
        self.outcome = Outcome(number)
        self._moments, self._folder, self._turn = moments, folder, turn
        self._seed = f"{seed}/{number}"
        self._rng = Random(self._seed)
        self._state = folder / "farm.state"
        self._database = self._state / "history.db"
        self._upgrades = bool({Moment.BACKUP, Moment.UPGRADE} & set(moments))
        self._before = self._original = Remains()
        self._process = self._players = None
        self._killed_at = None
        self._resources = ExitStack()

    def run(self, port):
        self._folder.mkdir()
        config = self.crowd.config(port, at_cap=Moment.AT_CAP in self._moments)
        (self._folder / "farm.toml").write_text(config, encoding="utf-8")
        shutil.copytree(BEHAVIOUR, self._folder / BEHAVIOUR.name)
        if self._upgrades:
            self._state.mkdir()
            shutil.copy(SPECIMENS / f"{CURRENT}.db", self._database)
            self._before = self._original = examine(self._database)
        try:
            with self._turn:
                players = Players(self.crowd, port, Random(f"{self._seed}/players"))
                self._players = self._resources.enter_context(closing(players))
                self._live_and_die(self._moments[0])
            for moment in self._moments[1:]:
                self._live_and_die(moment)
            self._recover()
        except Exception as error:  # noqa: BLE001 - it is this trial's result, and the others go on
            code = self._process and self._process.poll()
            self.outcome.faults.append(f"{type(error).__name__}: {error} (the farm's exit code: {code})")
        finally:
            if self._process:
                self._process.kill()
                self._process.wait()
            self._resources.close()
        self.outcome.faults += self._players.faults()
        self.outcome.counts = len(self._players.counts)
        return self.outcome

    def _live_and_die(self, moment):
        kill, witness = Kill(moment), None
        if moment in _RIGGED_FOR:
            kill.place = self._die_inside(_RIGGED_FOR[moment])
        elif moment is Moment.START_UP:
            kill.place = self._kill_start_up()
        else:
            self._start(blocked=moment is Moment.BLOCKED)
            self._await(self._listening)
            rng = Random(f"{self._seed}/{len(self.outcome.kills)}")
            witness = Witness(self._state, self.crowd, self._before.desired, rng)
            try:
                kill.place = self._kill_at_work(moment, witness)
            finally:
                self._process.kill()
                witness.finish()
        code = self._process.wait(TIMEOUT)
        self._expect(code == (0 if moment is Moment.BLOCKED else -signal.SIGKILL), f"the farm exited {code}")
        self.outcome.kills.append(kill)
        remains = examine(self._database)
        self._judge_file(remains, moment)
        self._judge_wishes(remains, witness)
        self._judge_store(remains)
        if witness:
            self._judge_events(remains, witness, kill)
        self._before = remains

    def _die_inside(self, work):
        self._start("--die-in", work, "--share", str(self._rng.random()))
        self._process.wait(TIMEOUT)
        _, said, statement = self._log.rpartition(LAST_WORDS)
        self._expect(said, f"the kill did not land in the {work}")
        return statement.strip()

    def _kill_start_up(self):
        """Until it takes the lock a farm only imports and reads, so the time counts from then."""
        lock = self._state / "lock"
        lock.unlink(missing_ok=True)
        self._start()
        self._await(lock.exists, pause=0.001)
        time.sleep(self._rng.uniform(0, 0.03))
        self._kill()
        self._process.wait()
        return "just after it listened" if self._listening() else "before it listened"

    def _kill_at_work(self, moment, witness):
        delay, cue = self._rng.random(), self._rng.choice(_CUES)
        if moment is Moment.LOGGING_IN:
            time.sleep(delay)
        else:
            with Client(self._state, TIMEOUT) as client:
                self._await(lambda: _formed(client.request("status")), within=READY_TIMEOUT)
            kill_at = time.monotonic() + 0.5 + 2 * delay
            self._use_behaviours()
            time.sleep(max(0, kill_at - time.monotonic()))
        if moment is Moment.BLOCKED:
            self._process.terminate()
            self._process.wait(TIMEOUT)
        elif moment is Moment.STOPPING:
            self._process.terminate()
            time.sleep(self._rng.uniform(0, 0.5))
        elif cue == _ON_ACKNOWLEDGEMENT:
            # The worst moment for a farm that answers before it has committed.
            witness.after_acknowledgement = self._kill
            self._process.wait(TIMEOUT)
            return cue
        elif cue == _ON_COUNT and moment is not Moment.LOGGING_IN:
            # The same for a behaviour that speaks before its store is on disk.
            self._await_count()
            self._kill()
            return cue
        self._kill()
        return _AT_RANDOM

    def _recover(self):
        started = time.monotonic()
        self._start()
        self._await(self._listening)
        wanted = self.crowd.states(self._before.desired)
        with Client(self._state, TIMEOUT) as client:
            with suppress(TimeoutError):
                self._await(lambda: client.request("status")["ready"], within=READY_TIMEOUT, pause=0.2)
            status = client.request("status")
        states = {account["account"]: account["state"] for account in status["accounts"]}
        # An account that was wrongly given up is not wanted, so `ready` alone would not show it.
        if self._expect(status["ready"] and _formed(status) and states == wanted, f"not ready: {status}"):
            self.outcome.ready_after = time.monotonic() - started
            self._use_behaviours()
        self._kill()
        self._process.wait()
        remains = examine(self._database)
        self._judge_file(remains, None)
        self._judge_wishes(remains, None)
        self._judge_store(remains)
        litter = [path.name for path in self._state.iterdir() if "part" in path.name or path.name[0] == "."]
        self._expect(not litter, f"the restart did not clear away {litter}")

    def _use_behaviours(self):
        self._await(self._players.converse(), what="the relay passed no answer on")
        self._await_count()

    def _await_count(self):
        self._await(self._players.ask_for_count(), pause=0.001, what="the behaviour's file told no count")

    def _judge_file(self, remains, moment):
        self._expect(remains.integrity == "ok", f"integrity: {remains.integrity}")
        self._expect(remains.events.items() >= self._before.events.items(), "earlier events have changed")
        ids = remains.events.keys() | self._admitted_losses()
        self._expect(len(ids) == max(ids, default=0), "the ids of events have a gap")
        if moment in _RIGGED_FOR:
            self._expect(remains == self._before, "the work that was cut short has left a trace")
        elif moment is not Moment.START_UP:
            self._expect(
                remains.revision == (LATER if self._upgrades else CURRENT), "the schema is not the newest"
            )
        backup = self._state / f"history.db.{CURRENT}.bak"
        if backup.exists() or (self._upgrades and moment is not Moment.BACKUP):
            self._expect(examine(backup) == self._original, "the backup is not the file as it was")

    def _judge_wishes(self, remains, witness):
        told, unanswered = (witness.desired, witness.unanswered) if witness else (self._before.desired, {})
        for label in LABELS:
            stored, acknowledged = remains.desired.get(label), told.get(label)
            self._expect(
                stored in {acknowledged, unanswered.get(label, acknowledged)},
                f"{label}: {acknowledged!r} was acknowledged, but {stored!r} is stored",
            )

    def _judge_store(self, remains):
        told, stored = max(self._players.counts, default=0), remains.stores.get(TALLY, {}).get("tells", 0)
        self._expect(stored >= told, f"a player was told the count {told}, but {stored} is stored")

    def _judge_events(self, remains, witness, kill):
        lost = self._admitted_losses()
        kept = [event for event in witness.events if event["id"] not in lost]
        missing = [event for event in kept if remains.events.get(event["id"]) != event]
        self._expect(not any(event["id"] in remains.events for event in missing), "an event is stored amiss")
        kill.acknowledged, kill.followed, kill.missing = (
            witness.acknowledged,
            len(witness.events),
            len(missing),
        )
        ages = (self._killed_at - datetime.fromisoformat(event["time"]).timestamp() for event in missing)
        kill.loss = max(ages, default=0.0)

    def _admitted_losses(self):
        """The ids of the events that the farm may lack."""
        return set()

    def _expect(self, met, fault):
        if not met:
            self.outcome.faults.append(fault)
        return met

    def _start(self, *rigging, blocked=False):
        flags = [*rigging, *["--later"] * self._upgrades]
        with (self._folder / "log").open("a") as file:
            log = self._resources.enter_context(full_pipe())[1] if blocked else file
            self._process = subprocess.Popen(
                [*RIGGED, *flags] if flags else [*FARM, "run"],
                cwd=self._folder,
                env=ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
                stdout=log,
                stderr=log,
            )

    def _kill(self):
        self._process.kill()
        self._killed_at = time.time()

    def _listening(self):
        endpoint = read_endpoint(self._state)
        return endpoint is not None and endpoint.pid == self._process.pid

    def _await(self, condition, within=TIMEOUT, pause=0.02, what="not"):
        give_up_at = time.monotonic() + within
        while not condition():
            assert self._process.poll() is None, f"the farm ended by itself: {self._log[-500:]}"
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"{what} within {within} s: {self._log[-500:]}")
            time.sleep(pause)

    @property
    def _log(self):
        return (self._folder / "log").read_text(encoding="utf-8")


def _formed(status):
    fellowships = sorted((each["state"], len(each["members"])) for each in status["fellowships"])
    return fellowships == [("formed", 2), ("formed", 9)]
