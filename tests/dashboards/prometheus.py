"""A real Prometheus on loopback, with the shipped config."""

import json
import math
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import yaml

from tests.dashboards.shipped import ROOT, read
from tests.processes import eventually

SCRAPE_INTERVAL = "800ms"


class Prometheus:
    def __init__(self, port):
        self._port = port
        self._started = time.time()

    def ready(self):
        return self._get("/-/ready")[0] == 200

    def now(self, query, by="farm"):
        """The present value of each series, by one of its labels."""
        result = self._api("query", {"query": query})["result"]
        return {series["metric"][by]: float(series["value"][1]) for series in result}

    def ever(self, query, since=None):
        """Whether the query has given a number, by default since the start. A quantile of nothing is NaN."""
        span = {"query": query, "start": since or self._started, "end": time.time(), "step": 0.25}
        result = self._api("query_range", span)["result"]
        return any(math.isfinite(float(value)) for series in result for _, value in series["values"])

    def label_values(self, selector, label):
        return self._api(f"label/{label}/values", {"match[]": selector})

    def rule_health(self):
        return {rule["name"]: rule["health"] for g in self._api("rules", {})["groups"] for rule in g["rules"]}

    def _api(self, path, parameters):
        status, body = self._get(f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, (parameters, body)
        return json.loads(body)["data"]

    def _get(self, path):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=30)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()


@contextmanager
def scraping(target, binary, folder, alertmanagers=(), others=None):
    """Only addresses and the scrape interval differ from what is shipped. `others` names more farms.

    With `alertmanagers`, rules are also evaluated as often, and fire without their wait.
    """
    shutil.copytree(ROOT / "prometheus", folder)
    config, targets = read("prometheus/prometheus.yml"), read("prometheus/targets.yml")
    config["global"]["scrape_interval"] = SCRAPE_INTERVAL
    targets[0]["targets"] = [target]
    if alertmanagers:
        config["global"]["evaluation_interval"] = SCRAPE_INTERVAL
        rules = folder / "alerts.yml"
        rules.write_text(re.sub(r"for: \w+\n", "for: 0s\n", rules.read_text()))
    targets += [{"targets": [each], "labels": {"farm": name}} for name, each in (others or {}).items()]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "targets.yml").write_text(yaml.safe_dump(targets))
    (folder / "alertmanagers.yml").write_text(yaml.safe_dump([{"targets": list(alertmanagers)}]))

    command = [binary, f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'data'}"]
    with listening(command, folder / "log") as port:
        prometheus = Prometheus(port)
        eventually(prometheus.ready)
        yield prometheus


@contextmanager
def listening(command, log):
    """Run Prometheus or Alertmanager on a free port of loopback, and give that port."""
    command = [*command, "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"address=127\.0\.0\.1:([1-9]\d*)\s", log.read_text())

        try:
            yield int(eventually(address)[1])
        finally:
            process.kill()
