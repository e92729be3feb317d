"""The `@` commands that are open to every player. See docs/internals/protocol/chat.md, section 3."""

import re
from collections.abc import Callable
from typing import NamedTuple

from farm.sim.world import body
from farm.sim.world.entities import Player
from farm.sim.world.notices import Notice, line
from farm.sim.world.state import CommandRun, Shard
from farm.wire.chat import ChatType, TransientString

OBJSEND_INTERVAL = 300.0
PASSWD_INTERVAL = 5.0
STAFF_COMMANDS = frozenset({"ban", "boot", "create", "gag", "gamecast", "smite", "teleto", "ungag"})
"""A few of ACE's. They exist, so they are not answered as unknown, but nobody here may use them."""

_WORD = re.compile(r'"[^"]*"?[^ ]*|[^ ]+')
_MORE_HELP = "@acecommands lists the commands, and @acehelp followed by a command explains it.\n"


class _Command(NamedTuple):
    run: Callable[[Shard, Player, list[str]], None]
    description: str
    usage: str = ""
    fewest_arguments: int = 0


def run(shard: Shard, player: Player, text: str) -> None:
    """Run a command line without its `@`. Names ignore case, and double quotes group arguments."""
    typed, _, rest = text.lstrip(" ").partition(" ")
    typed = typed[1:] if typed.startswith(("/", "@")) else typed
    name, arguments = typed.lower(), [word.replace('"', "") for word in _WORD.findall(rest)]
    logged = () if name == "passwd" else tuple(arguments)
    shard.world.command_log.append(CommandRun(shard.timers.now, player.character.name, name, logged))
    command = _COMMANDS.get(name)
    if command is None:
        if name not in STAFF_COMMANDS:
            player.send(line(f"Unknown command: {typed}", ChatType.HELP))
    elif len(arguments) < command.fewest_arguments:
        count = f"Invalid parameter count, got {len(arguments)}, expected {command.fewest_arguments}!"
        player.send(line(count, ChatType.HELP), line(_summary(name)), line(_usage(name)))
    else:
        command.run(shard, player, arguments)


def _summary(name: str) -> str:
    return f"@{name} - {_COMMANDS[name].description}"


def _usage(name: str) -> str:
    return f"Usage: @{name} {_COMMANDS[name].usage}"


def _is_too_soon(shard: Shard, player: Player, name: str, interval: float) -> bool:
    if shard.timers.now < player.commands_free_at.get(name, shard.timers.now):
        return True
    player.commands_free_at[name] = shard.timers.now + interval
    return False


def _help(shard: Shard, player: Player, arguments: list[str]) -> None:
    if not arguments:
        player.send(line(f"Available help:\n{_MORE_HELP}"))
    elif arguments[0] == "commands":
        _list(shard, player, arguments)
    elif (name := arguments[0].lower()) in _COMMANDS:
        player.send(line(f"{_summary(name)}\n{_usage(name)}\n"))
    else:
        unknown = line(f"Unknown command: {arguments[0]}", ChatType.HELP)
        player.send(unknown, Notice.NOT_A_COMMAND.plain(), line(_MORE_HELP))


def _list(_: Shard, player: Player, arguments: list[str]) -> None:
    wanted = arguments[0].lower() if arguments else ""
    found = [summary for summary in map(_summary, sorted(_COMMANDS)) if wanted in summary.lower()]
    player.send(line("\n".join(["For more information, type @acehelp < command >.", *found])))


def _version(shard: Shard, player: Player, _: list[str]) -> None:
    if version := shard.settings.version:
        player.send(line(f"Server binaries version {version} : ACEmulator\n", ChatType.WORLD_BROADCAST))
    else:
        player.send(line('The command "aceversion" is not currently enabled on this server.'))


def _population(shard: Shard, player: Player, _: list[str]) -> None:
    player.send(line(f"Current world population: {len(shard.world.players):,}"))


def _resend_objects(shard: Shard, player: Player, _: list[str]) -> None:
    if _is_too_soon(shard, player, "objsend", OBJSEND_INTERVAL):
        player.send(TransientString(text="You have used this command too recently!"))
        return
    for other in player.known:
        player.send(body.delete_object(other), body.create_object(other))


def _change_password(shard: Shard, player: Player, arguments: list[str]) -> None:
    account = player.character.account
    if _is_too_soon(shard, player, "passwd", PASSWD_INTERVAL):
        reply = f"This command may only be run once every {PASSWD_INTERVAL:g} seconds."
    elif arguments[0] != account.password:
        reply = (
            "Unable to change password: Password provided in first parameter does not match current account"
            " password for this account!"
        )
    else:
        account.password, reply = arguments[1], "Account password successfully changed."
    player.send(line(reply))


_COMMANDS = {
    "acecommands": _Command(_list, "Lists all commands.", "<access level or search>"),
    "acehelp": _Command(_help, "Displays help.", "(command)"),
    "aceversion": _Command(_version, "Shows this server's version data"),
    "objsend": _Command(_resend_objects, "Announces the objects in view again, once in 5 minutes at most."),
    "passwd": _Command(_change_password, "Change your account password.", "oldpassword newpassword\n", 2),
    "pop": _Command(_population, "Show current world population"),
}
