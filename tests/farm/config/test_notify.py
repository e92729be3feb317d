from pathlib import Path

import pytest

from farm.config.load import load_without_passwords

HOOK, MAIL = "ntfy://127.0.0.1/s3cret", "mailto://me:s3cret@127.0.0.1?to=a@example.org,b@example.org"


def test_a_config_without_the_table_notifies_nobody(load):
    assert load().notify is None


def test_the_keys_reach_the_config_and_its_repr_has_no_url(load):
    config = load({"notify": f'urls = ["{HOOK}"]\non = ["Report"]\nafter = "30s"\nreport_at = "7:30pm"'})
    notify = config.notify
    assert (notify.urls, notify.on, notify.after, notify.report_at) == (
        (HOOK,),
        ("report",),
        30,
        19 * 60 + 30,
    )
    assert "s3cret" not in repr(config)


@pytest.mark.parametrize("between", [" ", ",", ", ", "\r\n", " # mine\n\n# mail\n"])
def test_a_variable_or_a_file_holds_several_urls(load, between):
    text = f"{HOOK}{between}{MAIL}\n"
    Path("urls.txt").write_bytes(text.encode("utf-16"))
    assert load({"notify": 'urls_file = "urls.txt"'}).notify.urls == (HOOK, MAIL)
    assert load({"notify": 'urls_env = "URLS"'}, URLS=text).notify.urls == (HOOK, MAIL)


def test_a_command_that_sends_nothing_needs_no_urls(write):
    assert load_without_passwords(write({"notify": 'urls_env = "UNSET"'})).notify.urls == ()


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("", "notify: says nowhere to send to"),
        (f'url = "{HOOK}"', 'notify.url: unknown key; did you mean "urls"?'),
        (f'urls = "{HOOK}"', "notify.urls: must be a list"),
        ("urls = []", "notify.urls: gives no URLs"),
        (f'urls = ["{HOOK}"]\nurls_env = "A"', "notify: has both urls and urls_env"),
        ('urls_env = "UNSET"', "notify.urls_env: the environment variable UNSET is not set"),
        (f'urls_env = "{HOOK}"', "notify.urls_env: must be the name of an environment variable"),
        (f'urls_file = "{HOOK}"', "notify.urls_file: must be the path of a file"),
        ('urls_file = "gone.txt"', "notify.urls_file: gone.txt: no such file"),
        (f'urls = ["{HOOK}"]\non = ["tell"]', "notify.on: item 1: must be 'problems', 'tells'"),
        (f'urls = ["{HOOK}"]\nreport_at = "8"', "notify.report_at: is ambiguous"),
    ],
)
def test_a_mistake_is_named_without_the_url(refusal, body, start):
    line = refusal({"notify": body})
    assert (line[: len(start)], "s3cret" in line) == (start, False)
