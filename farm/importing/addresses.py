"""A server's address as people write it."""

import re

from farm.config.problems import Findings
from farm.config.schema import ServerTable
from farm.config.sections import read_section

_ADDRESS = re.compile(r"\s*(?P<host>[^:\s]+)\s*:\s*(?P<port>[0-9]{1,9})\s*")


def parse_address(written: str) -> tuple[str, int]:
    """The host and port in `HOST:PORT`, if a config would take them. Raises `ValueError`."""
    if not (match := _ADDRESS.fullmatch(written)):
        raise ValueError("the address must be a host and a port, such as 127.0.0.1:9000")
    host, port = match["host"].lower(), int(match["port"])
    findings = Findings()
    read_section(ServerTable, {"host": host, "port": port}, (), findings)
    if findings.problems:
        raise ValueError("; ".join(f"{problem.key}: {problem.message}" for problem in findings.problems))
    return host, port


def same_place(host: str, port: int) -> tuple[str, int]:
    """A key that is equal for the spellings of one address."""
    name = host.lower().removesuffix(".")
    return "127.0.0.1" if name == "localhost" else name, port
