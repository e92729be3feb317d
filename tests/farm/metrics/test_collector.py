import re
import subprocess
from pathlib import Path

import pytest
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from farm.metrics.collector import FarmCollector
from farm.metrics.live_state import DISCONNECT_REASONS, BehaviourFigures
from farm.model.entry import Entry
from farm.planning.logins.characters import NO_CHARACTER
from farm.runtime.login.lifecycle import Disconnect
from farm.runtime.login.selection import NAME_REFUSED
from farm.sim.link import Faults
from farm.sim.settings import Settings
from farm.sim.world.sheets import Vitals
from tests.virtual import PASSWORD, hands, labels

ROOT = Path(__file__).parents[3]


def exposition(rig, detail="full"):
    registry = CollectorRegistry()
    registry.register(FarmCollector(rig.live, detail, rig.clock))
    return generate_latest(registry).decode()


def scrape(rig, detail="full"):
    families = text_string_to_metric_families(exposition(rig, detail))
    return [sample for family in families for sample in family.samples]


def counts(samples):
    return {
        (s.name, *sorted(s.labels.items())): s.value for s in samples if s.name.endswith(("_total", "_count"))
    }


def name_of(rig, label):
    return rig.account(label)["character"]["name"]


def relog(rig, label):
    counters = rig.live.counters[label]
    before = counters.logins
    rig.command(label, Disconnect())
    rig.run_until(lambda: counters.logins > before and rig.live.status.ready, within=120)


@pytest.fixture
def every_series(rig):
    """The text of a scrape in which no series is absent."""
    rig.add("h01", "Hand Mage", level=20, build="mage")
    rig.start("buff = true\n" + hands(2, 1) + 'follow = "h02"').run_until_ready()
    relog(rig, "h02")
    rig.one("recall", target="h01", place="house")
    rig.server.operator.boot("h02")
    rig.run_for(30)
    figures = BehaviourFigures(
        state="running", calls=2, seconds=0.1, errors=1, dropped=0, counts={"tells": 2}, gauges={"queue": 1}
    )
    rig.live.read_behaviours = lambda: {("h01", "relay"): figures}
    text = exposition(rig)
    assert [family.name for family in text_string_to_metric_families(text) if not family.samples] == []
    return text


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


def test_promtool_accepts_a_scrape_with_every_series(every_series, program):
    command = [program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=every_series, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_docs_list_exactly_the_series_that_are_served(every_series):
    documented, prefix = set(), None
    for row in re.findall(
        r"^\| (`.*?) \| (Type|counter|gauge|histogram)",
        (ROOT / "docs/reference/metrics.md").read_text("utf-8"),
        re.MULTILINE,
    ):
        names, kind = re.findall(r"`(\w+)", row[0]), row[1]
        if kind == "Type":
            (prefix,) = names
        elif prefix:
            documented |= {(prefix + name, kind) for name in names}
    assert documented == set(re.findall(r"^# TYPE (\w+) (\w+)", every_series, re.MULTILINE))


def test_counters_survive_a_reconnect(rig):
    rig.start(hands(2, 1)).run_until_ready()
    rig.server.operator.grant_xp(name_of(rig, "h02"), 500)
    rig.server.operator.kill(name_of(rig, "h02"))
    rig.run_for(30)
    before = counts(scrape(rig))
    relog(rig, "h02")
    samples = scrape(rig)
    after = counts(samples)
    assert [key for key, value in before.items() if after[key] < value] == []
    assert values(samples, "farm_session_logins_total") == [1, 2]
    assert values(samples, "farm_session_deaths_total") == [0, 1]
    assert values(samples, "farm_deaths_total") == [1]


def test_xp_earned_survives_a_change_of_character_and_leaves_out_what_each_came_with(rig):
    rig.add("pell", "Pell", "Pell Packs")
    rig.server.operator.grant_xp("Pell", 9000)
    rig.server.operator.grant_xp("Pell Packs", 100)
    rig.start('[accounts.pell]\ncharacter = "Pell"').run_until_ready()
    rig.server.operator.grant_xp("Pell", 30)
    rig.run_for(1)
    rig.reload('[accounts.pell]\ncharacter = "Pell Packs"')
    rig.run_until_ready()
    rig.server.operator.grant_xp("Pell Packs", 12)
    rig.run_for(5)
    samples, packs = scrape(rig), rig.world.character("Pell Packs")
    assert values(samples, "farm_session_xp_earned_total") == values(samples, "farm_xp_earned_total") == [42]
    assert values(samples, "farm_session_xp") + values(samples, "farm_session_level") == [
        packs.xp,
        packs.level,
    ]


def test_a_fellowship_is_credited_with_its_members_xp_only(rig):
    rig.start(hands(10, 1)).run_until_ready()
    for label, amount in (("h02", 900), ("h10", 70)):
        rig.server.operator.grant_xp(name_of(rig, label), amount)
    rig.run_for(5)
    samples = scrape(rig)
    *members, loner = values(samples, "farm_session_xp_earned_total")
    assert values(samples, "farm_fellowship_xp_earned_total") == [sum(members)]
    assert (sum(members) > 0, loner) == (True, 70)


def test_vitals_show_in_the_world_and_go_with_the_character(rig):
    rig.start(hands(1)).run_until_ready()
    full = values(scrape(rig), "farm_session_vital")
    rig.server.operator.set_vitals(name_of(rig, "h01"), Vitals(3, 2, 1))
    rig.run_for(5)
    assert values(scrape(rig), "farm_session_vital") == [3, 2, 1]
    assert values(scrape(rig), "farm_session_vital_max") == full
    rig.server.operator.boot("h01")
    rig.run_for(1)
    gone = {f"farm_session_{name}" for name in ("vital", "vital_max", "xp", "level", "silence_seconds")}
    assert gone.isdisjoint(sample.name for sample in scrape(rig))


def test_silence_grows_while_the_server_is_not_heard(rig):
    rig.start(hands(2)).run_until_ready()
    rig.cut_off("h02")
    rig.run_for(10)
    heard, cut_off = values(scrape(rig), "farm_session_silence_seconds")
    assert heard < 5
    assert cut_off >= 10


def test_a_formation_and_a_repair_are_timed_apart(new_rig):
    rig = new_rig(faults=Faults(delay=0.04)).start(hands(2, 1))
    formed_after = rig.run_until_ready()
    relog(rig, "h02")
    samples, name = scrape(rig), "farm_fellowship_formation_duration_seconds"
    assert (
        values(samples, f"{name}_count", kind="form")
        == values(samples, f"{name}_count", kind="repair")
        == [1]
    )
    assert values(samples, f"{name}_sum", kind="form") == pytest.approx([formed_after], abs=0.1)
    assert values(samples, "farm_login_duration_seconds_count") == [3]


def test_basic_detail_shows_an_account_that_is_wanted_and_down(rig):
    rig.start(hands(2)).run_until_ready()
    rig.server.operator.boot("h02")
    rig.run_for(1)
    samples = scrape(rig, "basic")
    assert values(samples, "farm_session_wanted") == [1, 1]
    assert values(samples, "farm_session_online") == [1, 0]
    assert values(samples, "farm_accounts_wanted") + values(samples, "farm_accounts_online") == [2, 1]
    assert values(samples, "farm_accounts", state="failed") == [1]
    assert values(samples, "farm_ready") == [0]


def test_the_farms_counters_are_there_before_their_first_rise(rig):
    rig.start(hands(1))
    before = counts(s for s in scrape(rig) if "account" not in s.labels)
    rig.run_until_ready()
    rig.server.operator.boot("h01")
    rig.run_for(1)
    after = counts(s for s in scrape(rig) if "account" not in s.labels)
    booted = "farm_disconnects_total", ("reason", "booted")
    assert (before[booted], after[booted]) == (0, 1)
    assert after.keys() == before.keys()


def test_every_cause_in_the_source_is_a_known_reason():
    sources = [
        path.read_text("utf-8") for folder in ("farm", "actors") for path in (ROOT / folder).rglob("*.py")
    ]
    causes = {cause for source in sources for cause in re.findall(r'\bRefusal\(\s*"(\w+)"', source)}
    assert causes | {NAME_REFUSED, NO_CHARACTER} == set(DISCONNECT_REASONS)


def test_the_series_of_a_removed_account_or_fellowship_go_and_the_farms_counters_stay(rig):
    rig.start(hands(3, 1)).run_until_ready()
    rig.server.operator.kill(name_of(rig, "h03"))
    rig.run_for(30)
    assert {"h03", "f1"} <= {value for s in scrape(rig) for value in s.labels.values()}
    rig.reload(hands(2))
    rig.run_for(30)
    samples = scrape(rig)
    assert {"h02", "h03", "f1"} & {value for s in samples for value in s.labels.values()} == {"h02"}
    assert values(samples, "farm_deaths_total") == [1]


def test_the_series_count_is_level_after_1000_relogs(new_rig):
    rig = new_rig(settings=Settings(logoff_seconds=1.0, password_check_seconds=0.0, database_seconds=0.0))
    rig.add("pell", "Pell")
    rig.start("[accounts.pell]").run_until_ready()

    def count_after(relogs):
        for _ in range(relogs):
            relog(rig, "pell")
        rig.run_for(30)
        return len(scrape(rig))

    assert count_after(1) == count_after(1000)


def test_no_label_holds_a_password_or_text_from_the_server(rig):
    rig.start(hands(3, 1)).run_until_ready()
    names = [name_of(rig, label) for label in labels(1, 3)]
    rig.server.operator.boot("h02", "rutabaga")
    rig.server.operator.ban("h03", 600, "rutabaga")
    rig.run_for(5)
    assert "rutabaga" in rig.account("h02")["reason"]
    text = exposition(rig)
    assert [word for word in (PASSWORD, "rutabaga", *names) if word in text] == []


def test_history_lag_is_the_age_of_the_oldest_event_that_waits(rig):
    journal = rig.start(hands(1)).live.journal
    for age in (7, 2):
        journal.log(Entry(time=rig.clock.unix_time() - age, kind="death", data={}))

    def figures():
        samples = scrape(rig)
        return [
            *values(samples, "farm_history_lag_seconds"),
            *values(samples, "farm_queue_depth", queue="history"),
            *values(samples, "farm_history_events_written_total"),
        ]

    assert figures() == [7, 2, 0]
    journal.settle(journal.pending())
    assert figures() == [0, 0, 2]
