"""Virindi Tank's loot profiles: reading one, and judging an item by it."""
