"""Carries out requests, many at a time, without ever blocking.

A request becomes one task for each account concerned. A task is a generator that reads like a script,
and yields wherever it has to wait.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from typing import Any

from pydantic import BaseModel, ConfigDict

from farm.config.load import directory_of
from farm.config.targets import Character, TargetError, labels_in, remaining
from farm.control.protocol import BAD_REQUEST, FAILED, RequestError
from farm.control.requests import Responder
from farm.model.commands.verb import Command
from farm.model.facts import KnownCharacter
from farm.model.names import same_name
from farm.model.phase import Phase
from farm.planning.account import PlannedAccount
from farm.planning.agenda import Order
from farm.planning.planner import Planner
from farm.runtime.signals import Outcome

MAX_TASKS = 20_000
# An owner ends each command sooner than this, so it matters only if an owner has a bug.
COMMAND_TIMEOUT = 120.0
COMMIT_TIMEOUT = 10.0

_BUG = "the farm could not run this command; its log says why"


@dataclass(frozen=True)
class Until:
    """What a task waits for. It is resumed with whether that came to pass."""

    condition: Callable[[], object]
    timeout: float


Task = Generator[Until, bool, Outcome]
Tasks = Mapping[str | None, Task | Outcome]
"""By account, or under None for a fellowship as a whole."""
Outcomes = Mapping[str | None, Outcome]


def done(detail: str, **data: object) -> Outcome:
    """A success."""
    return Outcome(ok=True, detail=detail, data=data)


def failed(detail: str) -> Outcome:
    """A failure."""
    return Outcome(ok=False, detail=detail)


def predicament(bot: PlannedAccount) -> str:
    """The account's state and its reason, for saying why something cannot be done."""
    return f"{bot.state}: {bot.reason.text}" if bot.reason else bot.state


@dataclass(eq=False)
class _Job:
    respond: Responder
    deadline: float
    summarise: Callable[[Outcomes], object]
    order: list[str | None]
    outcomes: dict[str | None, Outcome] = field(default_factory=dict)
    refusal: RequestError | None = None
    """What a task has raised, which is then the answer to the whole request."""


@dataclass(eq=False)
class _Running:
    job: _Job
    key: str | None
    task: Task
    condition: Callable[[], object] = bool
    give_up_at: float = inf


class RequestRunner:
    """Runs the tasks of every request under way, and answers a request when its last task has ended.

    `send` hands an order to its account, or returns why it cannot. `on_fault` is told of a bug.
    `work_on_files` starts what would block, on another thread.
    """

    def __init__(
        self,
        planner: Planner,
        send: Callable[[Order], str | None],
        on_fault: Callable[[Exception], None],
        work_on_files: Callable[[Callable[[], Any]], Future[Any]],
    ) -> None:
        self.planner = planner
        self.now = 0.0
        self.unix_time = 0.0
        self.wants_plan = False
        """Set by a task that has changed what is wanted. The coordinator clears it."""
        self._send = send
        self._on_fault = on_fault
        self.work_on_files = work_on_files
        self._running: dict[_Running, None] = {}
        self._job_deadline = inf
        self._tickets = count(1)
        self._outcomes: dict[int, Outcome | None] = {}

    @property
    def deadline(self) -> float:
        return min((running.give_up_at for running in self._running), default=inf)

    # For the coordinator.

    def submit(self, verb: "Verb", respond: Responder, deadline: float) -> None:
        try:
            self._check_room(deadline)
            tasks = verb.tasks(self)
        except RequestError as error:
            respond.error(error.code, str(error))
            return
        except Exception as error:  # noqa: BLE001 - one command's bug must not log the whole farm off
            self._on_fault(error)
            respond.error(FAILED, _BUG)
            return
        job = _Job(respond, deadline, lambda outcomes: verb.result(self, outcomes), list(tasks))
        if not tasks:
            self._answer(job)
        for key, task in tasks.items():
            self._advance(_Running(job, key, _at_once(task) if isinstance(task, Outcome) else task), None)

    def finished(self, ticket: int, outcome: Outcome) -> None:
        if ticket in self._outcomes:
            self._outcomes[ticket] = outcome

    def poll(self) -> None:
        for running in list(self._running):
            if self.planner.stopping:
                running.task.close()
                self._finish(running, failed("the farm is stopping"))
            elif (met := bool(running.condition())) or self.now >= running.give_up_at:
                self._advance(running, met)

    # For tasks.

    @property
    def time_left(self) -> float:
        """The seconds until the deadline of the request whose task is running."""
        return self._job_deadline - self.unix_time

    def bots(self, target: str, *, as_played: bool = False) -> list[PlannedAccount]:
        """The accounts that a target picks. With `as_played`, a name must not be an idle character's."""
        if target in self.planner.config.accounts:
            # A directory takes a pass over every account.
            return [self.planner.bots[target]]
        directory = directory_of(self.planner.config).knowing(self._seen_characters)
        lineups = {name: lineup.labels for name, lineup in self.planner.desired.lineups.items()}
        try:
            parts = replace(directory, fellowships={**directory.fellowships, **lineups}).parts_quickly(target)
            labels = labels_in(parts)
        except TargetError as error:
            raise RequestError(BAD_REQUEST, str(error)) from None
        for (label, *_), named, _ in remaining(parts) if as_played else ():
            if named and (played := self.planner.bots[label].snapshot.name) and not same_name(played, named):
                raise RequestError(
                    BAD_REQUEST,
                    f"{named} is not in the world, as {label} is playing {played}; "
                    f"give {label}, or change with `farm characters select`",
                )
        return [self.planner.bots[label] for label in labels]

    def _seen_characters(self) -> Iterator[Character]:
        return (Character(each.account, each.name) for each in self.planner.facts.every(KnownCharacter))

    def bot(self, label: str, *, as_played: bool = False) -> PlannedAccount:
        bot, *others = self.bots(label, as_played=as_played)
        if others:
            raise RequestError(BAD_REQUEST, f"this command is for one account, and {label!r} picks several")
        return bot

    def name_of(self, who: str) -> str | None:
        """The character that a label or a name means. For an offline account, the one that it played last.

        Labels are in lower case, so `Orla` is always a name.
        """
        bot = self.planner.bots.get(who)
        return who if bot is None else bot.snapshot.name or self.planner.holds.last_character(bot)

    def label_of(self, server: str, who: str) -> str | None:
        """The account meant, by its label or by the character that it plays; None for somebody else."""
        if who in self.planner.bots:
            return who
        for label, bot in self.planner.bots.items():
            name = self.name_of(label) or bot.config.own_character
            if name and bot.config.server == server and same_name(name, who):
                return label
        return None

    def do(self, bot: PlannedAccount, command: Command, *, to_visited: bool = False) -> Task:
        """Have the account carry out a command, in the generation that it last reported."""
        if bot.phase is Phase.OFFLINE:
            return failed(f"not connected ({predicament(bot)})")
        if bot.visited and bot.visited.guid == bot.guid and not to_visited:
            return failed(f"{bot.name} is in the world only for `farm items refresh`; try again after that")
        ticket = next(self._tickets)
        if refusal := self._send(
            Order(bot.label, bot.snapshot.generation, command, ticket, deadline=self._job_deadline)
        ):
            return failed(refusal)
        self._outcomes[ticket], failures = None, bot.actor_failures
        try:
            ended = yield Until(
                lambda: self._outcomes[ticket] or bot.actor_failures > failures,
                COMMAND_TIMEOUT + bot.config.patience,
            )
            why = "the account's actor has failed" if ended else "the account did not report back"
            return self._outcomes[ticket] or failed(why)
        finally:
            del self._outcomes[ticket]

    def commit(self) -> Generator[Until, bool, Outcome | None]:
        """Wait until the planner has acted on what was stored and the database has it. None, if so."""
        facts, status = self.planner.facts, self.planner.status
        self.wants_plan = True
        # Holds become facts only in the next pass, so the version to wait for is known only after it.
        planned = yield Until(lambda: self.planner.status is not status, COMMIT_TIMEOUT)
        version = facts.version
        if planned and (yield Until(lambda: facts.committed >= version, COMMIT_TIMEOUT)):
            return None
        return failed(
            "it is in force, but the database has not stored it yet, so a restart could lose it; "
            "`farm status` says why"
        )

    def do_on_record(self, bot: PlannedAccount, command: Command) -> Task:
        """As `do`, but answer once history has the deed, so that a kill loses none that was told of."""
        outcome = yield from self.do(bot, command)
        self.planner.facts.checkpoint()
        yield from self.commit()
        return outcome

    def _check_room(self, deadline: float) -> None:
        if self.planner.stopping:
            raise RequestError(FAILED, "the farm is stopping")
        if self.unix_time > deadline:
            raise RequestError(FAILED, "the request waited past its deadline and was not run")
        if len(self._running) >= MAX_TASKS:
            raise RequestError(FAILED, "the farm has too many commands under way; try again later")

    def _advance(self, running: _Running, met: bool | None) -> None:  # noqa: FBT001
        self._job_deadline = running.job.deadline
        try:
            wait = next(running.task) if met is None else running.task.send(met)
            while wait.condition():
                wait = running.task.send(True)  # noqa: FBT003
        except StopIteration as stop:
            self._finish(running, stop.value)
        except RequestError as error:
            running.job.refusal = error
            self._finish(running, failed(str(error)))
        except Exception as error:  # noqa: BLE001 - one command's bug must not log the whole farm off
            self._on_fault(error)
            self._finish(running, failed(_BUG))
        else:
            running.condition, running.give_up_at = wait.condition, self.now + wait.timeout
            self._running[running] = None

    def _finish(self, running: _Running, outcome: Outcome) -> None:
        self._running.pop(running, None)
        running.job.outcomes[running.key] = outcome
        self._answer(running.job)

    @staticmethod
    def _answer(job: _Job) -> None:
        if len(job.outcomes) == len(job.order):
            try:
                if job.refusal:
                    raise job.refusal
                job.respond.result(job.summarise({key: job.outcomes[key] for key in job.order}))
            except RequestError as error:
                job.respond.error(error.code, str(error))


def _at_once(outcome: Outcome) -> Task:
    yield from ()
    return outcome


class Verb(BaseModel, ABC):
    """A control command's arguments, checked on Control's thread, and how to carry it out."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    @abstractmethod
    def tasks(self, runner: RequestRunner) -> Tasks:
        """Begin the work, or raise `RequestError` having changed nothing."""

    def result(self, runner: RequestRunner, outcomes: Outcomes) -> object:
        return {
            "results": [
                {"account": account, "ok": outcome.ok, "detail": outcome.detail, **outcome.data}
                for account, outcome in outcomes.items()
            ]
        }
