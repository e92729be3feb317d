"""Holds the saved routes that the plan needs. Nothing here reads a file: the coordinator has that done."""

from farm.play.steps import Route


class RouteCache:
    """Gives routes by name, in any case. Asking for a new one has it read, and a plan follows the reading."""

    def __init__(self) -> None:
        self._known: dict[str, Route | str | None] = {}
        self._unread: dict[str, None] = {}

    def get(self, name: str) -> Route | str | None:
        """Return the route, or why it cannot be had, or None while it is being read."""
        if (key := name.casefold()) not in self._known:
            self._known[key] = self._unread[key] = None
        return self._known[key]

    def put(self, name: str, found: Route | str) -> None:
        """Take what a file was read as. An unchanged route stays one object, which is quick to compare."""
        if self._known.get(name.casefold()) != found:
            self._known[name.casefold()] = found

    def read_again(self, name: str | None = None) -> None:
        """Have that route read again if it is in use, or all that are. Until then each stays as it is."""
        self._unread |= dict.fromkeys(key for key in self._known if name is None or key == name.casefold())

    def take_unread(self) -> list[str]:
        names, self._unread = list(self._unread), {}
        return names
