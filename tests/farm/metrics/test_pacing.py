import pytest

from farm.metrics.series import PacedList


@pytest.mark.parametrize(("count", "pauses"), [(36, 0), (500, 12), (10_000, 25)])
def test_a_scrape_pauses_for_the_sessions_but_only_so_often(monkeypatch, count, pauses):
    slept = []
    monkeypatch.setattr("farm.metrics.series.time", type("Clock", (), {"sleep": slept.append}))
    assert [item for item in PacedList(range(count))] == list(range(count))  # noqa: C416
    assert len(slept) == pauses
