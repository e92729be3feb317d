"""What `farm load` makes sure of before it sends anything. Each refusal is exit 2."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from farm.app import StartError, StateInUseError, lock_state
from farm.cli.conventions import Exit, fail
from farm.cli.load_files import FileError, identity_in
from farm.config.model import Config, ServerConfig
from farm.config.problems import dotted, listed, quoted, suggestion
from farm.config.state import make_state_dir
from farm.loadtest.accounts import Identity, state_dir_for


def owned_server(own: Config, name: str | None) -> ServerConfig:
    """The one named, or the only one."""
    choices = f"; the servers are {listed(list(own.servers))}"
    if name is None and len(own.servers) > 1:
        fail(Exit.BAD_INPUT, f"--server: say which to test{choices}")
    if name is not None and name not in own.servers:
        fail(
            Exit.BAD_INPUT,
            f"--server: unknown server {quoted(name)}{suggestion(name, own.servers) or choices}",
        )
    server = own.servers[name or next(iter(own.servers))]
    if not server.owned:
        fail(
            Exit.BAD_INPUT,
            f"{own.path}: {dotted('servers', server.name, 'owned')}: a load test makes accounts and strains "
            "the server, so it runs only against your own; if you run this one, set owned = true",
        )
    return server


@contextmanager
def room_for(count: int, own: Config, server: ServerConfig) -> Iterator[None]:
    """If the config's own accounts would not fit beside the test's, their farm is kept from running."""
    cap = dotted("servers", server.name, "max_sessions")
    if server.room is not None and count > server.room:
        reserve = f", less a reserve of {server.reserve}," if server.reserve else ""
        fail(Exit.BAD_INPUT, f"--count: {cap}{reserve} allows {server.room} sessions, and not {count}")
    others = len(_logins_on(own, server))
    with ExitStack() as held:
        if server.room is not None and count + others > server.room:
            try:
                held.callback(lock_state(own.state_dir).release)
            except StateInUseError:
                fail(
                    Exit.BAD_INPUT,
                    f"--count: this config's farm is running, and its {others} accounts leave "
                    f"{max(0, server.room - others)} of the sessions that {cap} allows; "
                    "ask for fewer, or end it with `farm stop`",
                )
            except StartError as error:
                fail(Exit.BAD_INPUT, str(error))
        yield


def identity_or_exit(own: Config, server: ServerConfig) -> Identity:
    """That of this config's load tests, of which one runs at a time."""
    state_dir = state_dir_for(own)
    try:
        make_state_dir(own.state_dir)
        with ExitStack() as held:
            held.callback(lock_state(state_dir).release)
            identity = identity_in(state_dir)
    except OSError as error:
        fail(Exit.BAD_INPUT, f"{own.state_dir}: cannot use it as the state folder: {error.strerror}")
    except StateInUseError:
        fail(Exit.BAD_INPUT, f"{own.path}: a load test of this config is running already")
    except (StartError, FileError) as error:
        fail(Exit.BAD_INPUT, str(error))
    if taken := [login for login in _logins_on(own, server) if login.endswith(identity.login(""))]:
        fail(
            Exit.BAD_INPUT, f"{own.path}: the login {taken[0]} belongs to the load test; remove that account"
        )
    return identity


def _logins_on(own: Config, server: ServerConfig) -> list[str]:
    return [
        account.login.lower()
        for account in own.accounts.values()
        if own.servers[account.server].address == server.address
    ]
