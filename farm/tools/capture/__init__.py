"""Reads the game's messages out of a packet capture. See docs/reference/decode.md.

In order: `frames`, `decoder` with `sessions`, then `report`.
"""
