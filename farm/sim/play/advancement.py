"""Spending XP and skill credits, and the XP that using a skill earns.

See docs/internals/protocol/magic.md, section 8.
"""

from dataclasses import replace
from functools import partial

from farm.sim.play import stats
from farm.sim.world import body, skills
from farm.sim.world.entities import Player
from farm.sim.world.notices import line
from farm.sim.world.sheets import MAX_LEVEL
from farm.sim.world.skills import ATTRIBUTES, SKILL_LADDERS, SKILLS, VITALS, Ladder
from farm.sim.world.state import Shard
from farm.wire.advancement import RaiseAttribute, RaiseSkill, RaiseVital, TrainSkill
from farm.wire.chat import ChatType
from farm.wire.player import IntProperty, Skill

PRACTICE_SECONDS = 900.0
"""After so long, a use earns XP even if it is no harder than the last that did."""

_PRACTICE_XP = 1.1
_EASIEST = 25
_RAISING_SOUND = 139
_RAISES_VITAL = {skills.ENDURANCE: 1, skills.SELF: 5}


def raise_attribute(_shard: Shard, player: Player, action: RaiseAttribute) -> None:
    """Spend XP on an attribute. With too little there is no answer."""
    key, character, ladder = action.attribute, player.character, skills.ATTRIBUTE_LADDER
    if key not in ATTRIBUTES or action.xp > character.unspent_xp:
        return
    name, before = (
        "Self" if key == skills.SELF else ATTRIBUTES[key].title(),
        skills.stat(character.sheet, ATTRIBUTES[key]),
    )
    if not _pay(player, ladder, before.xp, action.xp):
        player.send(line(f"Your attempt to raise {name} has failed."))
        return
    ranks = ladder.ranks(xp := before.xp + action.xp)
    stats.set_sheet(character, skills.with_stat(character.sheet, ATTRIBUTES[key], xp=xp, ranks=ranks))
    body.show_attribute(player, key)
    if ranks != before.ranks:
        _announce(player, name, before.start + ranks, at_limit=ranks == ladder.top)
        if key in _RAISES_VITAL:
            body.show_vital(player, _RAISES_VITAL[key])


def raise_vital(_shard: Shard, player: Player, action: RaiseVital) -> None:
    """Spend XP on a vital. Past the limit there is no answer."""
    key, character, ladder = action.vital, player.character, skills.VITAL_LADDER
    if key not in VITALS:
        return
    name, before = f"Maximum {VITALS[key].title()}", skills.stat(character.sheet, VITALS[key])
    if action.xp > character.unspent_xp:
        player.send(line(f"Your attempt to raise {name} has failed."))
    elif _pay(player, ladder, before.xp, action.xp):
        ranks = ladder.ranks(xp := before.xp + action.xp)
        stats.set_sheet(character, skills.with_stat(character.sheet, VITALS[key], xp=xp, ranks=ranks))
        body.show_vital(player, key)
        if ranks != before.ranks:
            _announce(
                player,
                name,
                skills.max_vital(skills.bare(character.sheet), key),
                at_limit=ranks == ladder.top,
            )


def raise_skill(_shard: Shard, player: Player, action: RaiseSkill) -> None:
    """Spend XP on a trained skill. No refusal is answered."""
    skill, character = action.skill, player.character
    before = skills.training(character.sheet, skill)
    ladder = SKILL_LADDERS.get(before.state)
    if skill not in SKILLS or ladder is None or action.xp > character.unspent_xp:
        return
    if _pay(player, ladder, before.xp, action.xp):
        ranks = ladder.ranks(xp := before.xp + action.xp)
        character.sheet = skills.with_training(character.sheet, skill, replace(before, xp=xp, ranks=ranks))
        body.show_skill(player, skill)
        if ranks != before.ranks:
            value = skills.base_skill(character.sheet, skill)
            _announce(player, f"{SKILLS[skill].name} skill", value, at_limit=ranks == ladder.top)


def train(_shard: Shard, player: Player, action: TrainSkill) -> None:
    """Train a skill. A wrong price and too few credits get no answer."""
    rule, character = SKILLS.get(action.skill), player.character
    left = skills.int_property(character.sheet, IntProperty.SKILL_CREDITS)
    if rule is None or action.credits != rule.cost or rule.cost > left:
        return
    if skills.training(character.sheet, action.skill).state >= skills.TRAINED:
        news = f"Failed to train {rule.name}!"
    else:
        news, left = f"{rule.name} trained.", left - rule.cost
        trained = skills.with_training(character.sheet, action.skill, Skill(state=skills.TRAINED))
        character.sheet = skills.with_int(trained, IntProperty.SKILL_CREDITS, left)
        body.show_skill(player, action.skill)
        body.show_int(player, IntProperty.SKILL_CREDITS, left)
    player.send(line(f"{news} You now have {left} credits available.", ChatType.ADVANCEMENT))


def difficulty_of(power: int) -> int:
    """What a spell counts as, for practice and for Mana Conversion."""
    return max(power, _EASIEST)


def practise(shard: Shard, player: Player, skill: int, difficulty: int) -> None:
    """Reward the use of a trained skill with XP, most of which goes straight into that skill."""
    character, now = player.character, shard.timers.unix_time
    record = skills.training(character.sheet, skill)
    share = min((now - record.last_used) / PRACTICE_SECONDS, 1)
    if record.state < skills.TRAINED or (difficulty <= record.resistance and share < 1):
        return
    character.sheet = skills.with_training(
        character.sheet, skill, replace(record, resistance=difficulty, last_used=now)
    )
    if character.level == MAX_LEVEL:
        return
    earned = round(difficulty * share)
    # ACE queues the grant and spends at once, so with no XP unspent the skill gets none.
    shard.timers.after(0, partial(stats.grant_xp, shard, character, round(earned * _PRACTICE_XP)))
    if spent := min(earned, SKILL_LADDERS[record.state].limit - record.xp):
        raise_skill(shard, player, RaiseSkill(skill=skill, xp=spent))


def _pay(player: Player, ladder: Ladder, spent: int, amount: int) -> bool:
    """Take the XP, unless it would overshoot the last rank."""
    if spent >= ladder.limit or spent + amount > ladder.limit:
        return False
    player.character.spent_xp += amount
    body.show_unspent_xp(player)
    return True


def _announce(player: Player, name: str, value: int, *, at_limit: bool) -> None:
    ending = " and has reached its upper limit" if at_limit else ""
    player.send(line(f"Your base {name} is now {value}{ending}!", ChatType.ADVANCEMENT))
    body.play_sound(player, _RAISING_SOUND)
