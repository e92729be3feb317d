"""All that an account last reported, for scripts. Nothing is sent to the server."""

from dataclasses import asdict

from farm.planning.account import PlannedAccount
from farm.requests.runner import (
    RequestRunner,
    Tasks,
    Verb,
    done,
    predicament,
    request,
)
from farm.runtime.signals import Outcome
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.social.fellowship import Fellowship
from farm.runtime.social.options import OptionsState
from farm.runtime.world.geography import describe_place
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import VitalsState
from farm.wire.option_table import Option


@request("snapshot")
class Snapshot(Verb):
    """Report all that each account last told the farm. Nothing is sent to the server."""

    target: str

    def tasks(self, runner: RequestRunner) -> Tasks:
        return {bot.label: _snapshot(bot, runner.now) for bot in runner.bots(self.target)}


def _snapshot(bot: PlannedAccount, now: float) -> Outcome:
    body, options = bot.snapshot[VitalsState], bot.snapshot[OptionsState]
    described = bot.level is not None
    vitals = {"health": asdict(body.health), "stamina": asdict(body.stamina), "mana": asdict(body.mana)}
    return done(
        predicament(bot),
        state=bot.state.value,
        reason=bot.reason and bot.reason.worded(now),
        generation=bot.snapshot.generation,
        tags=sorted(bot.config.tags),
        character={"name": bot.name, "guid": bot.guid, "level": bot.level} if described else None,
        vitals=vitals if described else None,
        place=describe_place(bot.snapshot[PositionState].position),
        fellowship=bot.fellowship and _fellowship(bot.fellowship),
        allegiance=_allegiance(bot.snapshot[AllegianceState]),
        options={each.title: options.words.has(each) for each in Option if options.module is not None},
    )


def _fellowship(view: Fellowship) -> dict[str, object]:
    return {
        "name": view.name,
        "leader": view.leader_name,
        "fellows": [
            {"name": each.name, "guid": guid, "level": each.level} for guid, each in view.members.items()
        ],
        "sharing": view.sharing.value,
        "open": view.open,
        "locked": view.locked,
    }


def _allegiance(state: AllegianceState) -> dict[str, object] | None:
    if not (state.patron or state.vassals):
        return None
    return {
        "name": state.name,
        "rank": state.rank,
        "monarch": state.monarch and state.monarch.name,
        "patron": state.patron and state.patron.name,
        "vassals": [vassal.name for vassal in state.vassals],
    }
