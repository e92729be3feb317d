"""Reads the game's messages out of a packet capture. See docs/reference/decode.md.

In order: `frames`, `survey`, `decoder` with `sessions`, then `report`.
"""
