"""Rewrites the pages whose generated parts are out of date."""

from docs.generator.pages import stale_pages

for path, text in stale_pages().items():
    path.write_text(text, encoding="utf-8", newline="\n")
