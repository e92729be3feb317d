"""What the server's operator, a quest script or the game itself can do to the players."""

from typing import Unpack

from farm.model.spells import shipped_spells
from farm.sim.login import presence
from farm.sim.play import death, effects, heartbeat, inventory, monsters, stats, travel
from farm.sim.settings import Settings
from farm.sim.social import allegiances, chat, confirmations, fellowships
from farm.sim.world import academy, body, builds, catalogue, possessions, sight, skills
from farm.sim.world.catalogue import Traits
from farm.sim.world.creatures import Camp, Monster
from farm.sim.world.entities import CREATURE, Item, Player, Thing, Tie
from farm.sim.world.fixtures import Fixture, Portal
from farm.sim.world.notices import line
from farm.sim.world.sheets import PLAYER_KILLER, Vitals, xp_for_level
from farm.sim.world.state import Shard
from farm.sim.world.terrain import Floor, Wall
from farm.wire.chat import ChatType
from farm.wire.confirmations import QuestionKind
from farm.wire.login import AccountBoot, CharacterError, ErrorCode
from farm.wire.magic import LayeredSpell, LearnSpell, UpdateEnchantment
from farm.wire.object_parts import Description
from farm.wire.player import IntProperty
from farm.wire.position import Position


class Operator:
    """Changes the world from outside, at the time of the server's last `receive` or `poll`.

    An unknown login or name, or a character that would have to be online, raises `LookupError`.
    """

    def __init__(self, shard: Shard) -> None:
        self._shard = shard

    def boot(self, login: str, reason: str = "") -> None:
        """End the account's session, if it has one."""
        account = self._shard.world.accounts[login.lower()]
        if session := self._shard.slots.by_account.get(account):
            session.terminate(AccountBoot(reason=reason and f" - {reason}"))

    def log_off(self, name: str) -> None:
        """Log a character off unasked, as ACE does after too long in portal space. Its session stays."""
        presence.log_off(self._shard, self._online(name))

    def ban(self, login: str, seconds: float, reason: str = "") -> None:
        """Boot the account and refuse its logins. A ban of 0 seconds lifts an earlier one."""
        account = self._shard.world.accounts[login.lower()]
        account.banned_until, account.ban_reason = self._shard.timers.unix_time + seconds, reason
        if seconds > 0:
            self.boot(login, reason)

    def configure(self, settings: Settings) -> None:
        """Use other settings from now on, except for `world_open` and the timeouts of existing sessions."""
        self._shard.world.settings = settings

    def open_world(self) -> None:
        self._shard.open = True

    def close_world(self, *, boot: bool = False) -> None:
        """Refuse everyone but staff. Those in the world stay, unless `boot` is set."""
        self._shard.open = False
        if boot:
            for player in self._shard.world.players.values():
                if not player.character.account.staff:
                    player.session.terminate(AccountBoot(reason=" because the world is now closed"))

    def shut_down(self, after: float = 0.0) -> None:
        """Log everyone off without confirming it, then end every session. Logins are refused for good."""
        self._shard.shutdown_at = self._shard.timers.after(after, self._begin_shutdown).due

    def set_level(self, name: str, level: int) -> None:
        """Set a character's level, online or not. In a fellowship, a gain has the effects of a level-up."""
        character = self._shard.world.character(name)
        before, character.level, character.xp = character.level, level, xp_for_level(level)
        if player := character.player:
            body.show_xp(player)
            body.show_int(player, IntProperty.LEVEL, level)
            if level > before:
                fellowships.announce_level(self._shard, player)

    def set_vitals(self, name: str, vitals: Vitals) -> None:
        """Wound or heal an online character."""
        stats.set_vitals(self._shard, self._online(name).character, vitals)

    def set_run_skill(self, name: str, level: int) -> None:
        """Train a character's Run, online or not. Its new run rate shows at its next MoveToState."""
        self.set_skill(name, "run", level)

    def set_skill(self, name: str, skill: str, level: int) -> None:
        """Train a skill such as "life_magic" to a level before enchantments, online or not."""
        character = self._shard.world.character(name)
        builds.train(character, skill, level)
        if character.player:
            body.show_skill(character.player, skills.skill_named(skill))

    def set_attribute(self, name: str, attribute: str, level: int) -> None:
        """Set an attribute such as "focus" or "self", or the maximum "health", "stamina" or "mana".

        Its ranks are lost. A maximum below the attribute's part of it raises `ValueError`.
        """
        stats.set_attribute(self._shard, self._shard.world.character(name), attribute, level)

    def set_property(self, name: str, key: int, value: int) -> None:
        """Set an int property, online or not: 24 is skill credits, 134 is 4 for a player killer."""
        character = self._shard.world.character(name)
        character.sheet = skills.with_int(character.sheet, key, value)
        if player := character.player:
            body.show_int(player, key, value)
            for watcher in player.watchers if key == PLAYER_KILLER else ():
                watcher.send(body.create_object(player))

    def hurt(self, name: str, points: int, vital: str = "health") -> None:
        """Take points from a vital of an online character. With no health left it dies."""
        player = self._online(name)
        stats.change_vital(self._shard, player.character, vital, -points)
        if not player.character.vitals.health:
            death.kill(self._shard, player)

    def teach(self, name: str, *spells: int | str) -> None:
        """Add spells to a spellbook by id or name, online or not."""
        character, ids = self._shard.world.character(name), [*map(catalogue.spell_id, spells)]
        builds.teach(character, ids)
        character.send(*(LearnSpell(spell=LayeredSpell(spell=each)) for each in ids))

    def give(self, name: str, item: str, amount: int = 1, **traits: Unpack[Traits]) -> list[Item]:
        """Put new items into a character's packs, online or not. `ints={114: 1}` makes them attuned."""
        kind = catalogue.altered(catalogue.named(item), **traits)
        return inventory.receive(self._shard, self._shard.world.character(name), kind, amount)

    def lay(self, item: str, amount: int, position: Position, **traits: Unpack[Traits]) -> Thing:
        """Put a new item or one stack on the ground, where it lasts for five minutes."""
        kind = catalogue.altered(catalogue.named(item), **traits)
        if not 0 < amount <= (kind.description.max_stack or 1):
            raise ValueError(f"{amount:,} of {kind.description.name} do not make one stack")
        stack = possessions.create(self._shard.world.take_object_guid(), kind, amount)
        return inventory.lay(self._shard, [stack], position)

    def take(self, name: str, item: str, *, leave: int = 0) -> None:
        """Destroy what a character has of an item, online or not, but for `leave` of them."""
        character, item = self._shard.world.character(name), catalogue.named(item).description.name
        for stack in possessions.stacks(character, item):
            if (surplus := possessions.count(character, item) - leave) > 0:
                inventory.consume(character, stack, min(surplus, stack.amount))

    def enchant(self, name: str, *spells: int | str) -> None:
        """Put enchantments on a character, online or not, as if it had cast them."""
        character = self._shard.world.character(name)
        for spell in (shipped_spells()[catalogue.spell_id(each)] for each in spells):
            if spell.kind != "enchant" or spell.target == "item":
                raise ValueError(f"{spell.name} is no enchantment for a character")
            effects.show_enchantment(
                character, effects.enchant(self._shard, character, spell, character).record
            )

    def age_enchantments(self, name: str, seconds: float) -> None:
        """Run down the enchantments of a character and of its items. It is told its own new times."""
        character = self._shard.world.character(name)
        heartbeat.run_down(character, seconds)
        character.send(*(UpdateEnchantment(enchantment=each) for each in character.enchantments))

    def tie(self, name: str, portal: Portal, tie: Tie = "primary") -> None:
        """Tie a character to a portal, which need not be in the world."""
        self._shard.world.character(name).ties[tie] = portal

    def set_burden(self, name: str, burden: int) -> None:
        """Set what a character carries, online or not. Over 150 times its Strength slows it."""
        stats.set_burden(self._shard.world.character(name), burden)

    def grant_xp(self, name: str, amount: int) -> None:
        """Give a character XP, online or not, with any level-up that it brings."""
        if amount < 0:
            raise ValueError("XP cannot be taken away")
        stats.grant_xp(self._shard, self._shard.world.character(name), amount)

    def kill(self, name: str) -> None:
        """Kill an online character, as a fall does."""
        death.kill(self._shard, self._online(name))

    def teleport(self, name: str, position: Position) -> None:
        """Send a character through portal space, or place one that is offline.

        A recall that is under way goes on, and fails at its end if the character is then too far away.
        """
        character = self._shard.world.character(name)
        if character.player:
            travel.teleport(self._shard, character.player, position)
        else:
            character.position = position

    def swear(self, vassal: str, patron: str) -> None:
        """Make an oath hold, online or not, without asking. An impossible one raises `ValueError`."""
        world = self._shard.world
        allegiances.bind(world, world.character(vassal), world.character(patron))

    def gag(self, name: str, seconds: float = chat.GAG_SECONDS) -> None:
        """Gag a character for so many seconds online. 0 lifts an earlier gag."""
        chat.gag(self._shard, self._shard.world.character(name), seconds)

    def announce(self, text: str, *, to: str | None = None, chat_type: ChatType = ChatType.BROADCAST) -> None:
        """Send a system message to one online character, or to all."""
        for player in self._shard.world.players.values() if to is None else [self._online(to)]:
            player.send(line(text, chat_type))

    def spawn(self, name: str, position: Position, *, item_type: int = CREATURE, behaviour: int = 0) -> Thing:
        """Put an object into the world, until `remove` or a restart."""
        description = Description(name=name, class_id=1, item_type=item_type, behaviour=behaviour)
        return sight.spawn(self._shard, description, position)

    def place(self, fixture: Fixture) -> Thing:
        """Put a door, a portal, a lifestone, an NPC, a vendor or a pet into the world, until `remove`."""
        return sight.install(self._shard, self._shard.world.add_fixture(fixture))

    def add_camp(self, camp: Camp) -> list[Monster]:
        """Add a camp, which outlasts a restart, and return its first monsters."""
        self._shard.world.camps.append(camp)
        return monsters.populate(self._shard, camp)

    def slay(self, guid: int, *, by: str | None = None) -> None:
        """Kill a living monster. What health it had counts as damage done `by` that online character."""
        monster = self._shard.world.monsters[guid]
        if not monster.alive:
            raise LookupError(f"{monster.name} is dead already")
        monsters.wound(self._shard, monster, self._online(by) if by else None, monster.health)

    def build(self, *parts: Floor | Wall) -> None:
        """Add slopes, indoor cells and walls."""
        self._shard.world.terrain.add(*parts)

    def enrol(self, name: str, landblock: int = academy.LANDBLOCKS[0]) -> None:
        """Put a character at the start of a copy of the Training Academy, where it cannot recall."""
        character = self._shard.world.character(name)
        if character.online:
            raise LookupError(f"{name} is online")
        academy.enrol(self._shard, character, landblock)

    def remove(self, guid: int) -> None:
        """Destroy an object that is not a player. A monster leaves no corpse and has no successor."""
        sight.remove(self._shard, self._shard.world.things[guid])

    def stall_logoff(self, name: str, *, stuck: bool = True) -> None:
        """Leave the character's next logoffs unconfirmed, so that it lingers for 15 minutes."""
        self._shard.world.character(name).stuck_logging_off = stuck

    def hold_in_portal_space(self, name: str, *, stuck: bool = True) -> None:
        """Keep the character in portal space, as ACE does while the landblock at its end has not loaded.

        Its LoginComplete has no effect. After `stuck=False` the next one has; ACE would not need another.
        """
        self._shard.world.character(name).stuck_in_portal_space = stuck

    def lock_fellowship(self, member: str, quest: str = "Quest") -> None:
        """Lock the fellowship of the character with this name."""
        fellowship = self._online(member).fellowship
        if fellowship is None:
            raise LookupError(f"{member} is in no fellowship")
        fellowships.lock(self._shard, fellowship, quest)

    def ask(self, name: str, kind: QuestionKind, text: str) -> list[bool | None]:
        """Put a question, as an NPC or an item does. The answer is added to the list that is returned."""
        answers: list[bool | None] = []
        confirmations.ask(self._shard, self._online(name), kind, text, answers.append)
        return answers

    def _online(self, name: str) -> Player:
        player = self._shard.world.character(name).player
        if player is None:
            raise LookupError(f"{name} is not online")
        return player

    def _begin_shutdown(self) -> None:
        shard = self._shard
        for player in shard.world.players.values():
            presence.log_off(shard, player)
        shard.timers.after(shard.settings.logoff_seconds if shard.world.players else 0, self._end_sessions)

    def _end_sessions(self) -> None:
        for session in self._shard.slots.by_id.values():
            session.terminate(CharacterError(error=ErrorCode.SERVER_DOWN))
