import pytest

from farm.config.durations import parse_duration


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (0, 0),
        (1.5, 1.5),
        ("90", 90),
        ("90s", 90),
        ("50ms", 0.05),
        (" 2 H ", 7200),
        ("7d", 604800),
        ("1h30m", 5400),
    ],
)
def test_a_duration_is_seconds_or_text_with_units(written, seconds):
    assert parse_duration(written) == pytest.approx(seconds)


@pytest.mark.parametrize("written", ["", "soon", "5x", "-1s", "1,5s", "1h30", "nan", "1e3"])
def test_other_text_is_refused_with_examples(written):
    with pytest.raises(ValueError, match=r'is not a duration.*"90s"'):
        parse_duration(written)


@pytest.mark.parametrize("written", [-1, float("nan"), float("inf"), 10**400, "9" * 400 + "d"])
def test_a_duration_is_neither_negative_nor_endless(written):
    with pytest.raises(ValueError, match="between 0 seconds and 50 years"):
        parse_duration(written)
