"""`farm load`: what its bots do and when, what is measured, and the report. It does no I/O."""
