"""The real journal, in front of a database in memory that takes its time to commit."""

from functools import partial
from random import Random

from actors.history import COMMIT_INTERVAL
from farm.history.journal import Journal
from tests.virtual import MemoryJournal


class Disk:
    """`entries` and `facts` hold only what has been committed."""

    def __init__(self, timers, seed):
        self._timers = timers
        self._random = Random(f"disk {seed}")
        self._database = MemoryJournal()
        self.entries, self.facts = self._database.entries, self._database.facts
        self.reopen()

    def reopen(self):
        """Lose what has not been committed."""
        self._journal = journal = Journal(self._wake)
        self.log, self.store, self.store_holdings = journal.log, journal.store, journal.store_holdings
        self.together = journal.together

    def _commit(self, journal):
        if journal is self._journal:
            batch = self._journal.pending()
            for entry in batch.entries:
                self._database.log(entry)
            self._database.store(batch.changes)
            self._journal.settle(batch)

    def _wake(self):
        self._timers.after(self._random.uniform(0, 2 * COMMIT_INTERVAL), partial(self._commit, self._journal))
