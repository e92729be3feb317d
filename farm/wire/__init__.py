"""Bytes to typed messages and back, one module per topic. No I/O."""
