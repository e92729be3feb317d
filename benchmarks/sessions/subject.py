"""A real `farm run`, seen from outside: through its metrics and its control socket."""

import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any
from urllib.request import urlopen

from benchmarks.sessions.traffic import PASSWORD, login_of
from farm.control.client import Client
from farm.model.views import MAX_FELLOWS

SCRAPE_INTERVAL = 15.0
COMMANDS = ("look", "ping")
"""The account itself answers the first, and the server the second."""
_START_TIMEOUT = 600.0
_SAMPLE = re.compile(r'^(\w+)(?:\{(?:(?:le|direction)="(.*?)")?.*\})? (\S+)$', re.MULTILINE)


@dataclass(frozen=True)
class Scrape:
    """Each series, summed over its labels. A histogram's bucket is `name:bound`, and a direction likewise."""

    at: float
    values: dict[str, float]

    def __getitem__(self, name: str) -> float:
        return self.values[name]

    def __sub__(self, earlier: "Scrape") -> "Scrape":
        return Scrape(
            self.at - earlier.at, {name: self[name] - earlier.values.get(name, 0.0) for name in self.values}
        )

    @property
    def cores(self) -> float:
        """For the difference of two."""
        return self["process_cpu_seconds_total"] / self.at

    @property
    def megabytes(self) -> float:
        return self["process_resident_memory_bytes"] / 1e6

    def bound(self, histogram: str, share: float) -> float:
        """The lowest bucket's bound that holds this share of the observations."""
        prefix, wanted = f"{histogram}_bucket:", share * self[f"{histogram}_count"]
        buckets = ((name, count) for name, count in self.values.items() if name.startswith(prefix))
        return min(float(name.removeprefix(prefix)) for name, count in buckets if count >= wanted)


class RunningFarm:
    """It is ready once it is made. `started` is a scrape at that moment."""

    def __init__(self, folder: Path, process: subprocess.Popen[bytes], launched_at: float) -> None:
        self.pid = process.pid
        self.folder = folder
        self._url = ""
        while not self._is_ready():
            if process.poll() is not None or time.monotonic() > launched_at + _START_TIMEOUT:
                raise RuntimeError(f"the farm did not become ready:\n{self._log()[-2000:]}")
            time.sleep(0.1)
        self.seconds_to_ready = time.monotonic() - launched_at
        self.started = self.scrape()

    def scrape(self) -> Scrape:
        with urlopen(self._url) as response:  # noqa: S310
            at, text = time.monotonic(), response.read().decode()
        values: Counter[str] = Counter()
        for name, bound, value in _SAMPLE.findall(text):
            values[f"{name}:{bound}" if bound else name] += float(value)  # type: ignore[assignment]
        return Scrape(at, dict(values))

    def watch(self, scrapes: int) -> Scrape:
        """What changed over this many intervals."""
        first = last = self.scrape()
        for number in range(1, scrapes + 1):
            time.sleep(max(0.0, first.at + number * SCRAPE_INTERVAL - time.monotonic()))
            last = self.scrape()
        return last - first

    def client(self) -> Client:
        return Client(self.folder / "farm.state")

    def round_trips(self, accounts: int, seconds: float, per_second: int) -> dict[str, list[float]]:
        """For each of `COMMANDS`, which take turns. Each is timed from when it was due.

        The moments are random: a steady beat would meet the farm's own periodic work always, or never.
        """
        random, started = Random(0), time.monotonic()
        times: dict[str, list[float]] = {command: [] for command in COMMANDS}
        with self.client() as client, ThreadPoolExecutor(1) as scraper:
            scraper.submit(self.watch, int(seconds / SCRAPE_INTERVAL))
            moments = sorted(started + random.uniform(0, seconds) for _ in range(int(seconds * per_second)))
            for number, due in enumerate(moments):
                time.sleep(max(0.0, due - time.monotonic()))
                command = COMMANDS[number % len(COMMANDS)]
                answer: Any = client.request(command, {"target": login_of(random.randint(1, accounts))})
                times[command].append(time.monotonic() - due)
                if not answer["results"][0]["ok"]:
                    raise RuntimeError(f"{command} failed: {answer}")
        return times

    def _log(self) -> str:
        return (self.folder / "log").read_text(encoding="utf-8")

    def _is_ready(self) -> bool:
        if not self._url and (found := re.search(r"http://\S+/metrics", self._log())):
            self._url = found[0]
        try:
            return bool(self._url) and urlopen(self._url.replace("/metrics", "/readyz")).close() is None  # noqa: S310
        except OSError:
            return False


@contextmanager
def running_farm(
    port: int, accounts: int, configure: Callable[[Path, int, int], Path] | None = None
) -> Iterator[RunningFarm]:
    """Unless it is given a config: with every account in a fellowship, and all else as it is by default."""
    with tempfile.TemporaryDirectory() as name, Path(name, "log").open("wb") as log:
        config = (configure or write_config)(Path(name), port, accounts)
        launched_at = time.monotonic()
        with subprocess.Popen([sys.executable, "-m", "farm", "run", "-c", config], stderr=log) as process:  # noqa: S603
            try:
                yield RunningFarm(Path(name), process, launched_at)
            finally:
                process.kill()


def write_config(folder: Path, port: int, accounts: int, each: str = "") -> Path:
    """`each` is a further line for every account."""
    text = f"""
        [farm]
        metrics = "127.0.0.1:0"
        [servers.bench]
        host = "127.0.0.1"
        port = {port}
        [accounts."b{{0001..{accounts:04}}}"]
        password = "{PASSWORD}"
        {each}
    """
    for first in range(1, accounts + 1, MAX_FELLOWS):
        last = min(accounts, first + MAX_FELLOWS - 1)
        text += f"""
            [fellowships.f{first}]
            leader = "{login_of(first)}"
            members = ["{login_of(first)}..{login_of(last)}"]
        """
    path = folder / "farm.toml"
    path.write_text(text, encoding="utf-8")
    return path
