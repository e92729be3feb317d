"""What can happen in a storm. Each takes the trial, and arranges for its own end."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import pykka

from actors.coordinator import Shutdown
from farm.model.commands.chat import Say
from farm.planning.agenda import Order
from farm.planning.logins.attempts import HEARTBEAT, SESSION_TIMEOUT
from farm.sim.link import NO_FAULTS, Faults
from farm.sim.world.geography import starting_place
from tests.simulation.network import DOWN, UP
from tests.simulation.scenario import DAY, HOUR
from tests.virtual import config_from

MAX_LOSS = 0.3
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
    if trial.server is None or trial.server_leaving:
        return None
    notice, downtime = trial.random.choice([0, 0, 15]), trial.random.uniform(0, 40)
    trial.server_leaving = True
    if notice:
        trial.server.operator.shut_down(trial.random.uniform(0, 10))
    trial.after(notice, trial.stop_server)
    trial.after(notice + downtime, trial.start_server)
    return f"after {notice} s, for {downtime:.1f} s"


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


@incident(2)
def actor_raises(trial):
    if actor := trial.any_account_actor():
        setattr(actor, trial.random.choice(["on_tick", "on_receive", "_report"]), _raise)
        trial.interrupted[str(actor).removeprefix("account ")] += 1
        # One that is not called for would otherwise fail long after the storm.
        trial.after(5, partial(_poke, actor))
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
        trial.interrupted.update(account.label for account in trial.scenario.accounts)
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
