"""Somebody else's character, played on the server itself, since a client would double a hunt's cost."""

from farm.sim.login import presence
from farm.sim.net.connection import State
from farm.sim.play import attacks, reports, wielding
from farm.sim.world.geography import distance, in_metres, shifted, turned_towards
from farm.wire.combat import MeleeAttack, MissileAttack
from farm.wire.login import LoginComplete
from farm.wire.magic import ChangeCombatMode, CombatMode
from farm.wire.movement import AutonomousPosition, ReportStamps
from farm.wire.option_table import Option

PACE = 4.0
"""The metres in its one step a second."""
_GEAR = {"soldier": ["Long Sword"], "archer": ["Longbow", "Arrow"]}
_REACH = {"soldier": 3.0, "archer": 15.0}


class _Deaf:
    """Stands in for a session."""

    state, player, ended = State.IN_WORLD, None, False

    def send(self, *_messages):
        pass


class Puppet:
    """Comes back after each restart. It walks up to the monster that `prey` picks, if any, and attacks."""

    def __init__(self, outing, name, position, build="soldier", prey=lambda _puppet: None):
        (self.character,) = outing.add(name.lower(), name, level=40, build=build, wielded=_GEAR[build])
        self.character.position = self.character.lifestone = position
        outing.server.operator.set_attribute(name, "health", 100_000)
        self.character.vitals = self.character.max_vitals
        options = self.character.options.setting(Option.IGNORE_FELLOWSHIP_REQUESTS, on=False)
        self.character.options = options.setting(Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS, on=True)
        self._outing, self._build, self._prey = outing, build, prey
        outing.timers.after(0, self._turn)

    def _turn(self):
        outing = self._outing
        outing.timers.after(1, self._turn)
        if outing.server is None or outing.network.frozen:
            return
        shard = outing.server._shard  # noqa: SLF001
        if not self.character.online:
            presence._appear(shard, _Deaf(), self.character)  # noqa: SLF001
        player = self.character.player
        if player.in_portal_space:
            presence.complete_login(shard, player, LoginComplete())
        elif monster := self._prey(self):
            if not player.attack or player.attack.over:
                self._go_for(shard, player, monster)
            elif player.attack.target is not monster:
                attacks.cancel(shard, player)

    def _go_for(self, shard, player, monster):
        melee, metres = self._build == "soldier", distance(player.position, monster.position)
        mode = CombatMode.MELEE if melee else CombatMode.MISSILE
        if metres > _REACH[self._build]:
            share = min(PACE, metres - 2) / metres
            legs = zip(in_metres(player.position), in_metres(monster.position), strict=True)
            place = shifted(
                turned_towards(player.position, monster.position), *((b - a) * share for a, b in legs)
            )
            reports.report(shard, player, AutonomousPosition(position=place, stamps=ReportStamps()))
        elif player.mode is not mode:
            wielding.change_mode(shard, player, ChangeCombatMode(mode=mode))
        elif melee:
            attacks.attack(shard, player, MeleeAttack(target=monster.guid, power=0.5))
        else:
            attacks.attack(shard, player, MissileAttack(target=monster.guid, accuracy=0.5))
