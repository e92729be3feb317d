"""All that an account last reported, for scripts. Nothing is sent to the server."""

from farm.model import views
from farm.model.plain import to_json
from farm.model.status import name_of
from farm.planning.account import PlannedAccount
from farm.play.arbiter import PlayState
from farm.requests.declaring import TARGET, request
from farm.requests.runner import RequestRunner, done, predicament
from farm.runtime.signals import Outcome
from farm.runtime.social.allegiance import AllegianceState
from farm.runtime.social.options import OptionsState
from farm.runtime.world.geography import place_of
from farm.runtime.world.position import PositionState
from farm.runtime.world.vitals import VitalsState
from farm.wire.option_table import Option


@request("snapshot", TARGET)
def snapshot(runner: RequestRunner, bot: PlannedAccount) -> Outcome:
    """Report all that each account last told the farm. Nothing is sent to the server."""
    options, allegiance, level = bot.snapshot[OptionsState], bot.snapshot[AllegianceState], bot.level
    view = views.Snapshot(
        label=bot.label,
        state=name_of(bot.state),
        reason=bot.reason.worded(runner.now) if bot.reason else None,
        generation=bot.snapshot.generation,
        tags=bot.config.tags,
        character=None if level is None else views.Character(name=bot.name, guid=bot.guid, level=level),
        vitals=None if level is None else bot.snapshot[VitalsState].view,
        place=place_of(bot.snapshot[PositionState].position),
        fellowship=bot.fellowship.view if bot.fellowship else None,
        allegiance=allegiance.view if allegiance.ties else None,
        options={each.title: options.words.has(each) for each in Option if options.module is not None},
        play=bot.play,
        following=bot.role.follow.leader if bot.role.follow else None,
        keeping_up=bot.snapshot[PlayState].keeping_up,
    )
    return done(predicament(bot), **to_json(view))
