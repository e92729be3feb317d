"""From what is wanted, what was observed and the time, to commands. No I/O."""
