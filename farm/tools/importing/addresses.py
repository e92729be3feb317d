"""A server's address as people write it."""

import re

from farm.config.problems import Findings
from farm.config.schema import ServerTable
from farm.config.sections import read_section

_ADDRESS = re.compile(r"\s*(?P<host>[^:\s]+)\s*:\s*(?P<port>[0-9]{1,9})\s*")
# One word without a dot is far more often a world's name than a computer's.
_BARE_HOST = re.compile(r"localhost|[a-z0-9-]+(\.[a-z0-9-]+)+\.?", re.IGNORECASE)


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


def with_usual_port(written: str) -> str:
    """A host alone as `HOST:PORT`. A server's name, or a whole address, stays as it is."""
    return f"{written.strip()}:{ServerTable().port}" if _BARE_HOST.fullmatch(written.strip()) else written


def same_place(host: str, port: int) -> tuple[str, int]:
    """A key that is equal for the spellings of one address."""
    name = host.lower().removesuffix(".")
    return "127.0.0.1" if name == "localhost" else name, port
