"""What the server should look like, worked out from the scenario and not by the planner."""

from math import ceil, inf

from farm.sim.world.geography import distance
from farm.wire.allegiance import MAX_VASSALS
from farm.wire.option_table import Option

# The farm logs in this long before a window, at the most.
AHEAD = 150
# The manual promises an oath between two who stand this close.
REACH = 20

_OPTIONS = {option.title: option for option in Option}


def is_steady(scenario, unix_time, behind):
    """Whether no window has opened or closed in the last `behind` seconds, nor is about to."""
    times = [unix_time + offset for offset in range(-behind, AHEAD + 30, 30)]
    windows = [each.window for each in (*scenario.fellowships, scenario.population) if each and each.window]
    windows += scenario.schedules.values()
    return all(len({each.covers(time) for time in times}) == 1 for each in windows)


def differences(scenario, world, unix_time):
    """Each way in which the server's state is not as wanted."""
    seats = {}
    for fellowship in sorted(scenario.fellowships, key=lambda each: each.priority):
        if fellowship.active(unix_time):
            seats |= dict.fromkeys(fellowship.members, fellowship)
    due = {account for account, window in scenario.schedules.items() if window.covers(unix_time)}
    wanted = [each for each in scenario.accounts if each.always or each in seats or each in due]
    playing = {player.character.account.login: player.character for player in world.players.values()}
    online = {account: playing.pop(account.label) for account in wanted if account.label in playing}

    if len(online) != min(len(wanted), scenario.cap or inf):
        yield f"missing: {[account.label for account in wanted if account not in online]}"
    if town := scenario.population:
        # Any of the other members may make up the number, in the places that are left.
        others = [each for each in town.members if each not in wanted]
        lacking = town.number(unix_time) - (len(town.members) - len(others))
        expected = max(0, min(lacking, (scenario.cap or inf) - len(wanted)))
        found = {each: playing.pop(each.label) for each in others if each.label in playing}
        if len(found) != expected:
            yield f"the population has added {[each.label for each in found]}, and not {expected}"
        online |= found
    if playing:
        yield f"not wanted: {list(playing)}"
    if world.live_sessions != len(online):
        yield f"{world.live_sessions} sessions for {len(online)} characters"
    yield from (f"{each.name} has a ghost" for each in world.fellowships if each.ghosts)
    for account, character in online.items():
        yield from _of_account(account, character, seats.get(account))
    for fellowship in dict.fromkeys(seats.values()):
        members = {a: character for a, character in online.items() if seats.get(a) is fellowship}
        yield from _of_fellowship(fellowship, members, sum(each is fellowship for each in seats.values()))


def due_oaths(scenario, world):
    """Each declared vassal and patron who are both in the world, and within reach."""
    for pair in scenario.patrons.items():
        vassal, patron = (_character(world, member) for member in pair)
        if vassal and patron and distance(vassal.position, patron.position) <= REACH:
            yield vassal, patron


def unsworn(scenario, world, broken):
    """Each oath that is due and missing. A user's own oaths can stand in its way, and so can `broken`."""
    for vassal, patron in due_oaths(scenario, world):
        possible = not vassal.patron and patron.monarch is not vassal and len(patron.vassals) < MAX_VASSALS
        if possible and frozenset({vassal, patron}) not in broken:
            yield f"{vassal.name} has not sworn to {patron.name}"


def _character(world, member):
    account = world.accounts.get(member.account.label)
    playing = next((each for each in account.characters if each.online), None) if account else None
    other = playing and member.account.levels and playing.name != member.account.name(member.index)
    return None if other else playing


def _of_account(account, character, fellowship):
    if account.levels and character.name != account.name(fellowship.members[account] if fellowship else 0):
        yield f"{account.label} plays {character.name}"
    if len(character.account.characters) != max(1, len(account.levels)):
        yield f"{account.label} has {len(character.account.characters)} characters"
    if character.in_portal_space or character.player.busy:
        yield f"{account.label} is in portal space or busy"
    if any(character.options.has(_OPTIONS[name]) != on for name, on in account.options.items()):
        yield f"{account.label} has other options"
    if fellowship is None and character.fellowship:
        yield f"{account.label} is still in {character.fellowship.name}"


def _of_fellowship(fellowship, members, declared):
    found = list(dict.fromkeys(character.fellowship for character in members.values()))
    if None in found:
        yield f"{fellowship.name} lacks {[a.label for a, each in members.items() if not each.fellowship]}"
        return
    names = [each.name.split("-")[0] for each in found]
    if set(names) - {fellowship.name} or len(found) > (ceil(declared / 9) if fellowship.split else 1):
        yield f"the members of {fellowship.name} are in {[each.name for each in found]}"
    elif fellowship.leader in members and found[0].leader is not members[fellowship.leader]:
        yield f"{found[0].leader.name} leads {fellowship.name}"
