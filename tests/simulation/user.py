"""The farm's user, who gives recalls and oaths, and checks the result of each."""

from dataclasses import dataclass

from farm.requests.runner import COMMAND_TIMEOUT, COMMIT_TIMEOUT
from tests.simulation.incidents import FAILS_WITHIN

_LONGEST_WAIT = COMMAND_TIMEOUT + 2 * COMMIT_TIMEOUT + 1


@dataclass(eq=False)
class Request:
    command: str
    label: str
    arguments: dict[str, str]
    at: float
    replies: list[dict]


class User:
    def __init__(self, trial, accuse, say):
        self.broken_oaths = set()
        """The pairs of characters whose oath the user has asked to break."""
        self._trial = trial
        self._accuse = accuse
        self._say = say
        self._open = []

    def recall(self, player, place):
        self._ask("recall", player, target=player.character.account.login, place=place)

    def swear(self, player, patron):
        self._ask("allegiance.swear", player, account=player.character.account.login, who=patron.name)

    def break_oath(self, player, other):
        self.broken_oaths.add(frozenset({player.character, other}))
        self._ask("allegiance.break", player, account=player.character.account.login, who=other.name)

    def awaited(self):
        """The requests that still have to be answered."""
        return [f"{each.command} for {each.label} is open" for each in self._open if not self._excused(each)]

    def read_replies(self):
        for request in list(self._open):
            if request.replies or self._trial.now > request.at + _LONGEST_WAIT:
                self._open.remove(request)
                self._check(request)

    def _ask(self, command, player, **arguments):
        trial = self._trial
        if trial.farm_running:
            replies = trial.submit(command, **arguments)
            self._open.append(Request(command, player.character.account.login, arguments, trial.now, replies))
            states = {"dead": player.dying, "in portal space": player.in_portal_space}
            states |= {"recalling": player.recalling, "walking": trial.is_walking(player)}
            trial.witness.figures.update(
                f"commands while {state}" for state, holds in states.items() if holds
            )

    def _check(self, request):
        results = [each for reply in request.replies for each in reply.get("result", {}).get("results", [])]
        self._say(f"{request.command} {request.arguments}: {results or request.replies}")
        if len(request.replies) != 1 or any("did not report back" in each["detail"] for each in results):
            if request.replies[1:] or not self._excused(request):
                self._accuse("one result", request)
            return
        for result in results:
            self._trial.witness.figures[f"{request.command} {'done' if result['ok'] else 'failed'}"] += 1
            self._trial.witness.figures["recalls stuck"] += result["detail"].startswith("stuck in portal")
            if result["ok"] and request.command == "recall":
                place = request.arguments["place"]
                self._trial.actions.check_arrival(request.label, place, request.at, result["place"])

    def _excused(self, request):
        """Whether the account's actor, or the whole farm, was made to fail while it had the request."""
        return self._trial.interrupted_at[request.label] >= request.at - FAILS_WITHIN
