"""Discord, Slack, Telegram, ntfy and a mail server on loopback, which answer as their documentation says."""

import json
import math
import re
import socket
import time
from base64 import b64decode
from collections import deque
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from email import message_from_bytes, policy
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Lock, Thread
from unittest.mock import patch
from urllib.parse import urlsplit

from farm.notify import outbox

TOKEN = "s3cretToken"
"""Is in every fake's URL. No log or output may hold it."""


@dataclass(frozen=True)
class Shown:
    """A message as its reader gets it."""

    text: str
    mentions: tuple = ()
    markup: tuple = ()


class RefusedError(Exception):
    """Holds the status and the body of an answer."""


class Fake:
    """A service. `shown` has what it accepted, and `refused` the status of all else."""

    accepted = 200, "ok"
    unknown = 404, ""

    def __init__(self):
        self.shown, self.bodies, self.refused = [], [], []
        self.failing = deque()
        """Statuses to answer the next posts with."""
        self.limit = None
        """So many posts in so many seconds."""
        self.clock = time.monotonic
        self._times = []
        self._lock = Lock()
        self.server = self._listen()
        self.server.fake = self
        self.port = self.server.server_address[1]
        self.address = f"http://127.0.0.1:{self.port}"

    def _listen(self):
        return ThreadingHTTPServer(("127.0.0.1", 0), _Http)

    @property
    def texts(self):
        return [each.text for each in self.shown]

    def answer(self, path, data):
        with self._lock:
            status, body, headers = self._answer(path, data)
            if status >= 300:
                self.refused.append(status)
            return status, body, headers

    def _answer(self, path, data):
        if self.failing:
            return self.failing.popleft(), f"trouble with {path}", {}
        if urlsplit(path).path != self.path:
            return *self.unknown, {}
        if self.limit:
            most, seconds = self.limit
            now = self.clock()
            self._times = [at for at in self._times if at > now - seconds]
            if len(self._times) >= most:
                return 429, *self.limited(self._times[0] + seconds - now)
            self._times.append(now)
        body = json.loads(data)
        try:
            shown = self.show(body)
        except RefusedError as error:
            return *error.args, {}
        self.bodies.append(body)
        self.shown.append(shown)
        return *self.accepted, {}


class Discord(Fake):
    path = f"/api/webhooks/1234/{TOKEN}"
    url = f"https://discord.com{path}"
    accepted = 204, ""
    unknown = 404, {"message": "Unknown Webhook", "code": 10015}

    def limited(self, wait):
        body = {"message": "You are being rate limited.", "retry_after": wait, "global": False}
        reset = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": math.ceil(time.time() + wait)}
        return body, {"Retry-After": math.ceil(wait), **reset}

    def show(self, body):
        content = body.get("content") or ""
        limited = [(content, 2000)]
        for embed in body.get("embeds", ()):
            limited += [(embed.get("title", ""), 256), (embed.get("description", ""), 4096)]
        if any(len(text) > longest for text, longest in limited):
            raise RefusedError(400, {"message": "Invalid Form Body", "code": 50035})
        raw = "\n".join(text for text, _ in limited if text)
        if not raw:
            raise RefusedError(400, {"message": "Cannot send an empty message", "code": 50006})
        # A backslash is not trusted to stop a mention, nor an embed to hide one.
        mentions = re.findall(r"@everyone|@here|<@[!&]?\d+", raw)
        return Shown(
            _visible(re.sub(r"\\(\W|_)", r"\1", raw)),
            () if body.get("allowed_mentions") == {"parse": []} else tuple(mentions),
            tuple(re.findall(r"[*_~`|\[<#>]|:[a-z]+:", re.sub(r"\\.", " ", raw))),
        )


class Slack(Fake):
    path = f"/services/T0/B0/{TOKEN}"
    url = f"https://hooks.slack.com{path}"
    unknown = 404, "no_service"

    def limited(self, wait):
        return "rate_limited", {"Retry-After": math.ceil(wait)}

    def show(self, body):
        fields = [(body.get("text", ""), body.get("mrkdwn", True))]
        unseen = ""
        for each in body.get("attachments", ()):
            fields += [(each.get(key, ""), key in each.get("mrkdwn_in", ())) for key in ("title", "text")]
            unseen += each.get("fallback", "")
        raw = "\n".join(text for text, _ in fields if text)
        if not raw:
            raise RefusedError(400, "no_text")
        formatted = "".join(text for text, mrkdwn in fields if mrkdwn)
        return Shown(
            _visible(unescape(raw)),
            tuple(re.findall(r"<[!@][^>]*>|@(?:here|channel|everyone)", raw + unseen)),
            (*re.findall(r"<[^>]*>", raw), *re.findall(r"[*_~`]", formatted)),
        )


class Telegram(Fake):
    path = f"/bot1234:{TOKEN}/sendMessage"
    url = f"tgram://1234:{TOKEN}/5678"
    accepted = 200, {"ok": True, "result": {"message_id": 1}}
    unknown = 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}

    def limited(self, wait):
        return {"ok": False, "error_code": 429, "parameters": {"retry_after": math.ceil(wait)}}, {}

    def show(self, body):
        assert body["parse_mode"] == "HTML"
        # The title is bold.
        raw = re.sub(r"^<b>([^<]*)</b>", r"\1", body["text"])
        tags = re.findall(r"</?(\w*)[^>]*>?", raw)
        text = unescape(re.sub(r"<[^>]*>", "", raw))
        unknown = set(tags) - {"a", "b", "i", "u", "s", "code", "pre", "blockquote"}
        if unknown or not 0 < len(text) <= 4096:
            raise RefusedError(400, {"ok": False, "error_code": 400, "description": "Bad Request"})
        mentions = re.findall(r"@\w{5,}", text) + re.findall(r'<a href="tg://user', raw)
        named = re.findall(r"&(?!lt;|gt;|amp;|quot;|#)\w+;", raw)
        return Shown(_visible(text), tuple(mentions), (*tags, *named))


class Ntfy(Fake):
    path = "/"
    accepted = 200, {"id": "a", "event": "message"}

    @property
    def url(self):
        return f"ntfy://127.0.0.1:{self.port}/{TOKEN}"

    def limited(self, _):
        return {"code": 42901, "http": 429, "error": "limit reached: too many requests"}, {}

    def show(self, body):
        if body["topic"] != TOKEN:
            raise RefusedError(403, {"code": 40301, "http": 403, "error": "forbidden"})
        if len(body["message"].encode()) > 4096:
            raise RefusedError(413, {"code": 41303, "http": 413, "error": "JSON body too large"})
        text = "\n".join(filter(None, (body.get("title"), body["message"])))
        return Shown(text, markup=("markdown",) if self.headers["X-Markdown"] or "markdown" in body else ())


class Mail(Fake):
    """Its `failing` statuses answer a recipient."""

    @property
    def url(self):
        return f"mailto://farm:{TOKEN}@127.0.0.1:{self.port}?from=farm@example.org&to=me@example.org"

    def _listen(self):
        return ThreadingTCPServer(("127.0.0.1", 0), _Smtp)

    def receive(self, data):
        mail = message_from_bytes(data, policy=policy.default)
        self.bodies.append(mail)
        parts = [part for part in mail.walk() if not part.is_multipart()]
        text = parts[0].get_content().replace("\r", "").rstrip()
        markup = tuple(part.get_content_type() for part in parts if part.get_content_type() != "text/plain")
        self.shown.append(Shown(f"{mail['Subject']}\n{text}", markup=markup))


def _visible(text):
    return text.replace("\N{ZERO WIDTH SPACE}", "").replace("\r", "")


class _Http(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.fake.headers = self.headers
        data = self.rfile.read(int(self.headers["Content-Length"]))
        status, body, headers = self.server.fake.answer(self.path, data)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Smtp(StreamRequestHandler):
    def handle(self):
        fake = self.server.fake
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb, reply = line[:4].upper(), "250 ok"
            if verb == b"EHLO":
                reply = "250-hello\r\n250 AUTH PLAIN"
            elif verb == b"AUTH":
                reply = "235 ok" if b64decode(line.split()[2]).endswith(TOKEN.encode()) else "535 no"
            elif verb == b"RCPT" and fake.failing:
                reply = f"{fake.failing.popleft()} not now"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                fake.receive(b"".join(iter(self.rfile.readline, b".\r\n")))
            elif verb == b"QUIT":
                reply = "221 bye"
            if reply >= "400":
                fake.refused.append(int(reply[:3]))
            self.wfile.write(f"{reply}\r\n".encode())


@contextmanager
def serving(kind):
    """Run a fake. Its `address + path` reaches it from any program."""
    fake = kind()
    with fake.server:
        Thread(target=fake.server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield fake
        finally:
            fake.server.shutdown()


_APPRISE_ADDRESSES = {
    Discord: ("discord.NotifyDiscord.notify_url", "/api/webhooks"),
    Slack: ("slack.NotifySlack.webhook_url", "/services"),
    Telegram: ("telegram.NotifyTelegram.notify_url", "/bot"),
}


@contextmanager
def standing_in(kind):
    """Run a fake, to which Apprise in this process sends what is meant for its `url`.

    Meanwhile no host but 127.0.0.1 can be looked up, so nothing reaches the real service.
    """
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return look_up(host, *arguments, **options)

    with serving(kind) as fake, ExitStack() as patches:
        patches.enter_context(patch("socket.getaddrinfo", only_loopback))
        patches.enter_context(patch("socket.getfqdn", lambda *_: "localhost.localdomain"))
        patches.enter_context(patch.dict("os.environ", no_proxy="*"))
        if kind in _APPRISE_ADDRESSES:
            name, path = _APPRISE_ADDRESSES[kind]
            patches.enter_context(patch(f"apprise.plugins.{name}", fake.address + path))
        yield fake


class _Clock:
    def __init__(self):
        self.waits = []
        self.sleep = self.waits.append
        self.time = time.time

    def monotonic(self):
        return sum(self.waits)


def skip_waits(monkeypatch):
    """Give outboxes a clock that moves only by their `waits`, which take no time."""
    clock = _Clock()
    monkeypatch.setattr(outbox, "time", clock)
    monkeypatch.setattr(outbox.Outbox, "_back_off", clock.sleep)
    return clock
