"""A player's attack with a weapon, from the request to AttackDone.

See docs/internals/protocol/combat.md, sections 4 and 5.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farm.sim.play import advancement, death, inventory, monsters, projectiles, stats
from farm.sim.world import approach, body, catalogue, enchantments, obstacles, possessions, sight, skills
from farm.sim.world.body import Motion
from farm.sim.world.catalogue import AURA_DAMAGE, BOTH_HANDS, MELEE_HAND, MISSILE_HAND, QUIVER, DamageType
from farm.sim.world.creatures import Monster, is_alive
from farm.sim.world.enchantments import Modifies
from farm.sim.world.entities import CREATURE, Attack, Item, Player, Thing, Visible
from farm.sim.world.geography import angle_to, distance
from farm.sim.world.notices import Notice
from farm.sim.world.sheets import run_rate
from farm.sim.world.state import AttackOutcome, Shard, Style
from farm.wire.appraisal import WeaponProfile
from farm.wire.chat import TransientString
from farm.wire.combat import (
    ATTACK_OVER,
    AttackDone,
    CancelAttack,
    CommenceAttack,
    HitDealt,
    MeleeAttack,
    MissileAttack,
    TargetEvaded,
)
from farm.wire.magic import CombatMode
from farm.wire.option_table import Option

STICKY_METRES = 4.0
FURTHEST_SHOT = 77.7
OUT_OF_AMMUNITION = TransientString(text="You are out of ammunition!")
STRIKING_SECONDS, RECOVERING_SECONDS, AIMING_SECONDS, RELOADING_SECONDS = 0.5, 0.5, 0.35, 1.0
"""Stand-ins for the lengths of animations."""

_GRAVITY = 9.8
_CHARGING_SPEED = 1.5 * 4.0
"""In metres a second, at a run rate of 1."""
_FACING = 1e-3
_THRUSTS_BELOW = 0.33
_ORDINARY_ATTRIBUTE = 55
_STYLES: dict[CombatMode, Style] = {CombatMode.MELEE: "melee", CombatMode.MISSILE: "missile"}
_HANDS = {CombatMode.MELEE: MELEE_HAND | BOTH_HANDS, CombatMode.MISSILE: MISSILE_HAND}


def attack(shard: Shard, player: Player, action: MeleeAttack | MissileAttack) -> None:
    """Begin an attack, or refuse it. During another, only its power changes."""
    melee = isinstance(action, MeleeAttack)
    mode = CombatMode.MELEE if melee else CombatMode.MISSILE
    asked = action.power if isinstance(action, MeleeAttack) else action.accuracy
    power, target = min(asked, 1.0) if asked > 0 else 0.0, sight.find(shard, player, action.target)
    earlier, outcome = player.attack, _refusal(player, mode, target)
    if outcome in {"begun", "no_target", "forbidden"} and earlier and _is_under_way(earlier):
        earlier.next_power, outcome = power, "ignored"
    shard.log_attack(player, _STYLES[mode], target, outcome)
    if outcome == "begun" and target:
        player.mode, player.attack = mode, Attack(target, mode, power, power)
        if melee:
            _then(shard, player, player.attack, player.refilled_at - shard.timers.now, _close_in)
        else:
            seconds = max(approach.turn(player, target), player.refilled_at - shard.timers.now)
            _then(shard, player, player.attack, seconds, _swing)
    elif outcome != "ignored":
        if outcome == "forbidden" and target:
            player.send(TransientString(text=f"You cannot attack {target.name}"))
        elif outcome in {"busy", "in_the_air"}:
            player.send((Notice.TOO_BUSY if outcome == "busy" else Notice.IN_THE_AIR).plain())
        _end(player)


def cancel(_shard: Shard, player: Player, _: CancelAttack | None = None) -> None:
    """End the attack: after the swing in hand, or else at once and again when the next was due."""
    if (pending := player.attack) and pending.swinging:
        pending.cancelled = True
    elif pending and not pending.over:
        _end(player)


def _refusal(player: Player, mode: CombatMode, target: Visible | None) -> AttackOutcome:
    character = player.character
    armed = mode is CombatMode.MELEE or all(
        possessions.equipped(character, each) for each in (MISSILE_HAND, QUIVER)
    )
    creature = isinstance(target, Player) or (target and target.description.item_type == CREATURE)
    checks: dict[AttackOutcome, object] = {
        "wrong_mode": mode not in {player.mode, player.asked_mode},
        "busy": player.busy or player.in_portal_space or player.suicidal,
        "in_the_air": player.flight,
        "no_ammunition": not armed,
        "forbidden": creature and isinstance(target, Thing) and not isinstance(target, Monster),
        "no_target": target is None or target is player or not is_alive(target),
    }
    return next((outcome for outcome, applies in checks.items() if applies), "begun")


def _is_under_way(pending: Attack) -> bool:
    return pending.swinging or (not pending.over and is_alive(pending.target))


def _end(player: Player) -> None:
    player.send(AttackDone(error=ATTACK_OVER))
    if player.attack:
        player.attack.over = True


def _then(
    shard: Shard,
    player: Player,
    pending: Attack,
    seconds: float,
    step: Callable[[Shard, Player, Attack], None],
) -> None:
    """Go on with an attack, unless another has begun by then."""

    def go_on() -> None:
        if player.attack is pending and player.online:
            step(shard, player, pending)

    shard.timers.after(max(seconds, 0), go_on)


def _stands(shard: Shard, player: Player, target: Visible) -> bool:
    return sight.find(shard, player, target.guid) is target and is_alive(target)


def _is_in_reach(shard: Shard, player: Player, target: Visible) -> bool:
    """The long reach needs a body to run into, and players pass through each other."""
    return approach.is_within(player, target, monsters.REACH) or (
        isinstance(target, Monster)
        and approach.is_within(player, target, STICKY_METRES)
        and obstacles.clear_share(shard, player.position, target.position) == 1
    )


def _close_in(shard: Shard, player: Player, pending: Attack) -> None:
    """With the charge option ACE runs an unseen copy of the body, and the true position stays behind."""

    def walked(arrived: bool, /) -> None:  # noqa: FBT001
        if player.attack is pending:
            pending.over |= not arrived
            _swing(shard, player, pending)

    target, character = pending.target, player.character
    if pending.over or not _stands(shard, player, target):
        _end(player)
    elif _is_in_reach(shard, player, target):
        _then(shard, player, pending, _face(player, target), _swing)
    elif character.options.has(Option.USE_CHARGE_ATTACK):
        pending.charged = True
        body.order_walk(player, target, monsters.REACH)
        speed = _CHARGING_SPEED * run_rate(character.sheet, character.vitals)
        turning = angle_to(player.position, target.position) / approach.TURN_SPEED
        _then(shard, player, pending, turning + distance(player.position, target.position) / speed, _swing)
    else:
        approach.begin(shard, player, target, approach.use_radius(target), walked)


def _face(player: Player, target: Visible) -> float:
    return approach.turn(player, target) if angle_to(player.position, target.position) > _FACING else 0.0


def _swing(shard: Shard, player: Player, pending: Attack) -> None:
    """Begin a swing or a shot. Once begun, it lands at any distance."""
    target, melee = pending.target, pending.mode is CombatMode.MELEE
    if (
        pending.over
        or _refusal(player, pending.mode, target) != "begun"
        or not _stands(shard, player, target)
    ):
        _end(player)
        return
    if not melee and distance(player.position, target.position) > _range(player):
        shard.log_attack(player, "missile", target, "out_of_range")
        player.send(Notice.OUT_OF_RANGE.plain())
        _end(player)
        return
    if pending.swings:
        player.send(CommenceAttack())
    pending.swinging, pending.swings = True, pending.swings + 1
    death.dispel_protection(shard, player)
    if melee:
        stats.change_vital(shard, player.character, "stamina", -1)
        body.show_swing(player, Motion.THRUST if pending.power < _THRUSTS_BELOW else Motion.SLASH, target)
        _then(shard, player, pending, STRIKING_SECONDS, _strike)
    else:
        seconds = _face(player, target)
        body.show_pose(player, Motion.AIM, approach.TURN_SPEED)
        _then(shard, player, pending, seconds + AIMING_SECONDS, _loose)


def _strike(shard: Shard, player: Player, pending: Attack) -> None:
    if not player.dying:
        _land(shard, player, pending, _weapon(player, CombatMode.MELEE))
    _then(shard, player, pending, RECOVERING_SECONDS, _recover)


def _loose(shard: Shard, player: Player, pending: Attack) -> None:
    """ACE does not reload from the packs."""
    character, bow = player.character, _weapon(player, CombatMode.MISSILE)
    quiver = _held(player, QUIVER)
    if quiver and _held(player, MISSILE_HAND):
        head = quiver.kind.weapon or catalogue.FIST
        shot = replace(bow, damage=head.damage, variance=head.variance, damage_type=head.damage_type)
        on_hit = partial(_land, shard, player, replace(pending), shot)
        stats.change_vital(shard, character, "stamina", -1)
        projectiles.shoot(shard, player, pending.target, quiver.kind.description, bow.launch_speed, on_hit)
        if quiver.amount == 1:
            inventory.lose(character, quiver)
            body.make_peace(player)
            player.send(OUT_OF_AMMUNITION)
            body.set_mode(player, CombatMode.PEACE)
            pending.swinging = False
            _end(player)
            return
        inventory.consume(character, quiver)
    body.show_pose(player, Motion.RELOAD, approach.TURN_SPEED)
    _then(shard, player, pending, RELOADING_SECONDS, _recover)


def _recover(shard: Shard, player: Player, pending: Attack) -> None:
    """ACE does not follow a target that has left the reach."""
    target, melee = pending.target, pending.mode is CombatMode.MELEE
    pending.swinging, pending.power = False, pending.next_power
    repeats = (
        player.character.options.has(Option.AUTO_REPEAT_ATTACK)
        and not (pending.cancelled or player.busy)
        and _stands(shard, player, target)
        and (not melee or pending.charged or _is_in_reach(shard, player, target))
    )
    if melee or repeats:
        player.refilled_at = shard.timers.now + pending.power
    if repeats:
        player.send(AttackDone())
        _then(shard, player, pending, pending.power, _swing)
    else:
        _end(player)


def _held(player: Player, places: int) -> Item | None:
    return next(iter(possessions.equipped(player.character, places)), None)


def _weapon(player: Player, mode: CombatMode) -> WeaponProfile:
    held = _held(player, _HANDS[mode])
    return (held and held.kind.weapon) or catalogue.FIST


def _range(player: Player) -> float:
    return min(math.pow(_weapon(player, CombatMode.MISSILE).launch_speed, 2) / _GRAVITY, FURTHEST_SHOT)


def _land(shard: Shard, player: Player, pending: Attack, weapon: WeaponProfile) -> None:
    target, style = pending.target, _STYLES[pending.mode]
    if not _stands(shard, player, target):
        return
    if not isinstance(target, Monster):
        shard.log_attack(player, style, target, "harmless")
        if isinstance(target, Player):
            _spare(player, target)
        return
    melee, sheet = pending.mode is CombatMode.MELEE, player.character.sheet
    power = pending.power if player.character.vitals.stamina else 0.0
    skill = round(skills.current_skill(sheet, weapon.skill) * (1 if melee else 0.6 + power))
    if shard.random.random() >= skills.chance(skill, target.strength.defence):
        shard.log_attack(player, style, target, "evaded")
        player.send(TargetEvaded(name=target.name))
        monsters.wake(shard, target, player)
        return
    critical = shard.random.random() < monsters.CRITICAL_CHANCE
    aura = enchantments.modifiers(enchantments.of(sheet), Modifies.INT, AURA_DAMAGE)[1]
    most = (weapon.damage + aura) * weapon.damage_modifier
    drawn = 2 * most if critical else shard.random.uniform(most * (1 - weapon.variance), most)
    attribute, gain = (skills.STRENGTH, 0.011) if melee else (skills.COORDINATION, 0.008)
    factor = max(1 + gain * (skills.attribute(sheet, attribute) - _ORDINARY_ATTRIBUTE), 1)
    points = max(round(drawn * factor * (0.5 + power if melee else 1)), 0)
    shard.log_attack(player, style, target, "hit", points)
    monsters.wound(shard, target, player, points)
    if target.alive:
        kind = weapon.damage_type
        if kind == DamageType.SLASH | DamageType.PIERCE:
            kind = DamageType.PIERCE if power < _THRUSTS_BELOW else DamageType.SLASH
        share = points / target.strength.health
        player.send(
            HitDealt(name=target.name, damage_type=kind, fraction=share, damage=points, critical=critical)
        )
    advancement.practise(shard, player, weapon.skill, target.strength.defence)


def _spare(player: Player, other: Player) -> None:
    """Players never wound each other here."""
    if not player.character.killer_status:
        player.send(Notice.YOU_ARE_NO_KILLER.about(other.name))
        other.send(Notice.CASTER_IS_NO_KILLER.about(player.name))
    elif not other.character.killer_status:
        player.send(Notice.TARGET_IS_NO_KILLER.about(other.name))
        other.send(Notice.YOU_ARE_NO_TARGET.about(player.name))
