import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from farm.metrics.collector import FarmCollector
from farm.sim.link import Faults
from tests.virtual import PASSWORD, hands, labels


def scrape(rig, detail="full"):
    registry = CollectorRegistry()
    registry.register(FarmCollector(rig.board, detail, rig.clock))
    text = generate_latest(registry).decode()
    assert PASSWORD not in text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def values(samples, name, **wanted):
    return [s.value for s in samples if s.name == name and wanted.items() <= s.labels.items()]


def test_every_account_ticks_and_resends_show_under_loss(new_rig):
    rig = new_rig(faults=Faults(loss=0.2)).start(hands(9, 1))
    rig.run_until_ready(within=120)
    samples = scrape(rig)
    assert all(values(samples, "farm_session_ticks_total", account=label)[0] > 0 for label in labels(1, 9))
    assert sum(values(samples, "farm_session_resends_total", cause="timeout")) > 0
    assert sum(values(samples, "farm_session_resend_requests_total")) > 0
    assert values(samples, "farm_tick_duration_seconds_count") == [
        sum(values(samples, "farm_session_ticks_total"))
    ]


def test_a_clean_link_resends_nothing_and_shows_its_round_trip(new_rig):
    rig = new_rig(faults=Faults(delay=0.04)).start(hands(2, 1))
    rig.run_for(60)
    samples = scrape(rig)
    assert values(samples, "farm_session_resends_total") == [0] * 4
    assert values(samples, "farm_session_rtt_seconds") == pytest.approx([0.08, 0.08], abs=0.01)
    assert values(samples, "farm_session_option_flushes_total", trigger="configured") == [1, 1]


def test_the_series_follow_a_drop(rig):
    rig.start(hands(2, 1)).run_until_ready()
    rig.server.operator.boot("h02", "enough")
    rig.run_for(1)
    samples = scrape(rig)
    states = {s.labels["account"]: s.labels["state"] for s in samples if s.name == "farm_session_state"}
    assert states == {"h01": "in_world", "h02": "failed"}
    assert values(samples, "farm_session_disconnects_total", account="h02", reason="booted") == [1]
    assert values(samples, "farm_session_generation") == [1, 2]
    assert values(samples, "farm_fellowship_members") + values(samples, "farm_fellowship_wanted") == [1, 2]


def test_basic_detail_keeps_only_what_alerts_and_the_overview_need(rig):
    rig.start(hands(1)).run_until_ready()
    names = {s.name.removeprefix("farm_session_") for s in scrape(rig, "basic") if "account" in s.labels}
    assert names == {
        "ticks_total",
        "tick_seconds_total",
        "resends_total",
        "resend_requests_total",
        "logins_total",
        "state",
        "wanted",
        "online",
    }
