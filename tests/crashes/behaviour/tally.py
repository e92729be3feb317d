"""The trials' own behaviour. Each trial gets a copy of this folder."""

from counting import one_more

from farm.api import Behaviour


class Tally(Behaviour):
    """Counts tells, and answers each with the count."""

    def on_tell(self, bot, tell):
        self.store["tells"] = one_more(self.store.get("tells"))
        bot.tell(tell.sender, str(self.store["tells"]))
