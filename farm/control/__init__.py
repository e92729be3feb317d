"""Talking to a running farm: the formats of requests and replies, how to find the farm, and a client."""
