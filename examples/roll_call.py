"""A script that drives a running farm. Run it beside farm.toml: python roll_call.py."""

from farm.api import connect

with connect("farm.toml", timeout=30) as farm:
    farm.wait_ready(timeout=60)
    mages = farm.bots("tag:mages")
    mages.say("ready", channel="fellowship").check()
    for bot in mages:
        print(f"{bot.label}: {bot.character.name}, level {bot.character.level}, at {bot.place}")
