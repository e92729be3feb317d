"""Three people who send tells to a farm's bots through all its kills, and keep note of what they are told."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import pairwise
from threading import Event

from farm.testing import Visitor
from farm.transport.handshake import Credentials
from tests.crashes.crowd import GUEST, OWNER, PLAYERS, RELAY, STRANGER, TALLY
from tests.virtual import PASSWORD

FARMS_WORDS = ("xp", "XP!", "where", "stauts")
"""A guest's request, a word of `remote`, and a typo of one."""
LONGEST_PAUSE = 1.5
"""Few enough tells that nobody waits for the rate limit of chat."""


class Players:
    """The owner of a `relay`, a guest and a stranger. The owner is a guest too."""

    def __init__(self, crowd, port, rng):
        self._crowd, self._rng = crowd, rng
        self._answers = 0
        self._visitors = {}
        self._over, self._entered = Event(), Event()
        self._sessions = ExitStack()
        self._thread = ThreadPoolExecutor(1)
        self._playing = self._thread.submit(self._play, port)

    def close(self):
        self._over.set()
        self._thread.shutdown()
        self._sessions.close()

    @property
    def counts(self):
        """What the tallying bot has told, in order. As a leader it also gives advice on joining."""
        return [int(text) for text in self._heard(GUEST, TALLY) if text.isdigit()]

    def converse(self):
        """Have the stranger write last, both guests ask for a seat, and the owner answer the stranger.

        Returns a check of whether the answer has arrived. A word that the bot sends on arrives before it.
        """
        self._answers += 1
        answer = f"answer {self._answers}"
        self._tell(STRANGER, RELAY, "anyone there?")
        self._tell(OWNER, RELAY, "xp")
        self._tell(GUEST, RELAY, "xp")
        self._tell(OWNER, RELAY, answer)
        return lambda: answer in self._heard(STRANGER, RELAY)

    def ask_for_count(self):
        """Send the tallying bot a tell. Returns a check of whether it has answered."""
        known = len(self.counts)
        self._tell(GUEST, TALLY, "count")
        return lambda: len(self.counts) > known

    def faults(self):
        """Every promise that is broken by what the players were told."""
        sent_on = [
            f"the {player} was sent a word meant for the farm: {text!r}"
            for player in PLAYERS
            for text in self._heard(player, RELAY)
            if text.rpartition(": ")[2] in FARMS_WORDS
        ]
        return sent_on + [
            f"the count went from {earlier} to {later}"
            for earlier, later in pairwise(self.counts)
            if later <= earlier
        ]

    def _play(self, port):
        try:
            for player in PLAYERS:
                credentials = Credentials(self._crowd.login(player), PASSWORD)
                name = self._crowd.name(player)
                self._visitors[player] = Visitor(name, credentials, port, lambda: None, self._sessions)
        finally:
            self._entered.set()
        tells = [
            (STRANGER, RELAY, "hello"),
            (OWNER, RELAY, "back soon"),
            (GUEST, RELAY, "xp"),
            *((OWNER, RELAY, word) for word in FARMS_WORDS),
            *[(GUEST, TALLY, "count")] * 5,
        ]
        while not self._over.wait(self._rng.uniform(0, LONGEST_PAUSE)):
            with suppress(AssertionError):  # The bot is not in the world.
                self._tell(*self._rng.choice(tells))

    def _tell(self, player, bot, text):
        self._entered.wait()
        if player not in self._visitors:
            self._playing.result()  # It raises what kept the player out.
        self._visitors[player].tell(self._crowd.name(bot), text)

    def _heard(self, player, bot):
        lines = self._visitors[player].unread_tells if player in self._visitors else []
        return [line.text for line in lines if line.sender == self._crowd.name(bot)]
