"""The accounts of one trial, and the orders that each can be given."""

from tests.virtual import PASSWORD

MEMBERS = [f"m{number}" for number in range(1, 10)]
SWITCHED, LENT, CHOOSING = ["s1", "s2"], ["l1", "l2"], ["c1", "c2"]
PAIR = RELAY, TALLY = ["relay", "tally"]
LABELS = [*MEMBERS, *PAIR, *SWITCHED, *LENT, *CHOOSING]
SESSIONS = len(MEMBERS + PAIR + SWITCHED + LENT)
PLAYERS = OWNER, GUEST, STRANGER = ["owner", "guest", "stranger"]
"""People's accounts, which are not in the config."""


class Crowd:
    """A fellowship of nine, and two accounts each for `down`, `release` and `characters select`.

    Two more run behaviours, in a fellowship that has guests.
    Trials share one server, so `number` goes into every login and name.
    """

    def __init__(self, number):
        self._number = number

    def characters(self, label):
        names = [f"T{self._number} {label} {place}" for place in ("first", "second")]
        return names if label in CHOOSING else names[:1]

    def name(self, label):
        return self.characters(label)[0]

    def login(self, label):
        return f"t{self._number}{label}"

    def world(self):
        text = ""
        for label in LABELS + PLAYERS:
            characters = ", ".join(f'{{ name = "{name}" }}' for name in self.characters(label))
            text += f'[[accounts]]\nlogin = "{self.login(label)}"\npassword = "{PASSWORD}"\n'
            text += f"characters = [{characters}]\n"
        return text

    def config(self, port, at_cap):
        text = "[farm]\nmetrics = false\nkeep_history = false\n"
        text += f'[servers.home]\nhost = "127.0.0.1"\nport = {port}\n'
        text += f"max_sessions = {SESSIONS}\n" if at_cap else ""
        text += f'[defaults]\npassword = "{PASSWORD}"\n[fellowships.nine]\nmembers = {MEMBERS}\n'
        text += f"[fellowships.pair]\nmembers = {PAIR}\nguests = {[self.name(OWNER), self.name(GUEST)]}\n"
        behaviours = {
            RELAY: f'{{ use = "relay", settings.to = "{self.name(OWNER)}" }}',
            TALLY: '"behaviour/tally.py:Tally"',
        }
        for label in LABELS:
            text += f'[accounts.{label}]\nlogin = "{self.login(label)}"\n'
            text += f"behaviours = [{behaviours.get(label, '')}]\n"
            # `select` is answered at once only for an account that is not online.
            text += 'online = "manual"\n' if label in CHOOSING else ""
        return text

    def change(self, label, desired):
        """The order that changes an account's desired state, its arguments, and that state after it."""
        if label in CHOOSING:
            name = next(name for name in self.characters(label) if name != desired)
            return "characters.select", {"account": label, "name": name}, name
        if label in LENT:
            return (
                ("resume", {"target": label}, None) if desired else ("release", {"target": label}, "release")
            )
        order = "up" if desired == "down" else "down"
        return order, {"target": label}, order

    @staticmethod
    def states(desired):
        """The state that each account has in a farm that is ready."""
        resting = {"down": "offline", "release": "released"}
        return {
            label: "offline" if label in CHOOSING else resting.get(desired.get(label), "in_world")
            for label in LABELS
        }
