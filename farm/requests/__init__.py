"""What users ask of a running farm: each control command, carried out through the planner. No I/O."""
