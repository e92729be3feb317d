import io
import json

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families
from rich.console import Console

from farm.cli.views.status import render_status
from farm.metrics.collector import FarmCollector
from tests.virtual import PASSWORD

NAMES = {"tarn": "Tarn's Reach", "dro": "Dro'vek al-Senn", "staff": "+Staff", "zoe": "Zoë"}


def test_unusual_names_survive_from_the_config_to_all_that_is_shown(rig):
    text = ""
    for label, name in NAMES.items():
        account = rig.world.add_account(label, PASSWORD, staff=name.startswith("+"))
        rig.world.add_character(account, f"Decoy {label}")
        rig.world.add_character(account, name.removeprefix("+"))
        text += f'[accounts.{label}]\ncharacter = "{name}"\n'
        text += f'[fellowships."{name}"]\nleader = "{label}/{name}"\n'
    rig.start(text).run_until_ready()

    registry = CollectorRegistry()
    registry.register(FarmCollector(rig.live, "full", rig.clock))
    families = text_string_to_metric_families(generate_latest(registry).decode())
    in_metrics = {sample.labels.get("fellowship") for family in families for sample in family.samples}
    console = Console(file=io.StringIO(), width=200, color_system=None)
    console.print(render_status(rig.status))
    rows = [" ".join(line.split()) for line in console.file.getvalue().splitlines()]

    assert rig.seated() == {name: (label, {label}) for label, name in NAMES.items()}
    for label, name in NAMES.items():
        assert rig.account(label)["character"]["name"] == name
        assert rig.history("state_changed", label)[-1].character == name
        [joined, *_] = rig.history("fellowship_changed", label)
        assert json.dumps(name) in json.dumps(joined.data)
        assert name in in_metrics
        assert any(row.startswith(f"{label} in_world {name} 1 {name}") for row in rows)
        assert any(row.startswith(f"{name} formed 1/1 {name}") for row in rows)
