import pytest

from farm.config.problems import ConfigError
from tests.virtual import config_from


def buff(written):
    return config_from(f"[accounts.orla]\nbuff = {written}").accounts["orla"].buff


def test_lines_and_groups_are_expanded():
    settings = buff('{ lines = ["Renewals", "heart seeker"], skip = ["rejuvenation"] }')
    assert settings.choose(frozenset({"strength"})) == {"regeneration", "mana_renewal", "heart_seeker"}
    assert buff("true").choose(frozenset({"strength"})) == {"strength"}
    assert buff("false") is None


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ('{ lines = ["strenght"] }', 'item 1: unknown line of buffs "strenght"; did you mean "strength"?'),
        ("{ lines = [] }", "buff.lines: must not be empty"),
        ('{ skip = "banes" }', "buff.skip: must be a list"),
        ("{ renew = 5 }", 'buff.renew: must be from "30s" to "15m"'),
        ('{ renew = "30m" }', 'buff.renew: must be from "30s" to "15m"'),
        ('{ line = ["armor"] }', 'unknown key; did you mean "lines"?'),
    ],
)
def test_a_mistake_is_named(written, words):
    with pytest.raises(ConfigError) as refused:
        buff(written)
    assert words in "\n".join(refused.value.lines)
