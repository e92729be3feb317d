"""A monster's life: it sleeps, wakes, chases, strikes, goes home, dies and is replaced.

One that sleeps has no timer. See docs/internals/protocol/combat.md, section 7.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from farm.sim.play import corpses, death, stats
from farm.sim.world import approach, body, catalogue, enchantments, obstacles, possessions, sight, skills
from farm.sim.world.body import Motion
from farm.sim.world.catalogue import ARMOUR_LEVEL, DamageType
from farm.sim.world.creatures import Camp, Monster, is_alive
from farm.sim.world.enchantments import Modifies
from farm.sim.world.entities import Item, Player
from farm.sim.world.geography import angle_to, distance, in_metres, is_indoors, shifted, turned_towards
from farm.sim.world.notices import Notice
from farm.sim.world.state import Kill, Shard
from farm.wire.combat import AttackEvaded, HitTaken
from farm.wire.magic import CombatMode
from farm.wire.movement import PEACE_STANCE
from farm.wire.objects import QueryHealth, UpdateHealth
from farm.wire.position import Position
from farm.wire.properties import PrivateInstanceId
from farm.wire.recalls import YouKilled

STEP_SECONDS = 0.2
CHOOSING_INTERVAL = HEALTH_INTERVAL = 5.0
GIVING_UP_METRES = 96.0
REACH = 0.6
"""Between the edges of two bodies."""
CRITICAL_CHANCE = 0.1
NOTICING_SECONDS, WAKING_SECONDS, STRIKING_SECONDS, RECOVERING_SECONDS = 0.8, 0.8, 0.55, 0.9
FALLING_SECONDS = 2.2
"""Like the line above, stand-ins for the lengths of animations."""

_CLOSEST = 2 * approach.BODY_RADIUS + REACH / 2
_HALVING_ARMOUR = 200 / 3
_LATEST_ATTACKER = 11
_BODY_PARTS = (0x1, 0x202, 0x404, 0x808, 0x1010, 0x20, 0x2040, 0x4080, 0x100)
"""By body part, the places of the clothes and armour that cover it."""
_TROPHIES = ("Apple", "Dagger", "Ring", "Leather Cap", "Mana Potion", "Lead Scarab")


def populate(shard: Shard, camp: Camp) -> list[Monster]:
    """Bring in all of a camp's monsters."""
    return [_spawn(shard, camp, _grounded(shard, camp.spot(number))) for number in range(camp.count)]


def admit(shard: Shard, monster: Monster) -> Monster:
    """Put a monster into the world. It soon notices whoever is there already."""
    shard.world.monsters[monster.guid] = monster
    sight.add(shard, monster)
    if monster.watchers:
        _then(shard, monster, NOTICING_SECONDS, _look_around)
    return monster


def notice(shard: Shard, player: Player) -> None:
    """Wake the monsters in whose sight a player has moved."""
    for other in player.known if shard.world.monsters else ():
        if isinstance(other, Monster) and not other.awake and _sees(other, player, other.camp.sight):
            wake(shard, other, player)


def wake(shard: Shard, monster: Monster, player: Player, *, kin: bool = True) -> None:
    """Have a sleeping monster, and those of its name that are near, go for the player."""
    if monster.awake or not monster.alive or not monster.camp.fights:
        return
    monster.awake, monster.target, monster.stance = True, player, body.UNARMED_STANCE
    monster.chooses_at = shard.timers.now + CHOOSING_INTERVAL
    body.show_pose(monster, Motion.READY)
    _then(shard, monster, WAKING_SECONDS, _act)
    for other in shard.world.monsters.values() if kin else ():
        if other.name == monster.name and distance(other.position, monster.position) <= other.camp.sight:
            wake(shard, other, player, kin=False)


def wound(shard: Shard, monster: Monster, attacker: Player | None, points: int) -> None:
    """Take health from a living monster. The caller tells the attacker of a blow that does not kill."""
    points = min(points, monster.health)
    monster.health -= points
    if attacker and points:
        monster.wounds[attacker.guid] += points
    for watcher in monster.watchers:
        if watcher.selected is monster:
            _show_health(watcher)
    if not monster.alive:
        _fall(shard, monster, attacker)
    elif attacker:
        wake(shard, monster, attacker)


def select(shard: Shard, player: Player, action: QueryHealth) -> None:
    """Report a creature's health from now on. An unknown guid gets no reply."""

    def repeat() -> None:
        if player.online and player.selected and _stands(shard, player):
            _show_health(player)
            player.health_report = shard.timers.after(HEALTH_INTERVAL, repeat)

    found = sight.find(shard, player, action.guid)
    if action.guid and not isinstance(found, Player | Monster):
        return
    if player.health_report:
        player.health_report.cancel()
    player.selected = found
    if found:
        _show_health(player)
        player.health_report = shard.timers.after(HEALTH_INTERVAL, repeat)


def _stands(shard: Shard, player: Player) -> bool:
    chosen = player.selected
    return chosen is not None and sight.find(shard, player, chosen.guid) is chosen and is_alive(chosen)


def _show_health(player: Player) -> None:
    match chosen := player.selected:
        case Monster():
            player.send(UpdateHealth(guid=chosen.guid, fraction=chosen.health / chosen.strength.health))
        case Player(character=character):
            fraction = character.vitals.health / max(character.max_vitals.health, 1)
            player.send(UpdateHealth(guid=chosen.guid, fraction=fraction))


def _spawn(shard: Shard, camp: Camp, home: Position) -> Monster:
    return admit(shard, Monster.of(shard.world.take_object_guid(), camp, home))


def _then(shard: Shard, monster: Monster, seconds: float, step: Callable[[Shard, Monster], None]) -> None:
    """Make this the monster's next step, in place of any other."""

    def go_on() -> None:
        if monster.guid in shard.world.monsters:
            step(shard, monster)

    if monster.timer:
        monster.timer.cancel()
    monster.timer = shard.timers.after(seconds, go_on)


def _sees(monster: Monster, player: Player, metres: float) -> bool:
    there = is_alive(player) and not player.in_portal_space and monster in player.known
    return there and distance(monster.position, player.position) <= metres


def _look_around(shard: Shard, monster: Monster) -> None:
    if target := _choose(shard, monster):
        wake(shard, monster, target)


def _choose(shard: Shard, monster: Monster) -> Player | None:
    """As often whoever has hurt it most as anybody, the nearer the likelier."""
    seen = [
        each
        for each in monster.watchers
        if _sees(monster, each, GIVING_UP_METRES if each is monster.target else monster.camp.sight)
    ]
    if len(seen) <= 1:
        return next(iter(seen), None)
    worst = max(seen, key=lambda each: monster.wounds[each.guid])
    if monster.wounds[worst.guid] and shard.random.getrandbits(1):
        return worst
    return shard.random.choices(seen, [1 / (1 + distance(monster.position, each.position)) for each in seen])[
        0
    ]


def _act(shard: Shard, monster: Monster) -> None:
    target = monster.target
    if shard.timers.now >= monster.chooses_at or (target and not _sees(monster, target, GIVING_UP_METRES)):
        target = monster.target = _choose(shard, monster)
        monster.chooses_at = shard.timers.now + CHOOSING_INTERVAL
    if target is None:
        _go_home(shard, monster)
    elif approach.is_within(target, monster, REACH) and _is_clear(shard, monster, target.position):
        monster.heading_for = None
        body.show_swing(monster, Motion.CLAW, target)
        _then(shard, monster, STRIKING_SECONDS, partial(_strike, target=target))
    elif monster.heading_for is not target:
        _set_off(monster, target)
        turning = angle_to(monster.position, target.position) / approach.TURN_SPEED
        _then(shard, monster, max(turning, STEP_SECONDS), _act)
    else:
        if _advance(shard, monster, target.position, STEP_SECONDS, _CLOSEST):
            monster.broadcast(body.position_update(monster))
        _then(shard, monster, STEP_SECONDS, _act)


def _go_home(shard: Shard, monster: Monster) -> None:
    """One that finds its way barred is put there."""
    _set_off(monster, monster.home)
    if _advance(shard, monster, monster.home, STEP_SECONDS, 0):
        _then(shard, monster, STEP_SECONDS, _act)
    else:
        sight.move_thing(shard, monster, monster.home)
        monster.awake, monster.heading_for, monster.stance = False, None, PEACE_STANCE
        body.show_pose(monster, Motion.READY)
    monster.broadcast(body.position_update(monster))


def _set_off(monster: Monster, goal: Player | Position) -> None:
    if monster.heading_for is not goal:
        monster.heading_for = goal
        body.show_run(monster, goal, monster.camp.speed)


def _advance(shard: Shard, monster: Monster, goal: Position, seconds: float, short_by: float) -> bool:
    """Go straight towards a place, and return whether it got any nearer."""
    here = monster.position
    east, north, up = (there - each for each, there in zip(in_metres(here), in_metres(goal), strict=True))
    way = math.hypot(east, north)
    metres = min(monster.camp.speed * seconds, way - short_by)
    if metres < approach.TICK_SECONDS:
        return False
    place = shifted(turned_towards(here, goal), *(each * metres / way for each in (east, north, up)))
    if not _is_clear(shard, monster, place):
        return False
    sight.move_thing(shard, monster, _grounded(shard, place))
    return True


def _is_clear(shard: Shard, monster: Monster, place: Position) -> bool:
    return obstacles.clear_share(shard, monster.position, place) == 1


def _grounded(shard: Shard, place: Position) -> Position:
    terrain = shard.world.terrain
    if is_indoors(place) and (floor := terrain.floor_under(place)):
        place = replace(place, cell=floor.cell)
    height = terrain.height(place)
    return place if height is None else replace(place, origin=(*place.origin[:2], height))


def _strike(shard: Shard, monster: Monster, target: Player) -> None:
    """While it swings it clings to its target, and no position is sent."""

    def recover(shard: Shard, monster: Monster) -> None:
        if _sees(monster, target, GIVING_UP_METRES):
            _advance(shard, monster, target.position, STRIKING_SECONDS, _CLOSEST)
        _act(shard, monster)

    _then(shard, monster, RECOVERING_SECONDS, recover)
    if not _sees(monster, target, GIVING_UP_METRES):
        return
    if target.attacker != monster.guid:
        target.attacker, stamp = monster.guid, target.property_stamp(PrivateInstanceId, _LATEST_ATTACKER)
        target.send(PrivateInstanceId(stamp=stamp, key=_LATEST_ATTACKER, value=monster.guid))
    character = target.character
    defence = skills.current_skill(character.sheet, skills.MELEE_DEFENSE) if character.vitals.stamina else 0
    if shard.timers.now < target.protected_until:
        target.send(Notice.LIFESTONE_PROTECTS.plain())
    elif shard.random.random() >= skills.chance(monster.strength.skill, defence):
        target.send(AttackEvaded(name=monster.name))
    else:
        _hurt(shard, monster, target)


def _hurt(shard: Shard, monster: Monster, target: Player) -> None:
    character, most = target.character, monster.strength.damage
    part, critical = shard.random.randrange(len(_BODY_PARTS)), shard.random.random() < CRITICAL_CHANCE
    armour = sum(map(_armour_level, possessions.equipped(character, _BODY_PARTS[part])))
    drawn = 2 * most if critical else shard.random.uniform(most / 2, most)
    points = round(drawn * _HALVING_ARMOUR / (_HALVING_ARMOUR + max(armour, 0)))
    stats.change_vital(shard, character, "health", -points)
    if target.mode is not CombatMode.PEACE:
        stats.change_vital(shard, character, "stamina", -1)
    if not character.vitals.health:
        death.kill(shard, target, monster)
        return
    target.send(
        HitTaken(
            name=monster.name,
            damage_type=DamageType.PIERCE,
            fraction=points / character.max_vitals.health,
            damage=points,
            body_part=part,
            critical=critical,
        )
    )


def _armour_level(item: Item) -> float:
    added = enchantments.modifiers(item.enchantments, Modifies.INT, ARMOUR_LEVEL)[1]
    return item.kind.ints.get(ARMOUR_LEVEL, 0) + added


def _fall(shard: Shard, monster: Monster, last_blow: Player | None) -> None:
    """Each attacker earns its part of the damage. The last blow counts for nothing extra."""
    world, total = shard.world, monster.wounds.total()
    monster.awake, monster.target, monster.stance = False, None, PEACE_STANCE
    monster.physics = replace(monster.physics, movement=body.stored_pose(Motion.DEAD))
    if last_blow:
        last_blow.send(YouKilled(text=f"You killed {monster.name}!"))
    body.show_pose(monster, Motion.DEAD)
    damage = {}
    for guid, points in monster.wounds.items():
        if attacker := world.characters.get(guid):
            damage[attacker.name] = points
        if earner := world.players.get(guid):
            stats.earn_xp(shard, earner, round(monster.strength.xp * points / total))
    killer = max(damage, key=damage.__getitem__, default="")
    world.kill_log.append(Kill(shard.timers.now, monster.guid, monster.name, killer, damage))
    _then(shard, monster, FALLING_SECONDS, partial(_decay, killer=killer))


def _decay(shard: Shard, monster: Monster, killer: str) -> None:
    camp, guid = monster.camp, max(monster.wounds, key=monster.wounds.__getitem__, default=0)
    loot = camp.loot
    if loot is None:
        loot = {catalogue.COIN: shard.random.randint(1, 5 * camp.level), shard.random.choice(_TROPHIES): 1}
    new_guid = shard.world.take_object_guid
    items = [
        item
        for name, amount in loot.items()
        for item in possessions.create_stacks(catalogue.named(name), amount, new_guid)
    ]
    corpses.leave(shard, monster, items, guid, killer)
    sight.remove(shard, monster)
    if camp.respawn is not None:
        shard.timers.after(camp.respawn, partial(_respawn, shard, monster))


def _respawn(shard: Shard, dead: Monster) -> None:
    _spawn(shard, dead.camp, dead.home)
