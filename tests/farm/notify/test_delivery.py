"""Messages through the real Apprise, to services on loopback."""

import logging
import socket
import subprocess
import sys
from contextlib import ExitStack
from threading import Event

import pytest
import requests

from farm.notify import outbox
from farm.notify.delivery import Attempt, Message, Notifier, check_url, try_each
from farm.notify.outbox import Failure, http_failure
from tests.notify_services import TOKEN, Discord, Mail, Ntfy, Slack, Telegram, skip_waits, standing_in
from tests.processes import eventually

HOSTILE = (
    "@everyone @here <@123> <@&456> <!channel> <#789> @somebody **b** _i_ ~~s~~ ||x|| `c` :smile: \\* "
    '[a](http://x.invalid) <http://x.invalid|a> <a href="tg://user?id=1">a</a> <b>b</b> &lt; &\n# h\n> q'
)
HELLO = Message("Title", "Body", "info")

every_service = pytest.mark.parametrize("kind", [Discord, Slack, Telegram, Ntfy, Mail])


@pytest.fixture
def start(logs):
    """Starts fakes, and checks afterwards that no log, at any level, holds a URL's secret."""
    records = []
    handler, root = logging.Handler(), logging.getLogger()
    handler.emit = lambda record: records.append(record.getMessage())
    with ExitStack() as stack:
        stack.callback(root.setLevel, root.level)
        stack.callback(root.removeHandler, handler)
        root.setLevel(1)
        root.addHandler(handler)
        yield lambda kind: stack.enter_context(standing_in(kind))
    assert TOKEN not in str([logs, records])


@pytest.fixture
def clock(monkeypatch):
    return skip_waits(monkeypatch)


def deliver(url, *messages, until=lambda _: True):
    notifier = Notifier([url])
    for message in messages:
        notifier.send(message)
    eventually(lambda: until(notifier))
    notifier.close(30)
    return notifier


def numbered(count):
    return [Message("Title", str(number), "info") for number in range(count)]


def test_a_test_cannot_reach_a_real_service(start):
    start(Ntfy)
    with pytest.raises(AssertionError, match="tried to reach"):
        socket.getaddrinfo("localhost", 443)


@every_service
@pytest.mark.parametrize("option", ["verify=yes", "format=markdown&emojis=yes", "format=html"])
def test_players_text_arrives_as_typed_and_mentions_nobody(start, kind, option):
    fake = start(kind)
    url = fake.url + ("&" if "?" in fake.url else "?") + option
    title = "@everyone <!here> <i>*Ada*"
    assert try_each([url], Message(title, HOSTILE, "problem"))[0].ok
    (shown,) = fake.shown
    assert (shown.mentions, shown.markup) == ((), ())
    assert shown.text == f"{title}\n{HOSTILE}"


def test_a_title_cannot_add_a_header_to_a_mail(start):
    mail = start(Mail)
    deliver(mail.url, Message("Ada\r\nBcc: other@example.org", "a\x1b[2Jb\ud800", "info"))
    assert mail.texts == ["Ada Bcc: other@example.org\na [2Jb"]
    assert mail.bodies[0]["Bcc"] is None


@every_service
def test_a_message_with_only_a_title_arrives(start, kind):
    fake = start(kind)
    deliver(fake.url, Message("All is well", "", "over"))
    assert [text.strip() for text in fake.texts] == ["All is well"]


@every_service
def test_a_long_message_arrives_whole_within_the_services_limits(start, kind):
    fake = start(kind)
    lines = [f"{number} " + "é*<@" * 20 for number in range(60)]
    deliver(fake.url, Message("Report", "\n".join(lines), "info"))
    assert [line for text in fake.texts for line in text.split("\n")[1:]] == lines
    assert fake.refused == []


def test_an_endless_message_is_cut_short_and_says_so(start):
    discord = start(Discord)
    deliver(discord.url, Message("*" * 5000, "*" * 100_000, "info"))
    assert len(discord.texts) == 10
    assert discord.texts[-1].endswith("[cut short]")


def test_a_retry_does_not_repeat_the_parts_that_arrived(start, clock):
    discord = start(Discord)
    discord.clock, discord.limit = clock.monotonic, (1, 2)
    deliver(discord.url, Message("Report", "x" * 3000, "info"))
    assert [text.split("\n")[0] for text in discord.texts] == ["Report (1/2)", "Report (2/2)"]
    assert discord.refused == [429]


@pytest.mark.parametrize("kind", [Discord, Slack, Telegram])
def test_a_rate_limit_is_waited_out_as_told(start, clock, kind):
    fake = start(kind)
    fake.clock, fake.limit = clock.monotonic, (2, 7)
    notifier = deliver(fake.url, *numbered(5))
    assert fake.texts == [f"Title\n{number}" for number in range(5)]
    assert (fake.refused, clock.waits, notifier.trouble) == ([429, 429], [7, 7], ())


def test_a_rate_limit_that_names_no_time_is_met_with_backoff(start, clock):
    ntfy = start(Ntfy)
    ntfy.clock, ntfy.limit = clock.monotonic, (1, 5)
    deliver(ntfy.url, *numbered(2), until=lambda _: len(ntfy.shown) == 2)
    assert clock.waits == [1, 2, 4]


@pytest.mark.parametrize(
    ("header", "body", "wait"),
    [
        ("3", b'{"retry_after": 2500}', 3),
        (None, b'{"retry_after": 0.25}', 0.25),
        ("Fri, 01 Jan 2100 00:00:00 GMT", b"", outbox.GIVE_UP_AFTER),
        ("inf", b"", outbox.GIVE_UP_AFTER),
        *((header, b"", None) for header in ("nan", "-1", "0", "soon")),
        *((None, body, None) for body in (b"[]", b"\xff", b'{"retry_after": null}', b'{"parameters": 1}')),
    ],
)
def test_the_wait_that_a_server_asks_for(header, body, wait):
    assert http_failure(429, header, body) == Failure("HTTP status 429: too many messages", wait=wait)


@every_service
def test_a_passing_failure_is_retried_with_backoff_and_keeps_the_order(start, clock, kind):
    fake = start(kind)
    failures = 8 if kind is Discord else 1
    fake.failing.extend([451 if kind is Mail else 503] * failures)
    notifier = deliver(fake.url, *numbered(2), until=lambda _: len(fake.shown) == 2)
    assert fake.texts == ["Title\n0", "Title\n1"]
    assert clock.waits == [1, 2, 4, 8, 16, 32, 60, 60][:failures]
    assert (notifier.trouble, notifier.lost) == ((), 0)


@pytest.mark.parametrize(
    ("kind", "trouble"),
    [
        (Discord, "(Discord): HTTP status 404: the URL is wrong, or its webhook was deleted"),
        (Slack, "(Slack): HTTP status 404: the URL is wrong, or its webhook was deleted"),
        (Telegram, "(Telegram): HTTP status 401: the token or password is wrong"),
        (Ntfy, "(ntfy): HTTP status 403: the URL may not post there"),
        (Mail, "(E-Mail): the mail server refused the name or password (535)"),
    ],
)
def test_what_can_never_succeed_is_tried_once_and_explained(start, kind, trouble):
    fake = start(kind)
    notifier = deliver(fake.url.replace(TOKEN, f"{TOKEN}x"), HELLO, HELLO)
    assert len(fake.refused) == 2
    assert notifier.trouble == (f"URL 1 {trouble}; 2 lost so far",)


def test_a_message_is_given_up_after_six_hours_and_the_next_still_goes(start, clock, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_BACKOFF", 3600)
    monkeypatch.setattr(outbox, "LONGEST_BACKOFF", 3600)
    slack = start(Slack)
    slack.failing.extend([500] * 7)
    notifier = deliver(slack.url, *numbered(2), until=lambda _: slack.shown)
    assert (slack.texts, notifier.lost, sum(clock.waits)) == (["Title\n1"], 1, 6 * 3600)


def test_a_dead_destination_shows_and_holds_up_no_other(start):
    discord = start(Discord)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        notifier = Notifier([f"ntfy://127.0.0.1:{dead.getsockname()[1]}/{TOKEN}", discord.url])
        notifier.send(HELLO)
        eventually(lambda: discord.shown and notifier.trouble)
        assert notifier.trouble == ("URL 1 (ntfy): the connection was refused; trying again",)
        notifier.close(0)
        eventually(lambda: notifier.lost == 1)


def test_closing_cuts_a_backoff_short(start, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_BACKOFF", 3600)
    slack = start(Slack)
    slack.failing.append(500)
    deliver(slack.url, HELLO, until=lambda notifier: notifier.trouble)
    assert slack.texts == ["Title\nBody"]


def test_a_full_queue_drops_the_oldest_and_neither_sending_nor_closing_waits(start, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_WAITING", 3)
    slack, reached, go_on = start(Slack), Event(), Event()
    show = slack.show
    slack.show = lambda body: (reached.set(), go_on.wait(30), show(body))[-1]
    notifier = Notifier([f"{slack.url}?rto=30"])
    for message in numbered(6):
        notifier.send(message)
        assert reached.wait(30)
    notifier.close(0)
    assert notifier.trouble == ("URL 1 (Slack): 3 messages are waiting; 2 lost so far",)
    go_on.set()
    eventually(lambda: slack.texts == [f"Title\n{number}" for number in (0, 3, 4, 5)])


def test_each_url_is_tried_once_and_reported_in_order(start):
    discord, slack = start(Discord), start(Slack)
    slack.failing.append(500)
    good, failing, unusable = try_each([discord.url, slack.url, TOKEN], HELLO)
    assert (good, failing) == (Attempt("Discord", True, "sent"), Attempt("Slack", False, "HTTP status 500"))
    assert (unusable.ok, unusable.detail) == (False, check_url(TOKEN))


@pytest.mark.parametrize(
    "url",
    [
        f" https://discordapp.com{Discord.path}/\n",
        f"https://ptb.discord.com/api/v10/webhooks/1234/{TOKEN}",
        f"discord://1234/{TOKEN}",
    ],
)
def test_a_discord_webhook_works_as_copied_and_shows_no_previews(start, url):
    discord = start(Discord)
    deliver(url, HELLO)
    assert [body["flags"] for body in discord.bodies] == [4]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (TOKEN, "neither an Apprise URL"),
        (f"http://[{TOKEN}", "neither an Apprise URL"),
        (f"https://hooks.slack.com/services/{TOKEN}", "nor a whole Discord or Slack webhook"),
        (f"discord://{TOKEN}", "a part of this discord:// URL is missing"),
        (f"https://ntfy.sh/{TOKEN} https://ntfy.sh/other", "more than one URL"),
        ("ntfy://", "no topic"),
    ],
)
@pytest.mark.usefixtures("start")
def test_an_unusable_url_is_explained_and_not_repeated(url, cause):
    assert cause in check_url(url)
    assert TOKEN not in check_url(url)


def test_other_users_of_requests_still_get_a_429(start):
    slack = start(Slack)
    assert check_url(slack.url) is None
    slack.failing.append(429)
    assert requests.post(slack.address, json={}, timeout=30).status_code == 429


def test_apprise_is_not_imported_until_it_is_used():
    code = (
        "import sys, farm.notify.delivery as d; d.Notifier(['json://x']); sys.exit('apprise' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
