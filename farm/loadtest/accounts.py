"""The config that a load test runs: ordinary accounts and fellowships, which wait to be told."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from farm.config.model import AccountConfig, Config, Creation, FellowshipConfig, Member, Online, ServerConfig
from farm.loadtest.scenario import Scenario
from farm.model.facts import Fact, OpenSession, Override, StoredHold, Switch

_KEEP_HISTORY = 86_400.0


@dataclass(frozen=True)
class Identity:
    """The login suffix and password that keep the accounts the same from run to run, and nobody else's."""

    tag: str
    password: str = field(repr=False)

    def login(self, label: str) -> str:
        return f"{label}-{self.tag}"


def state_dir_for(own: Config) -> Path:
    """The load test's state folder. It is inside the user's, the one place that is sure to be writable."""
    return own.state_dir / "load"


def generate(own: Config, server: ServerConfig, scenario: Scenario, identity: Identity) -> Config:
    """Build the load test's config. Of the user's config it takes only the server."""
    fellowships = {
        name: FellowshipConfig(name=name, members=tuple(map(Member, labels)), leader=labels[0])
        for name, labels in scenario.fellowships.items()
    }
    # Set from the login on, or each formation would begin by setting them.
    options = {member.label: each.options for each in fellowships.values() for member in each.members}
    accounts = {
        label: AccountConfig(
            label=label,
            server=server.name,
            login=identity.login(label),
            password=identity.password,
            create=Creation(prefix="Loadbot"),
            online=Online.MANUAL,
            options=options.get(label, {}),
        )
        for label in scenario.roles
    }
    return Config(
        path=own.path,
        state_dir=state_dir_for(own),
        metrics=None,
        metrics_detail="basic",
        servers={server.name: server},
        accounts=accounts,
        fellowships=fellowships,
        keep_history=_KEEP_HISTORY,
    )


def is_leftover(fact: Fact) -> bool:
    """Whether a fact is an earlier run's order or mishap, which must not affect this run."""
    return isinstance(fact, Switch | Override | StoredHold)


def earlier_sessions_end(facts: Iterable[Fact]) -> float:
    """The Unix time until which the server may hold an earlier run's sessions."""
    return max((fact.held_until for fact in facts if isinstance(fact, OpenSession)), default=0.0)
