"""Puts play together: the duties in their order, the commands that are goals, and a session's owners."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from farm.model.commands.combat import AttackNearby
from farm.model.commands.items import PutAway, WieldCarried
from farm.model.commands.magic import Cast
from farm.model.commands.travel import UseNearby
from farm.model.commands.vendors import BuyFrom, SellTo
from farm.model.commands.verb import Command
from farm.play.arbiter import Arbiter
from farm.play.buffs import Buffs
from farm.play.duties.buff import KeepBuffed
from farm.play.duties.camp import Lurk, Regroup, Withdraw
from farm.play.duties.fight import Fight, Seek
from farm.play.duties.follow import Follow
from farm.play.duties.heal import Heal, WatchingFellows
from farm.play.duties.leave_academy import LeaveAcademy
from farm.play.duties.loot import Loot, Recover
from farm.play.duties.merge import MergeCarried
from farm.play.duties.restock import Restock
from farm.play.duties.route import RunRoute
from farm.play.duties.spend import SpendXp
from farm.play.fighting import attack
from farm.play.goals import Duty, Goal, World
from farm.play.hunts import Hunts
from farm.play.listening import Listening
from farm.play.looting import LootChecks
from farm.play.parting import DropCarried, GiveCarried, drop, give
from farm.play.role import DutyWanted
from farm.play.spending import Spending
from farm.play.trading import buy, sell
from farm.play.using import cast, use
from farm.play.wielding import unwield, wield
from farm.runtime.actions.carry import MergeSoon
from farm.runtime.owner import Owner, handles
from farm.runtime.session import OWNERS
from farm.runtime.world.appraiser import Appraiser
from farm.wire.fellowship import FellowUpdate


class FullArbiter(Arbiter):
    """The arbiter with every duty and command."""

    DUTIES: ClassVar[Sequence[type[Duty]]] = (
        Heal,
        LeaveAcademy,
        Fight,
        KeepBuffed,
        Recover,
        Loot,
        SpendXp,
        MergeCarried,
        Withdraw,
        Restock,
        Seek,
        Regroup,
        Follow,
        RunRoute,
        Lurk,
    )
    GOALS: ClassVar[Mapping[type[Command], Callable[[Any, World], Goal]]] = {
        AttackNearby: attack,
        Cast: cast,
        BuyFrom: buy,
        SellTo: sell,
        WieldCarried: wield,
        PutAway: unwield,
        DropCarried: drop,
        GiveCarried: give,
        UseNearby: use,
    }

    @handles(MergeSoon)
    def _merge_soon(self, _: MergeSoon) -> None:
        self.context.publish(DutyWanted(MergeCarried.name, wanted=True))

    @handles(FellowUpdate)
    def _fellow_changed(self, update: FellowUpdate) -> None:
        healing, fellow = self.state.role.heal, update.fellow
        if healing and fellow.health < healing.below * fellow.max_health:
            self.choose_soon()


*_BEFORE_THE_BARRIER, _BARRIER = OWNERS
PLAYING_OWNERS: tuple[type[Owner[Any]], ...] = (
    *_BEFORE_THE_BARRIER,
    Appraiser,
    Listening,
    Spending,
    WatchingFellows,
    Buffs,
    LootChecks,
    Hunts,
    FullArbiter,
    _BARRIER,
)
"""The owners of a session that can play. The arbiter comes after all that it reads."""
