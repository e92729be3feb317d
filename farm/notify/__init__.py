"""Tells a person what happens on a farm, by chat, push message or mail."""
