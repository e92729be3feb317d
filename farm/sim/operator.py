"""What the server's operator, a quest script or the game itself can do to the players."""

from farm.sim import body, confirmations, fellowships, presence
from farm.sim.settings import Settings
from farm.sim.shard import Shard
from farm.sim.world import Player, Vitals
from farm.wire.confirmations import QuestionKind
from farm.wire.login import AccountBoot, CharacterError, ErrorCode


class Operator:
    """Acts at the server's latest time, that of its last `receive` or `poll`.

    An unknown login or name, or a character that would have to be online, raises `LookupError`.
    """

    def __init__(self, shard: Shard) -> None:
        self._shard = shard

    def boot(self, login: str, reason: str = "") -> None:
        """End the account's session, if it has one."""
        account = self._shard.world.accounts[login.lower()]
        if session := self._shard.slots.by_account.get(account):
            session.terminate(AccountBoot(reason=reason and f" - {reason}"))

    def ban(self, login: str, seconds: float, reason: str = "") -> None:
        """Boot the account and refuse its logins. A ban of 0 seconds lifts an earlier one."""
        account = self._shard.world.accounts[login.lower()]
        account.banned_until, account.ban_reason = self._shard.timers.unix_time + seconds, reason
        if seconds > 0:
            self.boot(login, reason)

    def configure(self, settings: Settings) -> None:
        """Use other settings from now on, except for `world_open` and the timeouts of existing sessions."""
        self._shard.settings = settings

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
        """Online or not. In a fellowship, a gain has the effects of a level-up."""
        character = self._shard.world.character(name)
        before, character.level = character.level, level
        if player := character.player:
            body.show_level(player)
            if level > before:
                fellowships.announce_level(self._shard, player)

    def set_vitals(self, name: str, vitals: Vitals) -> None:
        """Wound or heal an online character. Nothing regenerates."""
        player = self._online(name)
        before, player.character.vitals = player.character.vitals, vitals
        if vitals != before:
            body.show_vitals(player, before)
            fellowships.announce_vitals(self._shard, player)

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
