"""Whether history agrees with what the server saw."""

from collections import defaultdict
from itertools import pairwise

from farm.history.tells import MOST_FROM_A_SENDER, WINDOW
from farm.wire.option_table import OptionWords


def disagreements(trial):
    """For a moment at which everything has been as wanted for a while."""
    by_account, fellowships = defaultdict(lambda: defaultdict(list)), {}
    for entry in trial.journal.entries:
        by_account[entry.account][entry.kind].append(entry.data)
        if entry.kind == "fellowship_changed":
            fellowships[entry.fellowship] = entry.data
    for login, account in trial.world.accounts.items():
        for problem in _of_account(trial, account, by_account[login]):
            yield f"{login}: {problem}"

    formed = {each.name: each for each in trial.world.fellowships}
    for name in formed.keys() | fellowships.keys():
        logged, real = fellowships.get(name, {"leader": None, "members": []}), formed.get(name)
        expected = (real.leader.name, sorted(member.name for member in real.members)) if real else (None, [])
        if (logged["leader"], sorted(logged["members"])) != expected:
            yield f"{name} was last logged as {logged}, and is {expected}"


def excess_of_tells(trial):
    """Whether history has stored more of the stranger's tells than one quota for each window and run."""
    stored = sum(entry.kind == "tell" for entry in trial.journal.entries)
    if stored > MOST_FROM_A_SENDER * (trial.runs + len({at // WINDOW for at in trial.floods})):
        yield f"{stored} tells are stored, of floods at {trial.floods}"


def _of_account(trial, account, logged):
    # A kill or a failure takes the last moment's events with it.
    may_lack = trial.interrupted[account.login]
    states = logged["state_changed"]
    for before, after in pairwise(states):
        # Every run begins with everyone offline, and then finds out who is held.
        if before["to"] != after["from"] and before["to"] not in {"released", "failed"}:
            yield f"{after} does not follow from {before}"
    playing = any(character.online for character in account.characters)
    if playing != (bool(states) and states[-1]["to"] == "in_world"):
        yield f"the last state is {states[-1:]}"

    entries = sum((state["from"], state["to"]) == ("entering", "portal") for state in states)
    heard = len(trial.witness.stays[account.login])
    began = sum(character.logins for character in account.characters)
    if not heard - may_lack <= entries <= began:
        yield f"{entries} entries into the world; the server began {began} and heard from {heard}"

    flushes = [OptionWords(flush["word1"], flush["word2"]) for flush in logged["option_flush"]]
    received = trial.witness.flushes[account.login]
    unlogged = sum(max(0, received.count(words) - flushes.count(words)) for words in set(received))
    if unlogged > may_lack:
        yield f"{unlogged} flushes that the server got are not logged"

    heard, deaths = trial.witness.deaths_heard[account.login], sum(each.deaths for each in account.characters)
    if not heard - may_lack <= len(logged["death"]) <= deaths:
        yield f"{len(logged['death'])} deaths are logged; there were {deaths}, and the farm heard of {heard}"
    if playing:
        listed = {
            character["name"]
            for roster in logged["roster_changed"][-1:]
            for character in roster["characters"]
        }
        if listed != {character.name for character in account.characters}:
            yield f"the last roster is {listed}"
