import json
import re
from pathlib import Path

import pytest

from farm.config.model import Selector
from farm.tools.importing.openac import read
from farm.tools.importing.sources import FoundServer, RefusedError
from farm.wire.option_table import Option

SAMPLES = Path(__file__).parents[3] / "data" / "imports" / "openac"


@pytest.fixture
def bot(tmp_path, monkeypatch):
    """Reads the minimal sample with some members of its session replaced."""
    monkeypatch.setenv("OPENAC_ROOT_DIR", str(tmp_path))
    (tmp_path / "settings").mkdir()

    def read_changed(**members):
        document = json.loads((SAMPLES / "bot-minimal.json").read_bytes())
        document["sessions"][0].update(members)
        (tmp_path / "bot.json").write_text(json.dumps(document, indent=2))
        return read(tmp_path / "bot.json")

    return read_changed


def reasons(found):
    return "\n".join(skipped.reason for skipped in found.skipped)


def test_each_session_becomes_an_account_with_its_selector():
    accounts = read(SAMPLES / "bot-all-fields.json").accounts
    assert [(a.label, a.login, a.server, a.character, a.password_env) for a in accounts] == [
        ("lead", "quillon01", "127.0.0.1:9000", Selector("name", "Orla Venn"), "QUILLON01_PASSWORD"),
        ("second", "quill-on_03", "127.0.0.1:9000", Selector("guid", 0x50000301), "SECOND_PASSWORD"),
        ("third", "Quillon04", "tarn.example:9050", Selector("slot", 0), "THIRD_PASSWORD"),
        ("roster-only", "quillon02", "127.0.0.1:9000", Selector("ask"), "QUILLON02_PASSWORD"),
    ]
    assert accounts[0].tags == ("red", "lead")
    assert accounts[0].on_login == ("@pop", "/tell Pell Marrow, online")
    assert len(accounts[0].options) == 26


def test_members_that_a_farm_cannot_honour_are_reported_with_their_path():
    found = read(SAMPLES / "bot-all-fields.json")
    left_out = set(re.findall(r'^sessions\[0\]: "(\w+)" is left out', reasons(found), re.MULTILINE))
    assert left_out == {"plugins", "pluginSettings", "loginCommandDelayMs", "statusFile", "remote"}


def test_unknown_members_options_and_test_policies_do_not_stop_the_account(bot):
    found = bot(token="hunter2", characterOptions={"AllowGiv": True}, policy={"id": "jump-probe"})
    assert len(found.accounts) == 1
    assert all(part in reasons(found) for part in ('"token"', 'mean "AllowGive"', "test routine"))
    assert "hunter2" not in reasons(found)


def test_an_unknown_member_beside_a_selector_is_only_reported(bot):
    found = bot(character={"index": 2, "note": "main"})
    assert found.accounts[0].character == Selector("slot", 2)
    assert '"note" is left out' in reasons(found)


def test_a_no_break_space_in_a_name_is_a_space(bot):
    [account] = bot(character={"name": "Orla\N{NO-BREAK SPACE}Venn"}).accounts
    assert account.character == Selector("name", "Orla Venn")


def test_an_option_is_taken_under_aces_spelling():
    [account] = read(SAMPLES / "invalid" / "ace-option-spelling.json").accounts
    assert account.options == {Option.FELLOWSHIP_AUTO_ACCEPT_REQUESTS: True}


@pytest.mark.parametrize(
    ("sample", "kept", "cause"),
    [
        ("contradictory-options", 0, "cannot both be on"),
        ("probe-with-character", 0, "a probe takes no"),
        ("two-selectors", 0, "exactly one of"),
        ("shared-credential", 1, "shares the credential of sessions[0]"),
    ],
)
def test_a_contradictory_session_is_skipped_with_its_cause(sample, kept, cause):
    found = read(SAMPLES / "invalid" / f"{sample}.json")
    assert len(found.accounts) == kept
    assert cause in reasons(found)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"account": " "}, "account is blank"),
        ({"character": {"index": True}}, "character.index must be a whole number"),
        ({"endpoint": {"host": "localhost", "port": 0}}, "endpoint.port must be at least 1"),
        ({"loginCommands": [7]}, "loginCommands[0] must be text"),
        ({"characterOptions": {"allowgive": True, "LetOtherPlayersGiveYouItems": False}}, "on and off"),
    ],
)
def test_a_faulty_member_skips_its_session(bot, members, cause):
    found = bot(**members)
    assert not found.accounts
    assert reasons(found).startswith("sessions[0]: the session is left out: ")
    assert cause in reasons(found)


def test_a_password_file_is_read_from_the_settings_folder(bot, tmp_path):
    (tmp_path / "settings" / "orla.txt").write_bytes(b" 007 \r\n")
    [account] = bot(credential={"provider": "file", "reference": "orla.txt"}).accounts
    assert account.password == " 007 "


def test_a_file_outside_the_settings_folder_is_never_taken_for_a_password(bot, tmp_path):
    (tmp_path / "diary.txt").write_text("private")
    found = bot(credential={"provider": "file", "reference": "../diary.txt"})
    assert found.accounts[0].password is None
    assert "set the environment variable SOLO_PASSWORD" in found.notes[0]


def test_a_folder_gives_its_newest_profiles():
    found = read(SAMPLES)
    assert found.servers[1] == FoundServer("Tarn's Reach", "tarn.example", 9050)
    assert [(a.login, a.password, a.character, a.tags, a.on_login) for a in found.accounts[:2]] == [
        ("quillon01", "plain-sample-1", Selector("name", "Orla Venn"), ("Evening", "Mules"), ("@pop",)),
        ("quillon02", "a,b=c^d", Selector("ask"), ("Evening",), ()),
    ]
    assert 'also has "Orla Packs"' in found.notes[0]
    assert "logging in could create it" in found.notes[1]


def test_an_accounts_own_commands_are_only_comments():
    [account] = read(SAMPLES / "launcher-profiles.v2.json").accounts
    assert (account.on_login, account.comments) == ((), ("@pop",))


def test_version_1_users_win_and_are_on_every_server():
    found = read(SAMPLES / "launcher-profiles.json")
    assert [(a.login, a.password, a.server, a.on_login) for a in found.accounts] == [
        ("quillon01", "plain-sample-1", "Home-Lab", ("@pop",)),
        ("quillon02", "a,b=c^d", "Home-Lab", ()),
    ]
    assert "probably by hand" in found.notes[0]
    assert not found.skipped


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": "{[\\"",\n"b": {"password": "hunter2", "password": ""}}', "b.password is given twice"),
        ("\n", "is empty"),
        ("[" * 100_000, "nested more than"),
        ("[" * 17 + "]" * 17, "nested more than"),
        ('{"password": "hunter2\\q"}', "not valid JSON at line 1"),
        ('{"version": ' + "9" * 5000 + "}", "too many digits"),
        ('["hunter2"]', "one JSON object"),
        ('{"version": 1}', 'either "sessions"'),
        ('{"version": 4, "servers": []}', "known are: 1, 2, 3"),
        ('{"version": 1, "sessions": [' + "{}," * 10_000 + "{}]}", "10,000 accounts"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_file_is_refused_without_quoting_it(tmp_path, text, cause):
    (tmp_path / "bot.json").write_text(text)
    with pytest.raises(RefusedError, match=cause) as refusal:
        read(tmp_path / "bot.json")
    assert "hunter2" not in str(refusal.value)
