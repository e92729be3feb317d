"""Talking to a running farm: how to find it, and both ends of its requests and its events."""
