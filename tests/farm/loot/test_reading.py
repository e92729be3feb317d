import json
from collections import Counter

import pytest

from farm.config.files import UnreadableError
from farm.loot.reading import parse_profile, profile_at, profile_named
from tests.loot import ITEMS, SAMPLES, judge, rule, utl

FILES = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["files"]
VALID = [name for name in FILES if "error" not in FILES[name]]
HUNTER = (SAMPLES / "hunter.utl").read_bytes().decode()


def decisions(profile, items):
    def decision(verdict):
        found = {"rule": verdict.rule and verdict.rule.number, "action": verdict.action}
        extras = {"count": verdict.rule and verdict.rule.up_to, "protected": verdict.protected}
        return found | {key: value for key, value in extras.items() if value}

    return {item: decision(judge(profile, *ITEMS[item])) for item in items}


@pytest.mark.parametrize("name", VALID)
def test_each_sample_holds_and_decides_what_is_expected(name):
    profile, expected = profile_at(SAMPLES / name), FILES[name]
    assert len(profile.rules) == expected["rules"]
    assert len(profile.rules) - len(profile.enabled) == expected["disabled"]
    assert sum(len(each.requirements) for each in profile.rules) == expected["requirements"]
    assert Counter(each.action for each in profile.enabled) == expected["enabled_by_action"]
    assert [each.number for each in profile.enabled if each.obstacle] == expected["cannot_judge"]
    assert decisions(profile, expected["decisions"]) == expected["decisions"]


@pytest.mark.parametrize("name", [name for name in FILES if name not in VALID])
def test_each_invalid_sample_is_refused_with_its_line(name):
    assert profile_at(SAMPLES / name).startswith(f"{SAMPLES / name}: line {FILES[name]['line']}: ")


@pytest.mark.parametrize(
    "data",
    [
        HUNTER.encode("utf-16"),
        HUNTER.encode("cp1252"),
        HUNTER.replace("\r\n", "\r").encode(),
        HUNTER.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        HUNTER.replace("1-6, 7-8, 9, 10", "1-10").encode(),
        HUNTER.rstrip().encode(),
        f"{HUNTER}\r\n \r\n".encode(),
    ],
    ids=[
        "UTF-16",
        "Windows-1252",
        "CR",
        "no-break spaces",
        "edited salvage",
        "no last line end",
        "blank lines at the end",
    ],
)
def test_a_file_that_an_editor_has_saved_decides_the_same(data, tmp_path):
    (tmp_path / "saved.utl").write_bytes(data)
    profile = profile_named(tmp_path / "farm.toml", "saved.utl")
    assert profile.rules[19].name == "Iron for Zoë"
    assert decisions(profile, ITEMS) == FILES["hunter.utl"]["decisions"]


def test_an_unknown_type_is_skipped_by_its_length_in_utf16_units():
    text = "UTL\n1\n2\nNew\n\n0;1;3001\n6\n\U0001f600\U0001f600\n" + rule(name="Next")
    assert parse_profile(text).rules[1].name == "Next"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "the file is empty"),
        (HUNTER.replace("\r", " \r"), "line 1: the line ends in a space"),
        ("UTL\n1\n-1\n", "line 3: the number of rules cannot be negative"),
        ("UTL\n1\n10001\n", "line 3: holds more than the limit of 10,000 rules"),
        ("1\nOld\n0;1;3001\n5\n", "line 3: type 3001 is not known"),
        (utl(rule(action=11)), "line 6: rule 1 needs an action"),
        (utl(rule((5, "1.2.3", 29))), "line 8: this value of rule 1 must be a plain number"),
        (utl(rule((5, "NaN", 29))), "line 8: this value of rule 1 must be a plain number"),
        (utl(rule((1, "((a{999}){999}){999}", 1))), "line 8: holds more than the limit of 300,000"),
        (utl(rule((1, "(" * 30 + "a" + ")+" * 30, 1))), "line 8: holds more than the limit of 300,000"),
        (utl(rule((1, "(" * 2000 + ")" * 2000, 1))), "line 8: the pattern does not compile"),
        (utl(rule((1, "[a-z-[aeiou]]", 1))), "line 8: the pattern subtracts"),
        (utl(rule((1, "(?R)", 1))), "line 8: the pattern has a kind of"),
        (utl() + "Notes\n50\nshort\n", "line 7: the file ends inside what follows rule 0"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_refuses_the_whole_file(text, words):
    with pytest.raises(UnreadableError, match=words):
        parse_profile(text)


def test_the_profile_called_all_needs_no_file_and_takes_everything(tmp_path):
    profile = profile_named(tmp_path / "farm.toml", "all")
    assert not profile.needs_appraisals
    assert all(judge(profile, item, None).takes(0) for item, _ in ITEMS.values())
