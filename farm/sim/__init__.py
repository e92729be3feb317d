"""The practice server: ACE's protocol and rules, with no game data. Only `udp` does I/O."""
