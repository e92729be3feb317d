"""What can happen in a storm. Each takes the trial, and arranges for its own end."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import get_args

import pykka

from actors.coordinator import Shutdown
from farm.history.tells import MOST_FROM_A_SENDER
from farm.model.commands.chat import Say
from farm.model.commands.travel import RecallPlace
from farm.planning.agenda import Order
from farm.planning.logins.ledger import HEARTBEAT, SESSION_TIMEOUT
from farm.sim.link import NO_FAULTS, Faults
from farm.sim.world.geography import distance, starting_place
from farm.wire.chat import HearTell
from tests.simulation.network import DOWN, UP
from tests.simulation.scenario import DAY, HOUR
from tests.simulation.wanted import REACH
from tests.virtual import config_from

MAX_LOSS = 0.3
FAILS_WITHIN = 5
"""The seconds within which an actor that was made to fail does so."""
INCIDENTS = []


class InjectedError(Exception):
    """A bug that was put there on purpose."""


def incident(weight):
    def register(function):
        INCIDENTS.extend([function] * weight)
        return function

    return register


def _raise(*_):
    raise InjectedError


def bad_link(trial, seconds):
    random, network = trial.random, trial.network
    delay = random.choice([0, 0.01, 0.04, 0.15])
    for link in (network.up, network.down):
        loss = random.choice([0, MAX_LOSS, random.uniform(0, MAX_LOSS), random.uniform(0, 0.05)])
        duplication, reordering = (random.choice([0, random.uniform(0, 0.3)]) for _ in range(2))
        link.faults = Faults(loss, duplication, reordering, delay)
    network.corruption = random.choice([0, 0, 0.01, 0.05])

    def mend():
        network.up.faults = network.down.faults = NO_FAULTS
        network.corruption = 0

    trial.after(seconds, mend)
    return f"up {network.up.faults}, down {network.down.faults}, corruption {network.corruption}"


@incident(2)
def burst(trial):
    direction, count = trial.random.choice([UP, DOWN]), trial.random.choice([3, 20, 200])
    trial.network.to_lose[direction] = count
    trial.after(20, partial(trial.network.to_lose.update, {direction: 0}))
    return f"{count} {direction}"


@incident(4)
def outage(trial):
    random, network = trial.random, trial.network
    port = random.choice([None, random.choice([None, *network.sockets])])
    seconds = random.choice([1, 5, 15, 30, 70]) * random.uniform(0.7, 1.3)
    directions = random.choice([[UP], [DOWN], [UP, DOWN]])
    for direction in directions:
        network.outages.append((direction, port))
        trial.after(seconds, partial(network.outages.remove, (direction, port)))
    return f"{directions} on port {port} for {seconds:.1f} s"


@incident(1)
def server_restart(trial):
    if trial.server is None or trial.server_leaving or trial.network.frozen:
        return None
    notice, downtime = trial.random.choice([0, 0, 15]), trial.random.uniform(0, 40)
    trial.server_leaving = True
    if notice:
        trial.server.operator.shut_down(trial.random.uniform(0, 10))
    trial.after(notice, trial.stop_server)
    trial.after(notice + downtime, trial.start_server)
    return f"after {notice} s, for {downtime:.1f} s"


@incident(2)
def server_stalls(trial):
    """As under SIGSTOP, or in a long garbage collection."""
    if trial.server is None or trial.server_leaving or trial.network.frozen:
        return None
    seconds = trial.random.choice([4, 15, 30, 60, 135]) * trial.random.uniform(0.7, 1.3)
    trial.network.frozen = True
    trial.after(seconds, partial(setattr, trial.network, "frozen", False))
    return f"for {seconds:.1f} s"


@incident(1)
def user_respells_the_host(trial):
    """With a reload, or else for the next start."""
    return trial.respell_host()


@incident(1)
def server_full(trial):
    if trial.server is None:
        return None
    operator, settings = trial.server.operator, trial.scenario.settings
    places = trial.random.choice([None, trial.random.randint(0, len(trial.scenario.accounts))])
    if places is None:
        operator.close_world(boot=trial.random.random() < 0.5)
    else:
        operator.configure(replace(settings, max_sessions=places))

    def reopen():
        operator.open_world()
        operator.configure(settings)

    trial.after(trial.random.uniform(5, 60), reopen)
    return f"{places} places"


@incident(1)
def boot(trial):
    if player := trial.any_player():
        login = player.character.account.login
        trial.server.operator.boot(login, "testing")
        trial.booted.add(login)
        return login
    return None


@incident(2)
def person_logs_in(trial):
    """With a client that, as people do, tries again when it is told that the account is in use."""
    account = trial.random.choice(trial.scenario.accounts)
    if not account.levels:
        return None
    character = account.name(trial.random.randrange(len(account.levels)))
    person, stay = trial.neighbour(), trial.random.uniform(20, 60)
    person.launch(config_from(f'[accounts.{account.label}]\ncharacter = "{character}"'))
    trial.borrowed.add(account.label)
    for again in (4, 12):
        trial.after(again, partial(person.submit, "resume", target="all"))
    trial.after(stay, partial(person.coordinator.tell, Shutdown()))
    trial.await_end_of(person.dispatcher)
    return f"{character} for {stay:.1f} s"


@incident(5)
def game_event(trial):
    if not (player := trial.any_player()):
        return None
    operator, name, random = trial.server.operator, player.character.name, trial.random
    events = {
        "death": partial(operator.kill, name),
        "teleport": partial(operator.teleport, name, starting_place(random.randrange(50), 1)),
        "level": partial(operator.set_level, name, min(275, player.character.level + random.randint(1, 9))),
        "logoff": partial(operator.log_off, name),
    }
    kind = random.choice([*events, "death", "teleport"])
    events[kind]()
    return f"{kind} of {name}"


def near(position, random):
    """A place up to half the reach of an oath away, so that any two such places are within reach."""
    (x, y, z), side = position.origin, REACH / 2 / sqrt(2)
    return replace(position, origin=(x + random.uniform(-side, side), y + random.uniform(-side, side), z))


def user_acts(trial, wait=30):
    """A recall or an oath, with other commands and mishaps for the same character just before and after."""
    if not (players := trial.connected_players()):
        if wait:
            trial.after(2, partial(trial.happen, user_acts, wait - 2))
        return None
    player, random, moment = trial.random.choice(players), trial.random, 0
    turns = [random.choice([_recall, _swear]), *random.choices(_TURNS, k=random.randint(0, 3))]
    random.shuffle(turns)
    if random.random() < 0.4:
        turns = random.choice(_AWKWARD)
    for turn in turns:
        trial.after(moment, partial(_take_turn, trial, turn, player))
        moment += random.choice([0, random.uniform(0, 2), random.uniform(0, 7)])
    return f"{player.name}: {', '.join(turn.__name__[1:] for turn in turns)}"


def user_recalls(trial):
    """With nothing meant to disturb it, so that some recalls arrive."""
    if not (players := trial.connected_players()):
        return None
    player = trial.random.choice(players)
    _recall(trial, player)
    return player.name


def walk_is_disturbed(trial, player):
    """Most walks are the planner's, and too short to meet another incident by chance."""
    turn = trial.random.choice([_recall, *_TURNS])
    trial.after(trial.random.uniform(0, 1.5), partial(_take_turn, trial, turn, player))
    return f"{player.name}: {turn.__name__[1:]}"


def _take_turn(trial, turn, player):
    if player.online and trial.server and not trial.network.frozen:
        turn(trial, player)


def _recall(trial, player):
    trial.user.recall(
        player, trial.random.choice([*get_args(RecallPlace), *["lifestone", "marketplace"] * 3])
    )


def _long_recall(trial, player):
    """It outlasts a death."""
    trial.user.recall(player, "marketplace")


def _swear(trial, player):
    """To somebody within reach, if there is anybody. An earlier oath is broken first."""
    others = [each for each in trial.world.players.values() if each is not player]
    close = [each for each in others if distance(each.position, player.position) <= REACH]
    swear = partial(trial.user.swear, player, trial.random.choice(close or others or [player]))
    if patron := player.character.patron:
        trial.user.break_oath(player, patron)
    trial.after(0.5 if patron else 0, swear)


def _break(trial, player):
    if ties := list(filter(None, [player.character.patron, *player.character.vassals])):
        trial.user.break_oath(player, trial.random.choice(ties))


def _teleport(trial, player):
    """Far away, a few metres, close to somebody, or onto their very spot."""
    random, other = trial.random, trial.any_player().position
    places = [
        starting_place(random.randrange(50), 1),
        near(player.position, random),
        near(other, random),
        other,
    ]
    trial.server.operator.teleport(player.name, random.choice(places))


def _kill(trial, player):
    trial.server.operator.kill(player.name)


def _stick(trial, player):
    """Recall to a place that does not load."""
    hold = partial(trial.server.operator.hold_in_portal_space, player.name)
    hold()
    trial.after(trial.random.uniform(5, 20), partial(hold, stuck=False))
    _recall(trial, player)


_TURNS = (_recall, _recall, _swear, _swear, _break, _teleport, _teleport, _teleport, _kill, _kill, _stick)
_AWKWARD = ((_long_recall, _kill, _swear), (_recall, _teleport, _swear), (_swear, _recall), (_stick,))


@incident(2)
def actor_raises(trial):
    if actor := trial.any_account_actor():
        setattr(actor, trial.random.choice(["on_tick", "on_receive", "_report"]), _raise)
        trial.interrupt(str(actor).removeprefix("account "))
        # One that is not called for would otherwise fail long after the storm.
        trial.after(FAILS_WITHIN, partial(_poke, actor))
        return str(actor)
    return None


def _poke(actor):
    with suppress(pykka.ActorDeadError):
        actor.actor_ref.tell(object())


@incident(2)
def farm_restart(trial):
    # What is stored about open sessions is in wall-clock time; see "Limits" in docs/reference/reliability.md.
    if not trial.farm_running or trial.now < trial.clock_advanced_at + HEARTBEAT + SESSION_TIMEOUT:
        return None
    way = trial.random.choice(["kill", "kill", "stop", "failure"])
    downtime = trial.random.choice([0.5, 3, 30, 80])
    trial.farm_running = False
    if way == "kill":
        trial.crash()
    elif way == "stop":
        trial.coordinator.tell(Shutdown())
    else:
        trial.planner.plan = _raise
        trial.submit("resume", target=trial.scenario.accounts[0].label)
    if way != "stop":
        trial.interrupt(*(account.label for account in trial.scenario.accounts))
    trial.await_end_of(trial.dispatcher, partial(trial.after, downtime, trial.start_farm))
    return f"{way}, for {downtime} s"


@incident(1)
def clock_jump(trial):
    seconds = trial.random.choice([-1, 1]) * trial.random.choice([2, 90, HOUR, 3 * DAY])
    if seconds > 0:
        if not trial.farm_running:
            return None
        trial.clock_advanced_at = trial.now
    trial.clock.epoch += seconds
    return f"{seconds} s"


@incident(2)
def user_relogs(trial):
    if not trial.farm_running:
        return None
    label = trial.random.choice(trial.scenario.accounts).label
    trial.submit("down", target=label)
    trial.switched.add(label)
    trial.after(trial.random.uniform(0, 15), partial(trial.request_if_running, "resume", label))
    return label


@incident(2)
def user_sets_an_option(trial):
    """One that waits for a flush."""
    if not trial.farm_running:
        return None
    label, on = trial.random.choice(trial.scenario.accounts).label, trial.random.random() < 0.5
    trial.submit("options.set", target=label, options={"StayInChatMode": on})
    return label


@incident(6)
def chatter(trial):
    """More lines than go out at once, each naming its generation. The first is for the previous one."""
    if not (actor := trial.any_account_actor()):
        return None
    label = str(actor).removeprefix("account ")
    current = trial.planner.bots[label].snapshot.generation
    for generation in [current - 1, *[current] * trial.random.randint(1, 40)]:
        text = f"{trial.runs} {generation} " + "la " * trial.random.randrange(70) + "end"
        actor.actor_ref.tell(Order(label, generation, Say(text), trial.ticket()))
    return label


def flood_of_tells(trial):
    """From one stranger."""
    if not (player := trial.any_player()):
        return None
    trial.floods.append(trial.now)
    for _ in range(3 * MOST_FROM_A_SENDER):
        player.send(HearTell(text="buy", sender="Pest", guid=0x5FFFFFFF, recipient=player.guid))
    return player.name
