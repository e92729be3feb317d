"""Status objects, as a running farm gives them."""


def account(label="orla", state="in_world", **changes):
    character = {"name": label.title(), "guid": 1, "level": 50} if state == "in_world" else None
    return {
        "account": label,
        "server": "home",
        "state": state,
        "reason": None,
        "generation": 1,
        "character": character,
        "fellowship": None,
        "wanted": True,
    } | changes


def fellowship(name="red", state="formed", **changes):
    return {
        "name": name,
        "state": state,
        "reason": None,
        "leader": "Orla",
        "members": ["Orla"],
        "wanted": 1,
        "sharing": "even",
        "sharing_reason": None,
        "guests": [],
        "missing": [],
    } | changes


def status(*accounts, fellowships=(), allegiances=(), ready=False, stopping=False):
    return {
        "ready": ready,
        "stopping": stopping,
        "accounts": list(accounts),
        "fellowships": list(fellowships),
        "allegiances": list(allegiances),
    }
