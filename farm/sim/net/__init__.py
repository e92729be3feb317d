"""ACE's side of the transport: packets, keys, order and a connection's timers."""
