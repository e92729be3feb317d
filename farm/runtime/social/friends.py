"""The friends list, which is how a player learns that somebody has entered the world."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from types import MappingProxyType

from farm.model.commands.verb import Command
from farm.model.names import name_key
from farm.runtime.owner import Owner, State, handles
from farm.runtime.signals import LeavingWorld
from farm.wire.chat import AddFriend, FriendsChange, FriendsUpdate, RemoveFriend

# A name that the server does not know may be that of a character which is yet to be created.
ADD_AGAIN_AFTER = 60.0


@dataclass(frozen=True)
class Friend:
    """An entry of the list. `changed_at` is when it was heard to come or go, and -inf if it was found so."""

    name: str
    guid: int
    online: bool
    changed_at: float


class Watch(Command):
    """Have `names` on the friends list.

    `temporary` are not the character's own friends. They go once they are not in `names`, and at the logoff.
    """

    names: frozenset[str] = frozenset()
    temporary: frozenset[str] = frozenset()


class FriendsState(State):
    """The list by `name_key`, or None until the server has sent it, and the `Watch` that is in force."""

    friends: Mapping[str, Friend] | None = None
    watch: Watch = field(default_factory=Watch)


class Friends(Owner[FriendsState]):
    """Follows the list, and adds to it for a while."""

    def clear(self) -> None:
        self._added_at = inf

    @property
    def deadline(self) -> float:
        return self._added_at + ADD_AGAIN_AFTER

    def on_deadline(self) -> None:
        self._add_missing()

    def _add_missing(self) -> None:
        self._added_at = inf
        for name in sorted(self.state.watch.names):
            if name_key(name) not in (self.state.friends or ()):
                self.context.send(AddFriend(name=name))
                self.context.settle()
                self._added_at = self.context.now

    @handles(Watch)
    def _watch(self, watch: Watch) -> None:
        self.update(watch=watch)
        for name in sorted(watch.temporary - watch.names):
            if friend := (self.state.friends or {}).get(name_key(name)):
                self.context.send(RemoveFriend(guid=friend.guid))
        self._add_missing()

    @handles(LeavingWorld)
    def _leaving(self, _: LeavingWorld) -> None:
        self._watch(Watch(temporary=self.state.watch.temporary))

    @handles(FriendsUpdate)
    def _updated(self, update: FriendsUpdate) -> None:
        friends = {} if update.kind == FriendsChange.WHOLE_LIST else dict(self.state.friends or {})
        changed_at = self.context.now if update.kind == FriendsChange.STATUS else -inf
        for each in update.friends:
            if update.kind == FriendsChange.REMOVED:
                friends.pop(name_key(each.name), None)
            else:
                friends[name_key(each.name)] = Friend(each.name, each.guid, each.online, changed_at)
        self.update(friends=MappingProxyType(friends))
        if update.kind == FriendsChange.REMOVED:
            self._add_missing()  # the name may be wanted again by now
