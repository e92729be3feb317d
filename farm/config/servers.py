"""Reads `[servers.*]`: where to connect, and how much the server allows."""

from collections.abc import Mapping
from ipaddress import IPv4Address

from farm.config.model import ServerConfig, ServerSettings
from farm.config.problems import Findings, dotted
from farm.config.schema import ServerTable
from farm.config.tables import Section, read_section, settings_from

_LOGIN_INTERVAL = 1.0
_LOOPBACK_LOGIN_INTERVAL = 0.05


def read_servers(tables: Mapping[str, object], findings: Findings) -> dict[str, ServerConfig]:
    """Every server, the faulty ones too, so that accounts which name them draw no second error."""
    servers = {}
    first_at: dict[tuple[str, int], str] = {}
    for name, written in tables.items():
        section = read_section(ServerTable, written, findings.at("servers", name))
        server = servers[name] = _server(name, section)
        if not name.isprintable() or not name:
            section.error("a server's name must be visible text, as in [servers.home]")
        address = server.host.lower(), server.port
        if not section.refused and (first := first_at.setdefault(address, name)) != name:
            section.warn(
                f"has the same address as {dotted('servers', first)} but counts sessions apart; keep one"
            )
    return servers


def _server(name: str, section: Section[ServerTable]) -> ServerConfig:
    table = section.values
    loopback = is_loopback(table.host or "")
    if not section.gives("host"):
        section.at("host").error('missing; give the server\'s address, as in host = "127.0.0.1"')
    if table.host and not loopback and not section.gives("max_sessions"):
        section.at("max_sessions").error(
            "required unless the host is loopback; give how many sessions the server's rules allow you"
        )
    if table.max_sessions is not None and table.reserve >= table.max_sessions:
        section.at("reserve").error(
            f"leaves the farm no session; it must be less than max_sessions, which is {table.max_sessions}"
        )
    if loopback and table.reserve and not section.gives("max_sessions"):
        section.at("reserve").warn("has no effect without max_sessions; give that, or remove this")
    usual_interval = _LOOPBACK_LOGIN_INTERVAL if loopback else _LOGIN_INTERVAL
    return ServerConfig(
        name=name,
        host=table.host or "",
        login_interval=usual_interval if table.login_interval is None else table.login_interval,
        allow_combat=(loopback or table.owned) if table.allow_combat is None else table.allow_combat,
        **settings_from(ServerSettings, lambda _: table),
    )


def is_loopback(host: str) -> bool:
    """Whether a host is this computer, which needs no session cap."""
    try:
        return IPv4Address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
