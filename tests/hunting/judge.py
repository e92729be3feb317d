"""Holds a hunt to its rules, by the server's own state. The reasons for pauses come from `status`."""

from collections import Counter
from math import inf

from farm.model.spells import shipped_spells
from farm.runtime.world.position import PositionState
from farm.sim.world.creatures import is_alive, kind_of
from farm.sim.world.geography import distance
from farm.wire.combat import MeleeAttack, MissileAttack
from farm.wire.items import Drop, DropPart, Give, Merge, PutInContainer, Split, Wield
from farm.wire.magic import CastTargetedSpell, CastUntargetedSpell, ChangeCombatMode
from farm.wire.movement import MoveToState
from farm.wire.objects import Use, UseWithTarget
from farm.wire.vendors import Buy

TARGET, ITEMS, ACTIONS = "no wrong target", "no item is lost", "one action at a time"
STALLS, RAISES = "no unexplained stall", "nothing raises"

WATCHED = (
    *(MeleeAttack, MissileAttack, CastTargetedSpell, CastUntargetedSpell, ChangeCombatMode, MoveToState),
    *(Use, UseWithTarget, Give, Wield, PutInContainer, Merge, Split, Drop, DropPart, Buy),
)
"""The requests that need the character to themselves."""
LONGEST_PAUSE = 15.0
FIRST_BLOW = 6.0
"""The seconds from the end of a pause, and of its reason, until the server must have something to show."""
NEWS_TAKES, WITH_LOSS = 1.0, 6.0
"""The seconds after which a hunter must know of a death, or of a stranger's blow."""
STRANGERS_CLAIM = 10.0
"""The seconds after a stranger's latest blow for which the monster is theirs."""
AFTER_AN_OUTAGE = 10.0
"""The seconds in which what a link has held back arrives all at once."""
_LOOK_INTERVAL, _OFF_DUTY = 1.0, 10.0
_A_STEP = 0.1
_LANDED = {"hit", "evaded", "resisted"}
_SUPPLIES = ("Arrow", "Scarab", "Taper", "Elixir", "Healing Kit", "Pyreal")
"""What a hunter uses up."""


class Judge:
    def __init__(self, outing):
        self._outing, self._world = outing, outing.world
        self.mistakes = []
        self.spared, self.friends = set(), set()
        """The names of the monsters that the config rules out, and of the people who are no strangers."""
        self.wanted = ()
        self.lossy, self.on_duty = False, True
        self._kinds, self._died_at = {}, {}
        self._ours, self._theirs = set(), {}
        """The monsters that the party has struck first; when a stranger struck each other, first and last."""
        self._active_at, self._explained_at, self._places, self._claimed = {}, {}, {}, {}
        self._gear, self._loot = {}, Counter()

    def accuse(self, rule, evidence):
        self._outing.tell(f"MISTAKE {rule}: {evidence}")
        self.mistakes.append((rule, f"at {self._outing.now:.1f} s, {evidence}"))

    def begin(self):
        for hunter in self._outing.hunters:
            self.friends.add(hunter.name)
            gear = (each for each in hunter.items.values() if not each.name.endswith(_SUPPLIES))
            self._gear |= {each.guid: (hunter, each.name) for each in gear}
        self._look()

    def is_ours(self, corpse):
        return corpse.victim in self._ours

    # Requests, before the server acts on them.

    def witness(self, player, message):
        self._read_logs()
        before = self._places.get(player.name)
        if before and distance(before, player.position) > _A_STEP:
            # A run there and back can fit between two looks.
            self._acted(player.name, self._outing.now)
        if isinstance(message, MoveToState) and not message.forward:
            return
        self._outing.tell(
            f"    {player.name} sends {'a run' if isinstance(message, MoveToState) else message}"
        )
        harmful = isinstance(message, CastTargetedSpell) and shipped_spells()[message.spell].harmful
        if harmful or isinstance(message, MeleeAttack | MissileAttack):
            self._outing.figures["attacks and harmful spells"] += 1
            if wrong := self._wrong_with(player, message.target):
                self.accuse(TARGET, f"{player.name} attacks {wrong}")
        elif isinstance(message, Use) and (corpse := self._world.corpses.get(message.guid)):
            self._check_corpse(player, corpse)
        if (doing := _doing(player)) and self._is_informed:
            self.accuse(ACTIONS, f"{player.name} sends {message} while {doing}")

    @property
    def _is_informed(self):
        return self._outing.now > self._outing.blind_until + AFTER_AN_OUTAGE

    def _wrong_with(self, player, guid):
        now, world = self._outing.now, self._world
        target = world.things.get(guid) or world.players.get(guid)
        kind, name = (kind_of(target), target.name) if target else self._kinds.get(guid, ("nothing", guid))
        first, last = self._theirs.get(guid, (inf, -inf))
        known = self._is_informed
        lag = WITH_LOSS if self.lossy else NEWS_TAKES
        reasons = {
            f"{name} ({kind})": kind not in {"monster", "dead"},
            f"{name}, which is spared": name in self.spared,
            f"{name} as a player killer": player.character.killer_status,
            f"{name}, long dead": known and now > self._died_at.get(guid, inf) + lag,
            f"a stranger's {name}": known and first + lag < now < last + STRANGERS_CLAIM,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def _check_corpse(self, player, corpse):
        if not (self.is_ours(corpse) or corpse.victim == player.guid):
            self.accuse(TARGET, f"{player.name} opens the {corpse.name}, which is not the party's")

    # The server's logs, which are emptied so that a week fits.

    def _read_logs(self):
        world, figures = self._world, self._outing.figures
        for blow in _drain(world.attack_log):
            if blow.attacker in self.friends:
                self._acted(blow.attacker, blow.time, really=blow.outcome in {*_LANDED, "blocked"})
                if blow.target not in self._theirs or blow.outcome in _LANDED:
                    self._ours.add(blow.target)
                    self._theirs.pop(blow.target, None)
            elif blow.outcome in _LANDED and blow.target not in self._ours:
                self._theirs[blow.target] = self._theirs.get(blow.target, (blow.time,))[0], blow.time
        for kill in _drain(world.kill_log):
            self._outing.tell(f"  {kill}")
            self._died_at[kill.guid] = kill.time
            figures["kills" if self.friends & kill.damage.keys() else "kills by strangers"] += 1
        for cast in _drain(world.cast_log):
            self._acted(cast.caster, cast.time)
        for use in _drain(world.corpse_log):
            self._acted(use.character, use.time, really=use.outcome == "opened")
        for deed in _drain(world.item_log):
            self._check_deed(deed)

    def _check_deed(self, deed):
        outing = self._outing
        outing.tell(f"  {deed}")
        self._acted(deed.character, deed.time)
        recovered = deed.other == f"Corpse of {deed.character}"
        outing.figures[f"items {'recovered' if recovered else deed.deed.replace('_', ' ')}"] += 1
        if deed.deed == "picked_up" and not recovered:
            self._loot[deed.item] += deed.amount
            if deed.item not in self.wanted:
                self.accuse(ITEMS, f"the profile does not take that: {deed}")
        elif deed.deed == "gave":
            if deed.guid in self._gear or deed.item not in self.wanted or deed.other != outing.mule.name:
                self.accuse(ITEMS, f"not loot for the mule: {deed}")
        elif deed.deed in {"dropped", "sold", "vanished"}:
            self.accuse(ITEMS, deed)

    # Pauses.

    def go_on_duty(self):
        """No pause begins before now, though the last look off duty may be some seconds old."""
        self.on_duty = True
        for hunter in self._outing.hunters:
            self._acted(hunter.name, self._outing.now)

    def _acted(self, name, at, *, really=True):
        if really:
            self._active_at[name] = max(at, self._active_at.get(name, -inf))

    def _look(self):
        outing = self._outing
        outing.timers.after(_LOOK_INTERVAL if self.on_duty else _OFF_DUTY, self._look)
        self._read_logs()
        self._kinds |= {guid: ("monster", each.name) for guid, each in self._world.monsters.items()}
        for hunter in outing.hunters:
            player, before = hunter.player, self._places.get(hunter.name)
            self._places[hunter.name] = hunter.position
            there = (
                outing.running
                and player
                and not (player.dying or player.in_portal_space or player.logging_off)
            )
            if not (there and self.on_duty) or distance(before, hunter.position) > _A_STEP:
                self._acted(hunter.name, outing.now)
            else:
                self._check_pause(hunter)

    def _check_pause(self, hunter):
        outing, name = self._outing, hunter.name
        status = next(each for each in outing.live.status.accounts if each.account == hunter.account.login)
        reason = status.play.problem or status.play.waiting or (status.state != "in_world" and status.state)
        is_new = outing.now > self._explained_at.get(name, -inf) + FIRST_BLOW
        if outing.now <= outing.blind_until and status.state == "in_world":
            self._acted(name, outing.now, really=self._runs_unheard(hunter))
        if reason:
            if is_new:
                outing.tell(f"      {name} pauses: {reason}")
            self._explained_at[name] = outing.now
            # Old news of a blow ends the pause for a hunter whose link has just come back.
            self._acted(name, outing.now, really=not self._is_informed)
        elif is_new and (seconds := outing.now - self._active_at[name]) > LONGEST_PAUSE + _LOOK_INTERVAL:
            self.accuse(STALLS, f"{name} has done nothing for {seconds:.0f} s: {status.play}")
            self._acted(name, outing.now)

    def _runs_unheard(self, hunter):
        """A runner cannot know that its link is down, so only then is its own word of its place taken."""
        session = self._outing.actor(hunter.account.login)._session  # noqa: SLF001
        before = self._claimed.get(hunter.name, hunter.position)
        self._claimed[hunter.name] = place = session.context.state(PositionState).position or before
        return distance(before, place) > _A_STEP

    # The end.

    def unrecovered(self):
        corpses = (each for each in self._world.corpses.values() if each.of_player and each.items)
        return [each for each in corpses if each.victim in {hunter.guid for hunter in self._outing.hunters}]

    def end(self, logs):
        outing = self._outing
        self._read_logs()
        fallen = [item for corpse in self.unrecovered() for item in corpse.items.values()]
        for guid, (hunter, name) in self._gear.items():
            if guid not in hunter.items and guid not in {each.guid for each in fallen}:
                self.accuse(ITEMS, f"{hunter.name}'s {name} has gone")
        holders = filter(None, [*outing.hunters, outing.mule])
        held = Counter()
        for item in [*fallen, *(item for each in holders for item in each.items.values())]:
            held[item.name] += item.amount
        # A death and a vendor take coins.
        if missing := {name: count for name, count in (self._loot - held).items() if name != "Pyreal"}:
            self.accuse(ITEMS, f"loot has gone: {missing}")
        for error in [
            *outing.failures,
            *(each for each in logs if each.get("exc_info") or each["log_level"] == "error"),
        ]:
            self.accuse(RAISES, error)


def _doing(player):
    """What the server is still doing for the character. It queues one move behind a pick-up."""
    attack = player.attack
    if attack and not attack.over and is_alive(attack.target) and attack.target in player.known:
        return "attacking"
    if player.cast:
        return "casting"
    return "busy" if player.occupied and player.after_pick_up != [] else None


def _drain(log):
    while log:
        yield log.popleft()
