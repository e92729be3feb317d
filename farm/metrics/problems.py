"""Names what is wrong with each account, in a word from a fixed list, so that it can be a label."""

from collections.abc import Container

from farm.metrics.live_state import DISCONNECT_REASONS
from farm.model.phase import PLAYING, Phase
from farm.model.status import AccountStatus, FarmStatus, Waiting

PROBLEMS = (
    "taken_over",
    "server_unavailable",
    "max_sessions",
    "logging_in",
    "not_in_fellowship",
    "duty_blocked",
    *(cause for cause in DISCONNECT_REASONS if cause != "left"),
)


def problems_of(farm: FarmStatus) -> dict[str, str]:
    """The problem of each account that has one."""
    unseated = {who for fellowship in farm.fellowships for who, _ in fellowship.missing}
    return {
        account.account: problem
        for account in farm.accounts
        if (problem := _problem(account, farm, unseated))
    }


def _problem(account: AccountStatus, farm: FarmStatus, unseated: Container[str]) -> str | None:
    if account.state is Waiting.RELEASED:
        return None if account.cause == "requested" else "taken_over"
    if not account.wanted:
        return None
    if account.state in PLAYING:
        if account.account in unseated:
            return "not_in_fellowship"
        return "duty_blocked" if account.play.problem else None
    if farm.outages.get(account.server) and account.state in {Waiting.BACKOFF, Phase.CONNECTING}:
        return "server_unavailable"
    return account.cause if account.cause in PROBLEMS else "logging_in"
