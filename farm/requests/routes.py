"""Carries out the `route` commands. Their files are read and written off the dispatcher."""

from collections.abc import Generator
from concurrent.futures import Future
from functools import partial

from farm.config.duties import fault_in_leader
from farm.config.problems import listed, quoted
from farm.control.protocol import BAD_REQUEST, FAILED, RequestError
from farm.model.commands.travel import RouteKind
from farm.model.facts import StandingDuty
from farm.model.holds import Standing
from farm.model.phase import PLAYING
from farm.planning.account import PlannedAccount
from farm.play.steps import Route
from farm.requests.declaring import PLAYED_ACCOUNT, Seconds, Words, request
from farm.requests.duties import leader_named, set_duty
from farm.requests.files import absolute_path, result_of
from farm.requests.runner import Outcomes, RequestRunner, Task, Tasks, Until, done, failed, predicament
from farm.routes.faults import first_stop
from farm.routes.folder import RouteError, RouteFolder, route_name
from farm.routes.importing import import_route
from farm.routes.recording import Recording
from farm.routes.saving import save_walked
from farm.routes.summary import details_of, in_words, listing_of, summary_of
from farm.runtime.signals import Outcome

MAX_RECORDINGS = 32
PROBLEM_TIMEOUT = 20.0
"""A problem that mends itself, such as a portal that was used too recently, has done so by then."""


def _folder(runner: RequestRunner) -> RouteFolder:
    return RouteFolder.of(runner.planner.config)


def _answer(work: Future[dict[str, object]]) -> Task:
    return done("", **(yield from result_of(work)))


def _data(_runner: RequestRunner, outcomes: Outcomes) -> object:
    if not (outcome := outcomes[None]).ok:
        raise RequestError(FAILED, outcome.detail)
    return outcome.data


@request("route.list", summary=_data)
def list_routes(runner: RequestRunner) -> Tasks:
    """Sum up each saved route, and name any file that is damaged."""
    return {None: _answer(runner.work_on_files(partial(listing_of, _folder(runner))))}


@request("route.show", summary=_data)
def show(runner: RequestRunner, name: Words) -> Tasks:
    """Give a saved route's figures and steps."""
    folder = _folder(runner)
    return {None: _answer(runner.work_on_files(lambda: details_of(folder.load(name))))}


@request("route.import", summary=_data)
def import_nav(  # noqa: PLR0913
    runner: RequestRunner,
    file: str,
    *,
    name: str | None = None,
    skip_commands: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> Tasks:
    """Save the Virindi Tank route at the absolute path `file` as one of the farm's."""
    path = absolute_path(file)
    folder = None if dry_run else _folder(runner)

    def work() -> dict[str, object]:
        # Reading a pipe could hold up all other work on files, for ever.
        if path.is_fifo() or path.is_char_device():
            raise RouteError(f"{path}: not an ordinary file")
        return import_route(path, folder, name=name, skip_commands=skip_commands, force=force).as_json()

    def task() -> Task:
        outcome = yield from _answer(runner.work_on_files(work))
        runner.planner.routes.read_again(str(outcome.data["name"]))
        runner.wants_plan = True
        return outcome

    return {None: task()}


@request("route.record", PLAYED_ACCOUNT)
def record(runner: RequestRunner, bot: PlannedAccount, who: Words, name: Words) -> Task | Outcome:
    """Keep the trail of `who` as the account hears it, until `route.save`."""
    roles, who = runner.planner.roles, leader_named(runner, who)
    try:
        name = route_name(name)
    except ValueError as error:
        raise RequestError(BAD_REQUEST, f"name: {error}") from None
    if name.casefold() in roles.recordings:
        return failed(f"{name} is being recorded already; `farm route save` ends that")
    if len(roles.recordings) >= MAX_RECORDINGS:
        return failed(f"{MAX_RECORDINGS} routes are being recorded already; `farm route save` ends one")
    if fault := fault_in_leader(who, bot.server.name, runner.planner.config.accounts):
        return failed(fault)
    if bot.phase not in PLAYING:
        return failed(f"not in the world ({predicament(bot)})")
    if not (leader := runner.name_of(who)):
        return failed(f"{who} has not played yet")
    roles.recordings[name.casefold()] = Recording(name, bot.label, roles.trail(bot.server.name, leader))
    return _once_planned(runner, f"records {leader} as {name}, for as long as it is within hearing")


def _once_planned(runner: RequestRunner, detail: str) -> Task:
    yield from runner.commit()  # only for the plan, since a recording is not stored
    return done(detail)


@request("route.save")
def save(
    runner: RequestRunner,
    name: Words,
    *,
    kind: RouteKind = "once",
    force: bool = False,
    discard: bool = False,
) -> Tasks:
    """End a recording, and write the route's file. If that fails, the recording goes on."""
    recordings, key = runner.planner.roles.recordings, name.strip().casefold()
    if (recording := recordings.get(key)) is None:
        others = listed([quoted(each.name) for each in recordings.values()])
        way_out = f", only {others}" if others else "; `farm route record` begins, and a restart ends it"
        raise RequestError(BAD_REQUEST, f"name: {quoted(name)} is not being recorded{way_out}")

    def task() -> Task:
        outcome = done("discarded") if discard else (yield from _write(runner, recording, kind, force=force))
        if outcome.ok and recordings.get(key) is recording:
            del recordings[key]
            runner.planner.routes.read_again(key)
            yield from runner.commit()
        return outcome

    return {None: task()}


def _write(runner: RequestRunner, recording: Recording, kind: RouteKind, *, force: bool) -> Task:
    work = partial(save_walked, recording.so_far(), kind, _folder(runner), force=force)
    try:
        route, file, warnings = yield from result_of(runner.work_on_files(work))
    except RequestError as error:
        return failed(f"{error}. The recording goes on")
    detail = "; ".join([f"wrote {file}: {in_words(route)}", *warnings])
    return done(detail, **summary_of(route), file=str(file), warnings=warnings)


@request("route.run")
def run(runner: RequestRunner, target: str, name: Words, wait: Seconds | None = None) -> Tasks:
    """Have accounts run a saved route. With `wait`, also wait up to that long for its end."""
    bots = runner.bots(target)
    reading = runner.work_on_files(partial(_folder(runner).load, name.strip()))
    return {bot.label: _run(runner, bot, reading, wait) for bot in bots}


def _run(runner: RequestRunner, bot: PlannedAccount, reading: Future[Route], wait: float | None) -> Task:
    route = yield from result_of(reading)
    if not route.steps:
        raise RequestError(BAD_REQUEST, f"name: {route.name} is empty")
    if wait is not None and route.kind != "once":
        raise RequestError(BAD_REQUEST, f"wait: {route.name} is {route.kind}, and so has no end to wait for")
    runner.planner.routes.put(route.name, route)
    detail = "; ".join(filter(None, [f"runs {route.name}", first_stop(route)]))
    given_at = runner.unix_time
    stored = yield from set_duty(runner, bot, Standing.ROUTE, route.name, detail)
    if wait is None or not stored.ok:
        return stored
    failure = yield from _await_end(runner, bot, given_at, wait)
    return failure or done(f"came to the end of {route.name}")


def _await_end(
    runner: RequestRunner, bot: PlannedAccount, given_at: float, wait: float
) -> Generator[Until, bool, Outcome | None]:
    """Wait for the end of the route that was ordered at that time. None, if it has come."""

    def standing() -> str | None:
        order = runner.planner.facts.get(StandingDuty, bot.label)
        return order.duty if order and order.given_at == given_at else None

    def over() -> bool:
        # The planner turns the order into one to stay, once the route is finished.
        return standing() != Standing.ROUTE or not bot.wanted

    give_up_at = runner.now + wait
    while (yield Until(lambda: over() or bot.play.problem, give_up_at - runner.now)) and not over():
        timeout = min(PROBLEM_TIMEOUT, give_up_at - runner.now)
        if not (yield Until(lambda: over() or not bot.play.problem, timeout)):
            return failed(f"stored, but {bot.play.problem}")
    if standing() != Standing.ROUTE:
        return None if standing() else failed("another command has taken the route's place")
    where = f"still on its way after {wait:g} s" if bot.phase in PLAYING else predicament(bot)
    return failed(f"stored, but {where}")
